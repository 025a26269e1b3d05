"""Reads embeddings of cells from `obsm`."""

from typing import TypedDict

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError, format_suggestion
from ..recording import unwrap

MAX_DIMENSIONS = 2000
_MAPS = (("umap", "UMAP"), ("tsne", "t-SNE"))


class CellMap(TypedDict):
    name: str
    x: NDArray[np.float32]
    y: NDArray[np.float32]


class Embedding(TypedDict):
    dimensions: int
    values: NDArray[np.float32]
    """Row-major, with `dimensions` columns."""


def _to_float_array(values: object) -> NDArray[np.float32] | None:
    try:
        return np.asarray(values.toarray() if hasattr(values, "toarray") else values, np.float32)
    except TypeError, ValueError:
        return None


def read_cell_map(adata: AnnData) -> CellMap | None:
    """Return the object's UMAP or t-SNE coordinates, if it has any."""
    # The map is only drawn, so recomputing it must not make a result stale.
    adata = unwrap(adata)
    for word, name in _MAPS:
        keys = [key for key in adata.obsm if word in key.casefold()]
        for key in sorted(keys, key=lambda key: key != f"X_{word}"):
            points = _to_float_array(adata.obsm[key])
            if points is not None and points.ndim == 2 and points.shape[1] in (2, 3):
                return {"name": name, "x": points[:, 0].copy(), "y": points[:, 1].copy()}
    return None


def read_embedding(adata: AnnData, key: str, option: str = "use_rep") -> Embedding:
    """Read and validate `obsm[key]`."""
    if key not in adata.obsm:
        hint = format_suggestion(key, adata.obsm) or f" It has {list(adata.obsm) or 'none'}."
        raise MetacellError(f"{option}={key!r} is not a key of obsm.{hint}")
    shape = adata.obsm[key].shape
    fits = len(shape) == 2 and 1 <= (shape[1] or 0) <= MAX_DIMENSIONS
    if not fits or (values := _to_float_array(adata.obsm[key])) is None:
        raise MetacellError(
            f"obsm[{key!r}] is not an embedding; expected a numeric matrix with "
            f"at most {MAX_DIMENSIONS:,} columns, such as X_pca."
        )
    if not (is_finite := np.isfinite(values).all(axis=1)).all():
        raise MetacellError(
            f"obsm[{key!r}] contains NaN or infinity for cell "
            f"{adata.obs_names[int(is_finite.argmin())]!r}. Remove those cells, or omit {option}."
        )
    return {"dimensions": values.shape[1], "values": values}
