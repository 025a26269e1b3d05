"""Validates a call's options against the job's spec."""

import json
import math
import os
from collections.abc import Iterable, Mapping, Set
from functools import cache
from numbers import Real
from typing import Literal, NotRequired, TypedDict, cast

import numpy as np
import pandas as pd

from .errors import MetacellError, format_suggestion
from .io.factors import format_label
from .plan import Options
from .runtime.deno_host import BUNDLES


class OptionSpec(TypedDict):
    """The fields of src/engine/declaration/spec.ts that Python reads."""

    type: str
    help: str
    default: object
    required: NotRequired[bool]
    min: NotRequired[float]
    max: NotRequired[float]
    choices: NotRequired[list[str]]
    callable: NotRequired[bool]
    multiple: NotRequired[bool]
    role: NotRequired[str]


class ColumnSchema(TypedDict):
    help: str
    source: NotRequired[str]
    names: NotRequired[str]
    type: NotRequired[Literal["boolean", "category"]]
    optional: NotRequired[bool]


class TableSchema(TypedDict):
    label: str
    source: str
    root: NotRequired[str]
    index: NotRequired[str]
    columns: dict[str, ColumnSchema]


class JobSchema(TypedDict):
    fields: dict[str, Literal["stored", "transient"]]
    tables: dict[str, TableSchema]


class JobSpec(TypedDict):
    label: str
    help: str
    inputKind: Literal["cells", "metacells", "any", "none"]
    options: dict[str, OptionSpec]
    requires: NotRequired[list[str]]
    schema: JobSchema


_ITEM_TYPES = {
    "numbers": "number",
    "choices": "choice",
    "columns": "column",
    "genes": "text",
    "labels": "text",
}


@cache
def get_job_specs() -> dict[str, JobSpec]:
    specs = json.loads((BUNDLES / "jobs.json").read_text(encoding="utf-8"))
    return cast("dict[str, JobSpec]", specs)


def list_named_columns(job: str, options: Options) -> list[str]:
    """Return the strings in `options` that may name an `obs` column."""
    values = [
        options.get(name)
        for name, spec in get_job_specs()[job]["options"].items()
        if spec["type"] in ("column", "columns", "object")
    ]
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if isinstance(item, str)]


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _validate_number(name: str, value: object, spec: OptionSpec, is_integer: bool) -> float:
    number = float(cast("float", value)) if _is_number(value) else math.nan
    low, high = spec.get("min", -math.inf), spec.get("max", math.inf)
    if not (math.isfinite(number) and low <= number <= high) or (is_integer and number % 1):
        limits = [f"at least {low}"] * ("min" in spec) + [f"at most {high}"] * ("max" in spec)
        expected = ", ".join(["an integer" if is_integer else "a number", *limits])
        raise MetacellError(f"{name}={value!r} is not allowed. Give {expected}.")
    return int(number) if number.is_integer() else number


def _validate_choice(name: str, value: object, spec: OptionSpec) -> object:
    if spec.get("callable") and callable(value):
        return value
    choices = spec["choices"]
    if isinstance(value, str) and value.casefold() in choices:
        return value.casefold()
    hint = format_suggestion(str(value), choices)
    raise MetacellError(f"{name}={value!r} is not one of {', '.join(choices)}.{hint}")


def _to_list(value: object, kind: str) -> list[object]:
    """Wrap a scalar in a list. For "columns", an array of labels is one column."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    if kind == "columns" and isinstance(value, pd.Series | pd.Categorical | np.ndarray):
        return [value]
    if kind == "genes" and pd.api.types.is_bool_dtype(getattr(value, "dtype", object)):
        if not isinstance(value, pd.Series):
            raise MetacellError("Give genes by name, not as a boolean mask: adata.var_names[mask].")
        return list(value.index[value.fillna(False)])
    # The iteration order of a set differs between processes, and must not affect the result.
    return sorted(value, key=str) if isinstance(value, Set) else list(value)


def _validate_value(name: str, value: object, kind: str, spec: OptionSpec) -> object:
    if kind in _ITEM_TYPES:
        if not (items := _to_list(value, kind)):
            raise MetacellError(f"{name} is empty. Give at least one value, or omit it.")
        return [_validate_value(name, item, _ITEM_TYPES[kind], spec) for item in items]
    if kind in ("integer", "number"):
        return _validate_number(name, value, spec, is_integer=kind == "integer")
    if kind == "choice" and spec.get("multiple") and isinstance(value, list | tuple | Set):
        selected = cast("list[str]", _validate_value(name, value, "choices", spec))
        ordered = [choice for choice in spec["choices"] if choice in selected]
        return ordered if len(ordered) > 1 else ordered[0]
    if kind == "choice":
        return _validate_choice(name, value, spec)
    if kind == "boolean":
        if not isinstance(value, bool | np.bool_):
            raise MetacellError(f"{name}={value!r} is not allowed. Give True or False.")
        return bool(value)
    if kind == "path" and isinstance(value, os.PathLike):
        return os.fspath(value)
    if kind == "text" and _is_number(value):
        return format_label(value)
    if kind in ("text", "embedding", "layer") and not isinstance(value, str):
        raise MetacellError(f"{name} must be a string, not {type(value).__name__}.")
    # The plan validates a column that is given as values, and a path that is given as a table.
    return value


def validate_options(job: str, provided: Mapping[str, object]) -> Options:
    """Return every option of `job`: validated if it is provided, and otherwise its default."""
    specs = get_job_specs()[job]["options"]
    for name in provided.keys() - specs.keys():
        raise MetacellError(f"{job} has no option {name!r}.{format_suggestion(name, specs)}")
    options = {}
    for name, spec in specs.items():
        value = spec["default"] if provided.get(name) is None else provided[name]
        if value is None and spec.get("required"):
            raise MetacellError(f"{job} needs {name}=. {spec['help']}")
        options[name] = None if value is None else _validate_value(name, value, spec["type"], spec)
    return options


def _serialize_value(value: object) -> object:
    if isinstance(value, dict):
        return serialize_options(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list) and all(
        isinstance(item, str | Real) or callable(item) for item in value
    ):
        return list(map(_serialize_value, value))
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return f"<{getattr(value, '__name__', type(value).__name__)}>"


def serialize_options(options: Options) -> Options:
    """Return `options` as JSON values. Any other object is replaced by its name or type name."""
    return {str(name): _serialize_value(value) for name, value in options.items()}
