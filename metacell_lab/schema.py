"""Applies a job's schema (src/engine/declaration/schema.ts) to its output."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .errors import MetacellError, format_suggestion
from .options import ColumnSchema, JobSchema, get_job_specs
from .plan import Output


def get_schema(job: str) -> JobSchema:
    return get_job_specs()[job]["schema"]


def select_stored_output(job: str, output: Output) -> Output:
    """Return `output` without `blocks`, and with its transient fields emptied."""
    stored = {name: value for name, value in output.items() if name != "blocks"}
    for name, persistence in get_schema(job)["fields"].items():
        if persistence == "transient":
            stored[name] = [] if isinstance(output.get(name), list) else None
    return stored


def create_categorical(codes: NDArray[np.integer], levels: list[str]) -> pd.Categorical:
    """Create a categorical column from indices into `levels`. Code -1 is a missing value."""
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"))


def _resolve_path(value: Any, path: str) -> Any:
    """Return the value at a dot-separated `path`, or None if a segment is absent."""
    for field in filter(None, path.split(".")):
        if isinstance(value, list):
            value = [_resolve_path(item, field) for item in value]
        elif value is not None:
            value = value.get(field)
    return value


def _read_column(output: Output, default_source: str, column: ColumnSchema) -> object | None:
    source = column.get("source", default_source)
    values = _resolve_path(output, source)
    names = _resolve_path(output, column["names"]) or [] if "names" in column else None
    has_no_names = names is not None and all(name is None for name in names)
    if column.get("optional") and (values is None or has_no_names):
        return None
    if values is None:
        raise KeyError(f"The output has no field {source}, which its schema requires")
    if names is None:
        return values.astype(bool) if column.get("type") == "boolean" else values
    if column.get("type") == "category":
        return create_categorical(values, names)
    return pd.Index([*names, None], dtype="str")[values]


def create_table(job: str, name: str, output: Output) -> pd.DataFrame | None:
    """Create the table `name` of a job's schema. Return None if `output` does not contain it."""
    tables = get_schema(job)["tables"]
    if name not in tables:
        raise MetacellError(
            f"The result of {job} has no table {name!r}.{format_suggestion(name, list(tables))} "
            f"Its tables are: {', '.join(map(repr, tables)) or 'none'}."
        )
    schema = tables[name]
    output = _resolve_path(output, schema.get("root", ""))
    if _resolve_path(output, schema["source"]) is None:
        return None
    table = pd.DataFrame(
        {
            column_name: values
            for column_name, column in schema["columns"].items()
            if (values := _read_column(output, f"{schema['source']}.{column_name}", column))
            is not None
        }
    )
    return table.set_index(schema["index"]) if "index" in schema else table
