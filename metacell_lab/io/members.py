"""The record, in an aggregated object, of the metacell that each barcode belongs to."""

from collections.abc import Mapping
from typing import TypedDict, cast

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError
from ..store.records import hash_names
from .factors import compose_indices
from .origin import find_origin, get_origin


class _Level(TypedDict):
    """The rows of one object that was summed: the direct source, or a source of that."""

    barcode_hashes: NDArray[np.uint64]
    rows: NDArray[np.int32]


def _list_levels(metacells: AnnData) -> tuple[list[_Level], pd.Index]:
    """Return the levels, and the names of the metacells that their `rows` index."""
    origin = find_origin(metacells) or {}
    levels = cast("Mapping[str, _Level]", origin.get("members", {}))
    labels = cast("list[str]", origin.get("labels", []))
    return [levels[depth] for depth in sorted(levels, key=int)], pd.Index(labels, dtype=object)


def record_members(metacells: AnnData, cells: AnnData, rows: NDArray[np.int32]) -> None:
    """Store each cell's row. If `cells` is itself aggregated, also store the rows of its cells."""
    levels: list[_Level] = [{"barcode_hashes": hash_names(cells.obs_names), "rows": rows}]
    inner_levels, labels = _list_levels(cells)
    if inner_levels and cells.obs_names.is_unique:
        label_rows = compose_indices(rows, cells.obs_names.get_indexer(labels))
        levels += [
            level | {"rows": compose_indices(label_rows, level["rows"])} for level in inner_levels
        ]
    origin = get_origin(metacells)
    origin["labels"] = metacells.obs_names.to_numpy(object)
    origin["members"] = {str(depth): level for depth, level in enumerate(levels)}


def _match_level(level: _Level, hashes: NDArray[np.uint64]) -> NDArray[np.int32]:
    recorded = pd.Index(level["barcode_hashes"])
    if np.array_equal(recorded, hashes):
        return level["rows"]
    if recorded.has_duplicates:
        raise MetacellError(
            "The summed cells had duplicate obs_names, so they can only be matched by position. "
            "Pass the same cells in the same order."
        )
    return compose_indices(level["rows"], recorded.get_indexer(pd.Index(hashes)))


def find_member_rows(metacells: AnnData, cells: pd.Index) -> NDArray[np.int32] | None:
    """Return each barcode's row in `metacells` or -1, or None if there is no record."""
    levels, labels = _list_levels(metacells)
    if not levels:
        return None
    hashes = hash_names(cells)
    # Metacell labels such as "0" can equal cell names, so ties go to the level of the same length.
    level = max(
        levels,
        key=lambda level: (
            np.isin(hashes, level["barcode_hashes"]).sum(),
            len(level["rows"]) == len(cells),
        ),
    )
    return compose_indices(metacells.obs_names.get_indexer(labels), _match_level(level, hashes))
