"""The matrices of an AnnData that may hold counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from .feature_types import select_features
from .limits import check_shape
from .matrices import create_row_reader
from .matrix_kind import MatrixKind, classify_matrix
from .objects import get_var
from .raw_var import read_raw_var
from .row_reader import Indices, Matrix, RowReader
from .subset import SubsetReader

type _Index = slice | Indices | NDArray[np.bool_]


@dataclass
class Candidate:
    name: str
    """The value of `layer=` that selects it."""

    expression: str
    """The Python expression for it, for messages."""

    all_var: pd.DataFrame
    """The features of every modality."""

    modality: str | None

    get_matrix: Callable[[], Matrix | None]
    """A view copies a matrix on each access, so access is deferred."""

    view_index: tuple[_Index, _Index] | None = None
    """The rows and columns of that matrix that belong to a view."""

    @cached_property
    def _feature_indices(self) -> Indices | None:
        return select_features(self.all_var, self.modality)

    @cached_property
    def var(self) -> pd.DataFrame:
        """The features of `modality`."""
        columns = self._feature_indices
        return self.all_var if columns is None else self.all_var.iloc[columns]

    @cached_property
    def _reader(self) -> RowReader | None:
        matrix = self.get_matrix()
        if matrix is None or matrix.dtype.kind not in "biuf":
            return None
        check_shape(*matrix.shape)
        reader = create_row_reader(matrix)
        if self.view_index:
            rows, columns = map(np.arange, reader.shape)
            reader = SubsetReader(reader, rows[self.view_index[0]], columns[self.view_index[1]])
        if self._feature_indices is not None:
            reader = SubsetReader(reader, np.arange(reader.shape[0]), self._feature_indices)
        return reader

    @property
    def is_numeric(self) -> bool:
        return self._reader is not None

    @property
    def reader(self) -> RowReader:
        assert self._reader
        return self._reader

    @cached_property
    def kind(self) -> MatrixKind:
        return classify_matrix(self.reader.sample) if self.is_numeric else MatrixKind.EMPTY

    def describe(self) -> str:
        return f"{self.expression} holds {self.kind.value}"


def get_view_source(view: AnnData) -> tuple[AnnData, tuple[_Index, _Index]]:
    """Return a view's parent and its indices, for which anndata has no public API.

    The public `X` of a backed view loads the whole subset into memory.
    """
    return view._adata_ref, (view._oidx, view._vidx)  # type: ignore[return-value]


def _get_x(adata: AnnData) -> Matrix | None:
    try:
        return adata.X
    except KeyError:  # A backed file without X.
        return None


def list_candidates(adata: AnnData, modality: str | None) -> dict[str, Candidate]:
    """Return the matrices by name, in order of preference."""

    def create_layer(name: str) -> Candidate:
        return Candidate(name, f"layers[{name!r}]", var, modality, lambda: adata.layers[name])

    var = get_var(adata)
    names = [name for name in adata.layers if name is not None]
    parent, index = get_view_source(adata) if adata.is_view and adata.isbacked else (adata, None)
    candidates = [create_layer(name) for name in names if name == "counts"]
    candidates.append(Candidate("X", "X", var, modality, lambda: _get_x(parent), index))
    candidates += [create_layer(name) for name in names if name not in ("counts", "X")]
    if (raw := parent.raw) is not None:
        name = "raw.X" if "raw" in names else "raw"
        raw_var, raw_index = read_raw_var(raw.var, var), index and (index[0], slice(None))
        candidates.append(Candidate(name, "raw.X", raw_var, modality, lambda: raw.X, raw_index))
    return {candidate.name: candidate for candidate in candidates}
