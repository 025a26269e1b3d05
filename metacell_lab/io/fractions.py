"""The tables in `obsm[f"{column}_fractions"]`, which have one column per level."""

from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from .factors import format_label, to_factor

# A column name becomes an HDF5 or Zarr key, in which these are invalid or reserved.
_ESCAPES = str.maketrans({"%": "%25", "/": "%2F", "\\": "%5C"})
_RESERVED_NAMES = ("_index", ".", "..", "zarr.json")


def _encode_level(level: str) -> str:
    is_reserved = level in _RESERVED_NAMES
    return f"%{ord(level[0]):02X}{level[1:]}" if is_reserved else level.translate(_ESCAPES)


def write_fractions(
    metacells: AnnData, column: str, levels: Sequence[str], fractions: NDArray[np.float32]
) -> None:
    """Store row-major `fractions`. A level such as "L2/3" has the column name "L2%2F3"."""
    names = pd.Index(map(_encode_level, levels), dtype=str)
    values = fractions.reshape(metacells.n_obs, -1)
    metacells.obsm[f"{column}_fractions"] = pd.DataFrame(values, metacells.obs_names, names)


def read_fractions(metacells: AnnData, values: pd.Series) -> pd.DataFrame | None:
    """Return each level's fraction of each metacell, if `values` is still the majority label."""
    table = metacells.obsm.get(f"{values.name}_fractions")
    if not isinstance(table, pd.DataFrame):
        return None
    table = table.loc[:, table.sum() > 0].fillna(0)
    table = table.rename(columns=lambda name: unquote(format_label(name)))
    labels = to_factor(values)
    columns = table.columns.get_indexer(pd.Index(labels["levels"]))
    if table.empty or (columns < 0).any():
        return None
    rows = np.flatnonzero(labels["codes"] >= 0)
    fractions = table.to_numpy()
    is_majority = fractions[rows, columns[labels["codes"][rows]]] == fractions[rows].max(axis=1)
    return table if is_majority.all() else None
