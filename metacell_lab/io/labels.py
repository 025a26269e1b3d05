"""Reads labels, groups and annotations, from `obs` or from outside the object."""

import os
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData
from numpy.typing import ArrayLike

from ..errors import MetacellError, format_suggestion
from .factors import (
    MAX_CATEGORY_COUNT,
    cross_factors,
    is_continuous,
    make_unique,
    sort_by_first_cell,
    to_factor,
)
from .factors import Factor as Factor
from .label_file import read_label_file
from .membership import METACELL_NAME, align_to_cells
from .objects import get_obs

type LabelSource = (
    str | os.PathLike[str] | pd.Series | pd.DataFrame | Mapping[str, object] | ArrayLike
)
"""An `obs` column name, a file of labels, labels by barcode, or labels by position."""

# A path, and optionally a colon and the name of one column.
_TABLE_FILE = re.compile(r"(.*?\.(?:csv|tsv|txt)(?:\.gz)?)(?::(.+))?", re.IGNORECASE)
_LABEL_NAME = re.compile(r"(labels?|clusters?|groups?|assignments?|partitions?)([_. ]?id)?", re.I)
_REMARK_NAME = re.compile(r"remarks?|comments?|notes?|descriptions?", re.IGNORECASE)


def get_obs_column(adata: AnnData, name: str, option: str) -> pd.Series:
    obs = get_obs(adata)
    columns = list(obs.columns)
    if name not in columns:
        listing = ", ".join(map(repr, columns[:20])) + ", …" * (len(columns) > 20)
        hint = format_suggestion(name, columns) or f" It has {listing or 'no columns'}."
        if option == "key":
            hint += " Name the column of metacell labels with key=, or run ml.partition first."
        raise MetacellError(f"{option}={name!r} is not a column of obs.{hint}")
    if columns.count(name) > 1:
        raise MetacellError(f"obs has several columns named {name!r}. Rename all but one.")
    return obs[name]


def is_label_file(adata: AnnData, source: object) -> bool:
    if isinstance(source, str) and source not in adata.obs:
        return bool(_TABLE_FILE.fullmatch(source)) or os.path.isfile(source)
    return isinstance(source, os.PathLike)


def _is_array(source: object) -> bool:
    if isinstance(source, list | tuple | range):
        return all(map(pd.api.types.is_scalar, source))
    return getattr(source, "ndim", 0) in (1, 2) and not sp.issparse(source)


def _read_file_columns(source: str, cells: pd.Index, option: str) -> pd.DataFrame:
    match = _TABLE_FILE.fullmatch(source)
    path, column = match.groups() if match else (source, None)
    table = read_label_file(path, cells, option)
    if column is not None and column not in table.columns:
        raise MetacellError(f"{option}: {path} has no column {column!r}. It has {list(table)}.")
    return table if column is None else table[[column]]


def read_label_table(adata: AnnData, source: object, option: str, notes: list[str]) -> pd.DataFrame:
    """Read a file, DataFrame, Series, dict or array of labels into one row per cell."""
    if isinstance(source, str | os.PathLike) and is_label_file(adata, source):
        table = _read_file_columns(os.fspath(source), adata.obs_names, option)
    elif isinstance(source, pd.DataFrame):
        table = source
    elif isinstance(source, pd.Series | dict):
        table = pd.Series(source).to_frame()
    elif _is_array(source):
        table = pd.DataFrame(source)  # type: ignore[call-overload]
    else:
        raise MetacellError(
            f"{option} must be the name of an obs column, a label for each cell, or a file of "
            f"labels, not {type(source).__name__}."
        )
    return align_to_cells(table, adata.obs_names, option, notes)


def _select_label_column(table: pd.DataFrame, option: str) -> pd.Series:
    names = [str(name) for name in table.columns]
    tests = (
        METACELL_NAME.search if option == "key" else lambda name: name.casefold() == option,
        lambda name: len(names) == 1 or not _REMARK_NAME.fullmatch(name),
        _LABEL_NAME.fullmatch,
    )
    for is_match in tests:
        if len(positions := [i for i, name in enumerate(names) if is_match(name)]) == 1:
            return table.iloc[:, positions[0]]
    raise MetacellError(
        f"{option} has {len(names)} columns of labels, {names[:5]}. Pass one column; for a file, "
        f"append its name to the path, as in {option}='labels.csv:{(names or ['name'])[0]}'."
    )


def read_labels(adata: AnnData, source: object, option: str, notes: list[str] | None) -> pd.Series:
    if isinstance(source, str) and not is_label_file(adata, source):
        return get_obs_column(adata, source, option)
    table = read_label_table(adata, source, option, [] if notes is None else notes)
    return _select_label_column(table, option)


def get_key_name(adata: AnnData, key: object) -> str:
    """Return the key for results: the column name, or "given" for labels from outside `obs`."""
    return key if isinstance(key, str) and not is_label_file(adata, key) else "given"


def read_factor(
    adata: AnnData, column: object, option: str, notes: list[str] | None = None
) -> Factor:
    """Read a categorical variable. `option` names the argument in error messages."""
    return to_factor(read_labels(adata, column, option, notes))


def _read_group_factor(adata: AnnData, column: object) -> Factor:
    values = read_labels(adata, column, "groupby", None)
    if is_continuous(values) and (count := values.nunique()) > MAX_CATEGORY_COUNT:
        raise MetacellError(
            f"groupby={values.name!r} is continuous ({count:,} unique values); expected a "
            "categorical column such as donor or cell type."
        )
    factor = to_factor(values)
    levels = make_unique([*factor["levels"], "missing"])
    return {"codes": factor["codes"] % np.int32(len(levels)), "levels": levels}


def read_groups(adata: AnnData, groupby: Sequence[object] | None) -> Factor:
    """Return each cell's group. Missing labels form their own group, so no code is -1."""
    columns = [column for column in groupby or () if column is not False]
    if not columns:
        return {"codes": np.zeros(adata.n_obs, np.int32), "levels": [""]}
    groups = _read_group_factor(adata, columns[0])
    for column in columns[1:]:
        groups = cross_factors(groups, _read_group_factor(adata, column))
    return sort_by_first_cell(groups)


def is_annotation(name: str, values: pd.Series) -> bool:
    """Test for a categorical column that is neither an identifier nor a partition."""
    if values.dtype.kind not in "Ob" or METACELL_NAME.search(name) or name.endswith("_verdict"):
        return False
    try:
        level_count = values.nunique()
    except TypeError:  # The values are lists or dicts.
        return False
    return 0 < level_count <= min(MAX_CATEGORY_COUNT, max(values.count() // 2, 2))


def read_annotations(adata: AnnData, skip: Sequence[object]) -> dict[str, Factor]:
    """Return the categorical `obs` columns that are not in `skip`."""
    skipped = {name for name in skip if isinstance(name, str)}
    return {
        str(name): to_factor(values)
        for name, values in get_obs(adata).items()
        if name not in skipped and is_annotation(str(name), values)
    }
