"""The interface for reading rows of a matrix in any storage format. No reader modifies it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .hashing import Buffer as Buffer
from .storage_identity import get_storage_identity

type Indices = NDArray[np.integer]
type Matrix = Any
"""A NumPy, SciPy, h5py, Zarr or Dask array, or a backed sparse dataset. They share no base."""

MAX_READ_VALUES = 2**22
"""The approximate limit on the values in one read, which bounds memory."""

BATCH_VALUES = 2**18
"""The values that are read and validated at a time, so that they stay in the CPU cache."""

SAMPLE_CELL_COUNT = 128


class Block(NamedTuple):
    """CSR rows as stored: possibly unsorted, with duplicates or zeros, and possibly a view."""

    indptr: Indices
    indices: Indices
    values: NDArray[np.number]

    def take_rows(self, rows: Indices) -> Block:
        if is_contiguous(rows):
            indptr = self.indptr[rows[0] : rows[-1] + 2]
            span = slice(indptr[0], indptr[-1])
            return Block(indptr - indptr[0], self.indices[span], self.values[span])
        starts, ends = self.indptr[rows], self.indptr[rows + 1]
        spans = [slice(0, 0), *map(slice, starts.tolist(), ends.tolist(), strict=False)]
        return Block(
            compute_offsets(ends - starts),
            np.concatenate([self.indices[span] for span in spans]),
            np.concatenate([self.values[span] for span in spans]),
        )

    def to_csr(self, column_count: int) -> sp.csr_array[np.float64]:
        """Return a copy with ascending indices, duplicates summed, and no explicit zeros."""
        matrix = sp.csr_array(
            (self.values.astype(np.float64), self.indices.copy(), self.indptr.copy()),
            (len(self.indptr) - 1, column_count),
        )
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return cast("sp.csr_array[np.float64]", matrix)


def is_contiguous(cells: Indices) -> bool:
    return len(cells) > 0 and bool((np.diff(cells) == 1).all())


def compute_offsets(lengths: Indices | NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def stack_blocks(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    return Block(
        compute_offsets(np.concatenate([np.diff(block.indptr) for block in blocks])),
        np.concatenate([block.indices for block in blocks]),
        np.concatenate([block.values for block in blocks]),
    )


def to_block(matrix: Matrix) -> Block:
    if hasattr(matrix, "tocsr"):
        csr = matrix.tocsr()
        return Block(csr.indptr, csr.indices, csr.data)
    dense = np.ascontiguousarray(matrix)
    positions = np.flatnonzero(dense != 0)
    starts = np.arange(len(dense) + 1) * dense.shape[1]
    indptr = positions.searchsorted(starts)
    return Block(indptr, positions - starts[:-1].repeat(np.diff(indptr)), dense.ravel()[positions])


class RowReader(ABC):
    in_memory = True
    is_compressed = False

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self.shape: tuple[int, int] = (int(matrix.shape[0]), int(matrix.shape[1]))

    @abstractmethod
    def read(self, cells: Indices) -> Block:
        """Read the rows `cells` in that order. `cells` must not be empty."""

    def split_batches(self, cells: Indices) -> list[Indices]:
        """Split `cells` into the batches that this storage format reads most efficiently."""
        count = len(cells) * self.count_non_zeros() // (self.shape[0] * self._get_batch_values())
        return np.array_split(cells, min(count + 1, len(cells)))

    def _get_batch_values(self) -> int:
        return BATCH_VALUES if self.in_memory else 4 * MAX_READ_VALUES

    def count_skipped_rows(self, cells: Indices) -> int:
        """Estimate how many other rows are read from storage in order to read `cells`."""
        return int((np.diff(np.sort(cells)) - 1).clip(0, self.get_min_read_rows()).sum())

    def get_min_read_rows(self) -> float:
        """Return the number of consecutive rows that cost as much as the smallest read."""
        return self.shape[0]

    def get_sample_cells(self) -> Indices:
        """Return evenly spaced rows: single rows in memory, and four contiguous runs on disk."""
        run = 1 if self.in_memory else SAMPLE_CELL_COUNT // 4
        last_start = max(self.shape[0] - run, 0)
        starts = np.linspace(0, last_start, SAMPLE_CELL_COUNT // run, dtype=np.int64)
        return np.unique(np.add.outer(starts, np.arange(min(run, self.shape[0]))))

    def read_sample(self, cells: Indices) -> Block:
        """Read a few rows without preparing the matrix for further reads."""
        return self.read(cells)

    @cached_property
    def sample(self) -> Block:
        return self.read_sample(self.get_sample_cells())

    def count_non_zeros(self) -> int:
        """Estimate the number of non-zero values from the sample."""
        return int(len(self.sample.values) / (len(self.sample.indptr) - 1) * self.shape[0])

    def find_empty_rows(self) -> Indices:
        """Return the rows without values. Formats that need a full scan check only the sample."""
        return self.get_sample_cells()[np.diff(self.sample.indptr) == 0]

    def iterate_buffers(self) -> Iterator[Buffer]:
        """Yield buffers whose contents change when the matrix does."""
        yield from self.sample
        yield repr(get_storage_identity(self.matrix)).encode()
