"""The embeddings and the neighbor graph that metacells inherit from their cells."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData
from numpy.typing import NDArray

from ..io.barcodes import match_barcodes
from ..io.embeddings import MAX_DIMENSIONS
from ..io.objects import get_obs
from ..io.origin import get_metacell_sizes
from ..io.row_reader import Matrix
from ..plan import Output


def _iterate_embeddings(cells: AnnData) -> Iterator[tuple[str, NDArray[np.number] | pd.DataFrame]]:
    is_aggregated = get_metacell_sizes(get_obs(cells)) is not None
    embeddings: Mapping[str, Matrix] = cells.obsm
    for key, value in embeddings.items():
        if is_aggregated and (key == "members" or key.endswith("_fractions")):
            continue
        dtypes = (
            value.dtypes if isinstance(value, pd.DataFrame) else [getattr(value, "dtype", None)]
        )
        is_numeric = all(getattr(dtype, "kind", "O") in "fiu" for dtype in dtypes)
        if is_numeric and len(value.shape) == 2 and 0 < value.shape[1] <= MAX_DIMENSIONS:
            loaded = value.compute() if hasattr(value, "dask") else value
            if isinstance(loaded, np.ndarray | pd.DataFrame):
                yield key, loaded


class Geometry:
    """The `obsm` and `obsp` content of `cells`. The job's input rows are named `input_names`."""

    def __init__(self, cells: AnnData, input_names: pd.Index) -> None:
        self.cells = cells
        self._rows = match_barcodes(cells.obs_names, input_names, "the MuData").astype(np.int32)
        self._embeddings = dict(_iterate_embeddings(cells))

    def encode(self) -> dict[str, object]:
        """Return the engine's `CellGeometry`."""
        embeddings = [
            {"dimensionCount": values.shape[1], "values": np.asarray(values, np.float32)}
            for values in self._embeddings.values()
        ]
        stored: Matrix = self.cells.obsp.get("connectivities")
        graph = None
        if isinstance(stored, sp.csr_matrix | sp.csc_matrix | sp.csr_array | sp.csc_array):
            rows = sp.csr_array(stored)
            graph = {
                "indptr": np.asarray(rows.indptr, np.int32),
                "indices": np.asarray(rows.indices, np.int32),
                "values": np.asarray(rows.data, np.float32),
            }
        return {"rows": self._rows, "embeddings": embeddings, "graph": graph}

    def write(self, metacells: AnnData, output: Output) -> None:
        """Add the engine's `MetacellGeometry` to `metacells`."""
        for (key, source), flat in zip(self._embeddings.items(), output["embeddings"], strict=True):
            means = flat.reshape(metacells.n_obs, -1).copy()
            is_table = isinstance(source, pd.DataFrame)
            columns = getattr(source, "columns", None)
            metacells.obsm[key] = (
                pd.DataFrame(means, metacells.obs_names, columns) if is_table else means
            )
        if (graph := output["graph"]) is not None:
            parts = (graph["values"].astype(np.float32), graph["indices"], graph["indptr"])
            shape = (metacells.n_obs, metacells.n_obs)
            metacells.obsp["connectivities"] = sp.csr_matrix(parts, shape, copy=True)
            metacells.uns["neighbors"] = {
                "connectivities_key": "connectivities",
                "params": {"method": "umap"},
            }
