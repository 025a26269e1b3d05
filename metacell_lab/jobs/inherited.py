"""Selects the `obs` columns that metacells inherit from their cells."""

import re
from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..io.column_names import is_label_name, is_time_name
from ..io.design import ROLES, Role, StudyDesign
from ..io.factors import Factor, compose_indices, is_continuous, to_factor
from ..io.fractions import read_fractions
from ..io.labels import is_annotation
from ..io.membership import METACELL_NAME
from ..io.objects import get_obs
from ..io.origin import get_metacell_sizes
from ..recording import unwrap

TEST_STATISTICS = ("mcdiv", "effect_size", "q_value")
"""The columns of a test's table that an aggregated object has in addition to `verdict`."""

_ID_NAME = re.compile(r"(^|[_. ])(id|idx|index|barcode)$", re.IGNORECASE)


class Annotation(TypedDict):
    column: str
    labels: Factor
    role: Role | None
    purities: NDArray[np.float64] | None
    fractions: NDArray[np.float32] | None


class Measurement(TypedDict):
    name: str
    values: NDArray[np.float64]


class InheritedColumns(TypedDict):
    """The engine's `InheritedColumns`."""

    annotations: list[Annotation]
    measurements: list[Measurement]
    sizes: NDArray[np.int32] | None


def _is_row_number(values: pd.Series) -> bool:
    if values.dtype.kind == "f":
        return False
    return bool(values.max() - values.min() < len(values) == values.nunique())


def _is_numeric(name: str, values: pd.Series) -> bool:
    """Test for a numeric column that is neither a partition nor a row number."""
    if values.dtype.kind not in "fiu" or not values.count():
        return False
    return not (METACELL_NAME.search(name) or _is_row_number(values))


def _is_coded_label(name: str, values: pd.Series) -> bool:
    if not (_is_numeric(name, values) and is_label_name(name)) or is_continuous(values):
        return False
    return values.nunique() <= max(len(values) // 2, 2)


def read_composition(adata: AnnData, annotation: Annotation) -> Annotation:
    """Add what an aggregated object recorded about its cells, unless the labels were edited."""
    name, labels = annotation["column"], annotation["labels"]
    if (purity := get_obs(adata).get(f"{name}_purity")) is None:
        return annotation
    if (table := read_fractions(adata, get_obs(adata)[name])) is None:
        return annotation | {"purities": purity.to_numpy(np.float64, na_value=np.nan)}
    codes = compose_indices(table.columns.get_indexer(pd.Index(labels["levels"])), labels["codes"])
    factor: Factor = {"codes": codes, "levels": list(table.columns)}
    return annotation | {"labels": factor, "fractions": table.to_numpy(np.float32).ravel()}


def _list_statistic_columns(obs: pd.DataFrame) -> set[str]:
    """Return the columns of an aggregated object that describe its own rows."""
    own = {"size", "library_size", *(f"{name}_purity" for name in obs.columns)}
    return own | ({"verdict", *TEST_STATISTICS} if "verdict" in obs.columns else set())


def read_inherited_columns(
    adata: AnnData, design: StudyDesign, groupby: Sequence[object] | None, key: object = None
) -> InheritedColumns:
    """Group and design columns are categorical whatever their dtype, except for numeric times."""
    adata = unwrap(adata)
    obs = get_obs(adata)
    sizes = get_metacell_sizes(obs)
    roles = {design.get_column(role): role for role in ROLES if role not in design.provided}
    groups = [name for name in groupby or [] if isinstance(name, str) and name in obs]
    skipped = set() if sizes is None else _list_statistic_columns(obs)
    skipped |= {key} - {*groups, *roles} if isinstance(key, str) else set()
    labels: list[tuple[str, pd.Series, Role | None]] = [
        (role, values, role) for role, values in design.provided.items()
    ]
    measurements: list[Measurement] = []
    for column, values in sorted(obs.items(), key=lambda item: item[0] not in groups):
        if (name := str(column)) in skipped:
            continue
        is_role = name in roles and not (is_time_name(name) and values.dtype.kind in "fiu")
        was_annotation = sizes is not None and f"{name}_purity" in obs
        is_label = name in groups or is_role or was_annotation
        if is_label or is_annotation(name, values) or _is_coded_label(name, values):
            labels.append((name, values, roles.get(name)))
        elif _is_numeric(name, values) and not _ID_NAME.search(name):
            array = values.to_numpy(np.float64, na_value=np.nan)
            measurements.append({"name": name, "values": array})
    annotations = [
        Annotation(column=name, labels=to_factor(values), role=role, purities=None, fractions=None)
        for name, values, role in labels
    ]
    if sizes is not None:
        annotations = [read_composition(adata, annotation) for annotation in annotations]
    return {"annotations": annotations, "measurements": measurements, "sizes": sizes}
