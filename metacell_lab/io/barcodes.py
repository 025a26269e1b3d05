"""Joins on cell barcodes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import MetacellError


def to_barcodes(values: Iterable[object]) -> pd.Index:
    return pd.Index([str(value).strip() for value in values], dtype=object)


def _to_r_names(names: pd.Index) -> pd.Index:
    """R replaces the "-" of a barcode with "." when it is used as a column name."""
    return names.str.replace("-", ".", regex=False)


def match_barcodes(barcodes: pd.Index, cells: pd.Index, source: str) -> NDArray[np.intp]:
    """Return the index in `barcodes` of each of `cells`, or -1. `source` names `barcodes`."""
    if barcodes.equals(cells):
        return np.arange(len(cells))
    if not cells.isin(barcodes).any():
        barcodes, cells = _to_r_names(barcodes), _to_r_names(cells)
    for names, others, where in ((barcodes, cells, source), (cells, barcodes, "obs_names")):
        if names.has_duplicates and len(shared := names[names.duplicated() & names.isin(others)]):
            raise MetacellError(
                f"Cell {shared[0]!r} occurs more than once in {where}, so {source} cannot be "
                "joined by barcode. Make the names unique, or use the same cells in the same order."
            )
    rows = np.flatnonzero(~barcodes.duplicated())
    return np.append(rows, -1)[barcodes[rows].get_indexer(cells)]
