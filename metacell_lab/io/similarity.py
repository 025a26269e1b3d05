"""Reads a user-supplied similarity matrix between cells."""

from typing import TypedDict

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError, format_suggestion
from .row_reader import Matrix

MAX_ENTRIES = 2**26


class Csr(TypedDict):
    rows: int
    columns: int
    indptr: NDArray[np.int32]
    indices: NDArray[np.int32]
    values: NDArray[np.float32]


def _align_to_cells(table: pd.DataFrame, cells: pd.Index) -> pd.DataFrame:
    """Join a table with barcode labels on them. A table with a `RangeIndex` is positional."""
    axes = (table.index, table.columns)
    if all(isinstance(axis, pd.RangeIndex) or axis.equals(cells) for axis in axes):
        return table
    if not cells.is_unique or not all(axis.is_unique and cells.isin(axis).all() for axis in axes):
        raise MetacellError(
            "The rows and columns of similarity do not name each cell once. Label both with "
            "adata.obs_names, or pass similarity.to_numpy() to match by position."
        )
    return table.loc[cells, cells]


def read_similarity(adata: AnnData, source: object) -> Csr:
    """Read an `obsp` key or a square matrix with one row per cell."""
    if isinstance(source, str):
        if source not in adata.obsp:
            hint = format_suggestion(source, adata.obsp) or f" It has {list(adata.obsp) or 'none'}."
            raise MetacellError(f"similarity={source!r} is not a key of obsp.{hint}")
        source = adata.obsp[source]
    if isinstance(source, pd.DataFrame):
        source = _align_to_cells(source, adata.obs_names)
    matrix: Matrix = source if sp.issparse(source) else np.asarray(source)
    cells = adata.n_obs
    if matrix.shape != (cells, cells) or matrix.dtype.kind not in "biuf":
        raise MetacellError(
            f"similarity must be an obsp key, or numbers for {cells:,} by {cells:,} cells. "
            f"It has shape {matrix.shape} and type {matrix.dtype}."
        )
    if matrix.size > MAX_ENTRIES:
        raise MetacellError(
            f"similarity has {matrix.size:,} entries, and the limit is {MAX_ENTRIES:,}. "
            'Give a sparse matrix, such as obsp["connectivities"], or an embedding with use_rep=.'
        )
    matrix = sp.csr_matrix(matrix.astype(np.float32))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not np.isfinite(matrix.data).all():
        raise MetacellError("similarity contains NaN or infinity. Replace them with zeros.")
    return {
        "rows": cells,
        "columns": cells,
        "indptr": matrix.indptr.astype(np.int32),
        "indices": matrix.indices.astype(np.int32, copy=False),
        "values": matrix.data,
    }
