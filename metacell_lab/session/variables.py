"""The AnnData and MuData objects among the notebook's variables."""

import keyword
import sys
from collections.abc import Callable
from itertools import count

from anndata import AnnData

from ..errors import MetacellError
from ..plan import Options

type Namespace = dict[str, object]


def _is_public_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("_")


def validate_variable_name(name: str) -> None:
    if not _is_public_name(name):
        raise MetacellError(
            f"{name!r} cannot name a variable. Start with a letter, as in 'metacells'."
        )


def list_objects(namespace: Namespace) -> dict[str, AnnData]:
    """Return each object by the expression that names it, such as `mdata['rna']`."""
    mudata = sys.modules.get("mudata")
    objects: dict[str, AnnData] = {}
    for name, value in namespace.copy().items():
        if not _is_public_name(name):
            continue
        if mudata and isinstance(value, mudata.MuData):
            objects[name] = value
            objects |= {f"{name}[{modality!r}]": part for modality, part in value.mod.items()}
        elif isinstance(value, AnnData):
            objects[name] = value
    return objects


def get_object(namespace: Namespace, variable: str) -> AnnData:
    if (data := list_objects(namespace).get(variable)) is None:
        raise MetacellError(
            f"The kernel no longer holds an AnnData named {variable}. Run the cell that creates "
            "it, or select another object under Data."
        )
    return data


def _resolve_reference(namespace: Namespace, variable: str, column: str | None = None) -> object:
    data = get_object(namespace, variable)
    if column is None:
        return data
    if column not in data.var:
        raise MetacellError(f"{variable} has no var[{column!r}]. Run the job that writes it first.")
    return data.var[column]


def resolve_options(namespace: Namespace, options: Options) -> Options:
    """Return `options` with each `VariableReference` replaced by the value that it names."""
    return {
        name: _resolve_reference(namespace, **value) if isinstance(value, dict) else value
        for name, value in options.items()
    }


def find_free_name(stem: str, is_taken: Callable[[str], object]) -> str:
    """Return the first of `stem`, `stem_2`, `stem_3`, ... that is not taken."""
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not is_taken(name))
