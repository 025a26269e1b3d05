"""Describes where a matrix is stored, so that another process can read its rows."""

import io
import os
import pickle
from collections.abc import Buffer
from dataclasses import dataclass
from functools import partial

import cloudpickle
import h5py
import pandas as pd
from anndata.io import sparse_dataset
from distributed import futures_of

from ..errors import MetacellError
from ..io.hashing import compute_digest
from ..io.matrices import DaskReader, StoredCscReader, create_row_reader
from ..io.reader import Counts, ValueRange
from ..io.row_reader import Indices, Matrix, RowReader
from ..io.storage_identity import get_local_directory
from ..io.subset import SubsetReader

# A larger locator embeds the values, as that of a Dask array over an in-memory matrix does.
_MAX_LOCATOR_BYTES = 2**26


def _open_hdf5_node(path: str, name: str) -> Matrix:
    try:
        return h5py.File(path, "r")[name]
    except OSError:
        # The notebook may hold the file's lock, and many shared file systems have no locks.
        return h5py.File(path, "r", locking=False)[name]


def _open_zarr_node(path: str, name: str) -> Matrix:
    import zarr

    return zarr.open(path, mode="r", path=name)


def _compute_sample_digest(reader: RowReader) -> str:
    return compute_digest([f"{reader.shape}{reader.count_non_zeros()}".encode(), *reader.sample])


class _BoundedBuffer(io.BytesIO):
    def write(self, buffer: Buffer, /) -> int:
        if self.tell() + memoryview(buffer).nbytes > _MAX_LOCATOR_BYTES:
            raise pickle.PicklingError(f"The locator exceeds {_MAX_LOCATOR_BYTES} bytes.")
        return super().write(buffer)


@dataclass(frozen=True)
class MatrixLocator:
    description: str
    """The path or URL, for error messages."""

    node: Matrix
    """A `partial` that opens the group or array, or else the picklable array itself."""

    subset: tuple[Indices, Indices] | None
    """The rows and columns of a view."""

    sample_digest: str
    name: str
    allowed: ValueRange

    def open(self) -> Counts:
        """Return the counts, with integer positions as the names of cells and genes."""
        try:
            reader = self._create_reader()
            is_same = _compute_sample_digest(reader) == self.sample_digest
        except (OSError, LookupError, ValueError) as error:
            raise MetacellError(
                f"It cannot read {self.description} ({error}). Put the store where every worker "
                "can read it under that path, such as a shared file system, and open it from there."
            ) from None
        if not is_same:
            raise MetacellError(
                f"It finds other counts in {self.description} than this process does. Put the "
                "store on a shared file system, or update the worker's copy, and open it again."
            )
        cells, genes = map(pd.RangeIndex, reader.shape)
        return Counts(self.name, reader, cells, pd.DataFrame(index=genes), [], self.allowed)

    def _create_reader(self) -> RowReader:
        node = self.node() if isinstance(self.node, partial) else self.node
        reader = create_row_reader(node if hasattr(node, "shape") else sparse_dataset(node))
        if isinstance(reader, DaskReader):
            # A task that waits for subtasks could deadlock the cluster.
            reader.scheduler = "synchronous"
        return SubsetReader(reader, *self.subset) if self.subset else reader


def _locate_matrix(matrix: Matrix) -> tuple[str, Matrix]:
    """Return a locator's `description` and `node`. Workers have their own working directory."""
    node: Matrix = getattr(matrix, "group", matrix)
    if isinstance(node, h5py.Group | h5py.Dataset):
        node.file.flush()
        path = os.path.abspath(node.file.filename)
        return path, partial(_open_hdf5_node, path, node.name)
    if directory := get_local_directory(node):
        return directory, partial(_open_zarr_node, directory, node.path)
    return str(getattr(node, "store", "the Dask array")), node


def serialize_locator(counts: Counts) -> bytes | None:
    """Return a pickled `MatrixLocator`, or None if only this process can read the rows."""
    reader, subset = counts.source, None
    if isinstance(reader, SubsetReader):
        subset = reader.rows, reader.columns
        reader = reader.parent
    # Each worker would have to load all of a CSC matrix, and a locator describes only one subset.
    if reader.in_memory or isinstance(reader, StoredCscReader | SubsetReader):
        return None
    if isinstance(reader, DaskReader) and futures_of(reader.matrix):
        return None
    digest = _compute_sample_digest(counts.source)
    locator = MatrixLocator(
        *_locate_matrix(reader.matrix), subset, digest, counts.name, counts.allowed
    )
    pickled = _BoundedBuffer()
    try:
        cloudpickle.dump(locator, pickled)
    except pickle.PicklingError, TypeError:
        return None
    return pickled.getvalue()
