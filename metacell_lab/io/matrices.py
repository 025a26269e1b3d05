"""A `RowReader` for each storage format."""

import copy
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .limits import require_memory
from .row_reader import (
    BATCH_VALUES,
    MAX_READ_VALUES,
    SAMPLE_CELL_COUNT,
    Block,
    Buffer,
    Indices,
    Matrix,
    compute_offsets,
    is_contiguous,
    stack_blocks,
    to_block,
)
from .row_reader import RowReader as RowReader
from .storage_identity import get_file_stats, get_storage_identity

# The chunks at both ends of a batch are decompressed twice, so a batch spans many chunks.
_CHUNKS_PER_BATCH = 16

# The fixed cost of one read from a file equals that of about this many values.
_READ_OVERHEAD_VALUES = 2**15

_csc_samples: dict[str, Block] = {}


class _SparseReader(RowReader):
    @cached_property
    def _csr(self) -> Block:
        if self.matrix.format != "csr":
            require_memory(
                12 * self.count_non_zeros(),
                f"Converting a {self.matrix.format.upper()} matrix to CSR",
                'Save it as CSR, and open the file with backed="r".',
            )
        return to_block(self.matrix if self.in_memory else self.matrix.to_memory())

    @property
    def _is_csc_in_memory(self) -> bool:
        return self.in_memory and self.matrix.format == "csc"

    def read(self, cells: Indices) -> Block:
        return self._csr.take_rows(cells)

    def read_sample(self, cells: Indices) -> Block:
        return to_block(self.matrix[cells]) if self._is_csc_in_memory else self.read(cells)

    def count_non_zeros(self) -> int:
        return int(self.matrix.nnz)

    def find_empty_rows(self) -> Indices:
        return np.flatnonzero(np.diff(self._csr.indptr) == 0)

    def iterate_buffers(self) -> Iterator[Buffer]:
        if self._is_csc_in_memory:
            yield from (b"csc", self.matrix.indptr, self.matrix.indices, self.matrix.data)
        else:
            yield from self._csr


class StoredCscReader(_SparseReader):
    """CSC on disk. Each row is spread over the whole file, so the matrix is loaded once."""

    in_memory = False

    def count_non_zeros(self) -> int:
        return int(self.matrix.group["data"].shape[0])

    @cached_property
    def sample(self) -> Block:
        """Cache the last sample by file metadata, because reading it loads the whole matrix."""
        identity = get_file_stats(self.matrix) and repr(get_storage_identity(self.matrix))
        if identity and (cached := _csc_samples.get(identity)):
            return cached
        _csc_samples.clear()
        sample = self.read(self.get_sample_cells())
        if identity:
            _csc_samples[identity] = copy.deepcopy(sample)
        return sample

    find_empty_rows = RowReader.find_empty_rows


