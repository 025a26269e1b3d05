"""Reads partitions from other tools for a gamma sweep."""

import re
from collections.abc import Mapping, Sequence
from typing import TypedDict

import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from .labels import Factor, get_obs_column, is_label_file, read_groups, read_label_table
from .membership import METACELL_NAME
from .metacell_labels import to_metacell_factor

_OPTION = "partitions"
_GAMMA = re.compile(r"(?:X|g|gamma)?[ _=.]?(\d+(?:\.\d+)?(?:e\+\d\d)?)", re.IGNORECASE)


class ProvidedPartition(TypedDict):
    method: str
    gamma: float | None
    """The value in the input. With None, the engine uses the mean number of cells per metacell."""
    metacells: Factor


type Column = tuple[float | None, pd.Series]


def _parse_gamma(heading: object) -> float | None:
    match = _GAMMA.fullmatch(str(heading).strip())
    return float(match[1]) if match and float(match[1]) >= 1 else None


def _select_table_columns(table: pd.DataFrame, notes: list[str]) -> list[Column]:
    """Select the columns named by a gamma, or else those named as metacells, or else all."""
    is_unnamed = isinstance(table.columns, pd.RangeIndex)
    columns = [
        (None if is_unnamed else _parse_gamma(name), labels) for name, labels in table.items()
    ]
    selected = (
        [column for column in columns if column[0]]
        or [column for column in columns if METACELL_NAME.search(str(column[1].name))]
        or columns
    )
    used = {labels.name for _, labels in selected}
    if ignored := [name for name in table.columns if name not in used]:
        notes.append(f"{_OPTION}: the columns {ignored} are not named by a gamma and were ignored.")
    return selected


def _is_list_of_sources(adata: AnnData, source: Sequence[object] | pd.Index) -> bool:
    """Distinguish a list of partitions from a list with one label per cell."""
    return len(source) != adata.n_obs or all(
        pd.api.types.is_list_like(item) or item in adata.obs.columns for item in source
    )


def _read_columns(adata: AnnData, source: object, notes: list[str]) -> list[Column]:
    if isinstance(source, Mapping):
        return [
            (_parse_gamma(heading) or gamma, labels)
            for heading, item in source.items()
            for gamma, labels in _read_columns(adata, item, notes)
        ]
    if isinstance(source, list | tuple | pd.Index) and _is_list_of_sources(adata, source):
        return [column for item in source for column in _read_columns(adata, item, notes)]
    if isinstance(source, str) and not is_label_file(adata, source):
        return [(None, get_obs_column(adata, source, _OPTION))]
    return _select_table_columns(read_label_table(adata, source, _OPTION, notes), notes)


def _get_column_name(gamma: float | None, labels: pd.Series) -> str:
    return labels.name if isinstance(labels.name, str) and not gamma else "given"


def read_partitions(
    adata: AnnData,
    partitions: object,
    groupby: Sequence[object] | None,
    notes: list[str],
    method: str | None = "given",
) -> list[ProvidedPartition]:
    """Read a table or file with one column per gamma, `obs` columns, or a dict by method.

    Labels outside a dict get the name `method`, or with None the name of their column.
    """
    by_method: Mapping[object, object] = {method: partitions}
    if isinstance(partitions, Mapping) and not all(map(_parse_gamma, partitions)):
        by_method = partitions
    groups = read_groups(adata, groupby)
    found: list[ProvidedPartition] = []
    for name, source in by_method.items():
        columns = _read_columns(adata, source, notes)
        gammas = [gamma for gamma, _ in columns if gamma]
        if repeated := [gamma for gamma in gammas if gammas.count(gamma) > 1]:
            raise MetacellError(
                f"{_OPTION} has two columns for gamma {repeated[0]:g}. Remove one, or pass a dict "
                "with one table for each method."
            )
        found += [
            {
                "method": str(name) if name is not None else _get_column_name(gamma, labels),
                "gamma": gamma,
                "metacells": to_metacell_factor(labels, groups, _OPTION),
            }
            for gamma, labels in columns
        ]
    if not found:
        raise MetacellError(f"{_OPTION} contains no labels; expected at least one column.")
    return found
