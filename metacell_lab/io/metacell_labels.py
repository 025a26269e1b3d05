"""Converts any tool's metacell labels to a `Factor`."""

from collections.abc import Sequence

import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..location import Location
from ..recording import unwrap
from ..store.catalog import get_owner_catalog
from .factors import Factor, cross_factors, is_continuous, sort_by_first_cell, to_factor
from .labels import read_groups, read_labels
from .membership import UNASSIGNED_LABEL
from .repeated_labels import reject_repeated_labels


def to_metacell_factor(values: pd.Series, groups: Factor, option: str) -> Factor:
    """Encode any tool's labels. If a label occurs in several groups, all get a group prefix."""
    if is_continuous(values):
        raise MetacellError(
            f"{option}: {values.name!r} has non-integer values; expected metacell labels."
        )
    factor = to_factor(values, lambda text: bool(UNASSIGNED_LABEL.fullmatch(text)))
    metacells = sort_by_first_cell(factor)
    if not metacells["levels"]:
        raise MetacellError(
            f"{option}: {values.name!r} assigns no cell to a metacell. Every label is missing, "
            "negative or marks an outlier."
        )
    if len(groups["levels"]) == 1:
        return metacells
    crossed = cross_factors(groups, metacells)
    return crossed if len(crossed["levels"]) > len(metacells["levels"]) else metacells


def _is_own_partition(adata: AnnData, key: object) -> bool:
    """Test whether one job wrote all labels of the column `key`."""
    if not isinstance(key, str):
        return False
    location = Location("obs", key)
    return get_owner_catalog(unwrap(adata), location).get_producer_id(location) is not None


def read_metacells(
    adata: AnnData, key: object, groupby: Sequence[object] | None, notes: list[str] | None = None
) -> Factor:
    """Return each cell's metacell, from a column, a Series, an array or a file of labels.

    Equal labels in different groups are different metacells. Without `groupby`, labels that repeat
    across per-sample runs are rejected; `groupby=[False]` disables that check.
    """
    labels = read_labels(adata, key, "key", notes)
    metacells = to_metacell_factor(labels, read_groups(adata, groupby), "key")
    if not (groupby and groupby[0] is False) and not _is_own_partition(adata, key):
        reject_repeated_labels(unwrap(adata), metacells, groupby or [])
    return metacells