class _DenseReader(RowReader):
    def read(self, cells: Indices) -> Block:
        part_count = min(len(cells), 1 + len(cells) * self.shape[1] // MAX_READ_VALUES)
        return stack_blocks([self._read_part(part) for part in np.array_split(cells, part_count)])

    def _read_part(self, cells: Indices) -> Block:
        rows = slice(cells[0], cells[-1] + 1) if is_contiguous(cells) else cells
        return to_block(self.matrix[rows])

    def find_empty_rows(self) -> Indices:
        # An outer join fills a dense layer with NaN, and `fmax` ignores NaN.
        return np.flatnonzero(~(np.fmax.reduce(self.matrix, axis=1) > 0))

    def iterate_buffers(self) -> Iterator[Buffer]:
        is_column_major = self.matrix.flags.f_contiguous
        yield from (b"columns", self.matrix.T) if is_column_major else (self.matrix,)


class _StoredReader(RowReader):
    """Reads rows in file order, and nearby rows in one read."""

    in_memory = False

    @abstractmethod
    def _find_breaks(self, cells: Indices) -> NDArray[np.bool_]:
        """Test whether each of the ascending `cells` after the first starts a new read."""

    @abstractmethod
    def _read_range(self, first: int, end: int) -> Block: ...

    def read(self, cells: Indices) -> Block:
        ascending, order = np.unique(cells, return_inverse=True)
        blocks = [
            self._read_range(int(part[0]), int(part[-1]) + 1).take_rows(part - part[0])
            for part in np.split(ascending, np.flatnonzero(self._find_breaks(ascending)) + 1)
        ]
        return stack_blocks(blocks).take_rows(order)


def _get_chunk_length(array: Matrix) -> int:
    return (getattr(array, "chunks", None) or (1,))[0]


def _is_compressed(array: Matrix) -> bool:
    """h5py has `compression`, and Zarr has `compressors`."""
    return bool(getattr(array, "compression", None) or getattr(array, "compressors", None))


def _find_gaps(starts: Indices, ends: Indices, max_gap: int, window: int) -> NDArray[np.bool_]:
    return (starts[1:] - ends[:-1] > max_gap) | (np.diff(starts // window) != 0)


class _StoredCsrReader(_StoredReader):
    """CSR in an h5ad file or a Zarr store."""

    def __init__(self, matrix: Matrix) -> None:
        super().__init__(matrix)
        self._indptr = np.asarray(matrix.group["indptr"][:], np.int64)
        self._indices, self._values = matrix.group["indices"], matrix.group["data"]
        self.is_compressed = _is_compressed(self._values)

    def _find_breaks(self, cells: Indices) -> NDArray[np.bool_]:
        # A chunk is always read in full, so reading through a shorter gap costs nothing.
        max_gap = max(_get_chunk_length(self._values), _READ_OVERHEAD_VALUES)
        starts, ends = self._indptr[cells], self._indptr[cells + 1]
        return _find_gaps(starts, ends, max_gap, max(max_gap, MAX_READ_VALUES))

    def _read_range(self, first: int, end: int) -> Block:
        indptr = self._indptr[first : end + 1]
        span = slice(int(indptr[0]), int(indptr[-1]))
        return Block(indptr - indptr[0], self._indices[span], self._values[span])

    def get_min_read_rows(self) -> float:
        value_count = max(_get_chunk_length(self._values), _READ_OVERHEAD_VALUES)
        return value_count * self.shape[0] / max(self.count_non_zeros(), 1)

    def _get_batch_values(self) -> int:
        return max(BATCH_VALUES, _CHUNKS_PER_BATCH * _get_chunk_length(self._values))

    def count_non_zeros(self) -> int:
        return int(self._indptr[-1])

    def find_empty_rows(self) -> Indices:
        return np.flatnonzero(np.diff(self._indptr) == 0)


class _StoredDenseReader(_StoredReader):
    def __init__(self, matrix: Matrix) -> None:
        super().__init__(matrix)
        self.is_compressed = _is_compressed(matrix)

    def _find_breaks(self, cells: Indices) -> NDArray[np.bool_]:
        window = max(4 * MAX_READ_VALUES // self.shape[1], 1)
        return _find_gaps(cells, cells + 1, _get_chunk_length(self.matrix), window)

    def _read_range(self, first: int, end: int) -> Block:
        return to_block(self.matrix[first:end])


class DaskReader(_StoredReader):
    """Computes one chunk at a time, and caches the last because the next read often needs it."""

    scheduler: str | None = None

    def __init__(self, matrix: Matrix) -> None:
        super().__init__(matrix)
        self._bounds = compute_offsets(np.array(matrix.chunks[0]))
        self._cached_chunk: tuple[int, RowReader] | None = None

    def get_sample_cells(self) -> Indices:
        chunks = [pair for pair in pairwise(self._bounds) if pair[1] > pair[0]]
        runs = [np.arange(*pair)[: SAMPLE_CELL_COUNT // 2] for pair in (chunks[-1], chunks[0])]
        return np.unique(np.concatenate(runs))

    def _find_breaks(self, cells: Indices) -> NDArray[np.bool_]:
        return np.diff(self._bounds.searchsorted(cells, "right")) != 0

    def _read_range(self, first: int, end: int) -> Block:
        chunk = int(self._bounds.searchsorted(first, "right")) - 1
        if self._cached_chunk is None or self._cached_chunk[0] != chunk:
            computed = self.matrix.blocks[chunk].compute(scheduler=self.scheduler)
            self._cached_chunk = chunk, create_row_reader(computed)
        return self._cached_chunk[1].read(np.arange(first, end) - self._bounds[chunk])


def create_row_reader(matrix: Matrix) -> RowReader:
    if sp.issparse(matrix):
        return _SparseReader(matrix)
    if hasattr(matrix, "dask"):
        return DaskReader(matrix)
    if hasattr(matrix, "group"):
        return _StoredCsrReader(matrix) if matrix.format == "csr" else StoredCscReader(matrix)
    if hasattr(matrix, "chunks"):
        return _StoredDenseReader(matrix)
    return _DenseReader(np.asarray(matrix))
