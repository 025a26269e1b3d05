"""Reads counts in the engine's format, and validates each value as it is read."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..errors import MetacellError
from .gene_names import get_gene_names
from .hashing import compute_fast_digest
from .row_reader import Block, Indices, Matrix, RowReader, stack_blocks, to_block
from .spill import Spill, has_disk_capacity, spill_cache
from .storage_identity import get_file_stats

type ValueRange = Literal["integer", "fractional", "signed"]

# After scattered reads have skipped this many times the row count, a spill file is cheaper.
_MAX_FILE_PASSES = 2
# The engine caches a matrix of up to this many non-zeros (matrix-store.ts), and rereads others.
MAX_CACHED_NON_ZEROS = 150e6
# A read of fewer rows, or of rows that are further apart on average, is a sample and not a scan.
_MIN_SCAN_CELLS = 256
_MAX_SPAN_RATIO = 12


class CountsBlock(TypedDict):
    """The engine's `Counts`: CSR rows with ascending indices and no explicit zeros."""

    rows: int
    columns: int
    indptr: NDArray[np.int32]
    indices: Indices
    values: NDArray[np.number]


class CountsShape(TypedDict):
    cells: int
    genes: int
    nonZeros: int
    fingerprint: str | None


def _are_indices_ascending(indptr: Indices, indices: Indices) -> bool:
    is_descending = np.zeros(len(indices) + 1, bool)
    np.less_equal(indices[1:], indices[:-1], out=is_descending[1:-1])
    is_descending[indptr] = False
    return not is_descending.any()


@dataclass
class Counts:
    name: str
    """The value of `layer=` that selects the matrix: "X", "raw" or a layer name."""

    source: RowReader

    cells: pd.Index

    var: pd.DataFrame
    """The columns of this matrix. For `raw` or mixed feature types, it is not `adata.var`."""

    notes: list[str]

    allowed: ValueRange = "integer"

    modality: str | None = None
    """The value of `modality` that selects the same columns in `find_counts`."""

    _cells_skipped: int = field(default=0, init=False)
    _cells_read: int = field(default=0, init=False)
    _spill: Spill | None = field(default=None, init=False)

    @property
    def matrix(self) -> Matrix:
        return self.source.matrix

    def get_shape(self) -> CountsShape:
        cells, genes = self.source.shape
        non_zeros = self.source.count_non_zeros()
        return {
            "cells": cells,
            "genes": genes,
            "nonZeros": non_zeros,
            "fingerprint": self._cache_key,
        }

    def get_fingerprint(self) -> str:
        """Hash the contents, or for a matrix on disk, the file metadata and a row sample."""
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        kind = f"{self.source.shape}{self.allowed}".encode()
        return compute_fast_digest([kind, *self.source.iterate_buffers()])

    @cached_property
    def _cache_key(self) -> str | None:
        """The fingerprint, or None if the matrix can change without changing it."""
        is_reliable = self.source.in_memory or get_file_stats(self.matrix) is not None
        return self.get_fingerprint() if is_reliable else None

    def read_rows(self, indices: ArrayLike) -> CountsBlock:
        """Read the rows `indices` in that order."""
        cells = np.asarray(indices, np.int64)
        if not len(cells):
            block = self._narrow_block(Block(np.zeros(1, int), cells, cells), cells)
        elif self.source.in_memory:
            block = self._read(cells)
        elif spill := self._get_spill(cells):
            block = spill.read(cells, self._read)
        else:
            ascending, order = np.unique(cells, return_inverse=True)
            block = self._read(ascending).take_rows(order)
        return {
            "rows": len(cells),
            "columns": self.source.shape[1],
            "indptr": block.indptr.astype(np.int32),
            "indices": block.indices,
            "values": block.values,
        }

    def _get_spill(self, cells: Indices) -> Spill | None:
        self._spill = self._spill or spill_cache.get(self._cache_key)
        self._cells_skipped += self.source.count_skipped_rows(cells)
        self._cells_read += len(cells)
        if (
            self._spill is None
            and self._predict_repeated_reads(cells)
            and has_disk_capacity(self.source.count_non_zeros())
        ):
            self._spill = Spill(len(self.cells))
            spill_cache.put(self._cache_key, self._spill)
        return self._spill

    def _predict_repeated_reads(self, cells: Indices) -> bool:
        """Test whether the job will read the part of the store around `cells` again."""
        if self._cells_skipped > _MAX_FILE_PASSES * len(self.cells):
            return True
        if len(cells) < _MIN_SCAN_CELLS or self.source.count_non_zeros() <= MAX_CACHED_NON_ZEROS:
            return False
        is_scan = np.ptp(cells) < _MAX_SPAN_RATIO * len(cells)
        # One of a few interleaved groups, such as a cell type of a donor, skips the others' rows.
        is_interleaved = self._cells_skipped > 2 * self._cells_read
        return bool(is_scan and (self.source.is_compressed or is_interleaved))

    def _read(self, cells: Indices) -> Block:
        return stack_blocks([self._read_batch(batch) for batch in self.source.split_batches(cells)])

    def _read_batch(self, cells: Indices) -> Block:
        block = self.source.read(cells)
        narrow = self._narrow_block(block, cells)
        has_zero = np.count_nonzero(narrow.values) < len(narrow.values)
        if has_zero or not _are_indices_ascending(narrow.indptr, narrow.indices):
            return self._narrow_block(to_block(block.to_csr(self.source.shape[1])), cells)
        return narrow

    def _narrow_block(self, block: Block, cells: Indices) -> Block:
        genes = self.source.shape[1]
        if len(block.indices) and not 0 <= block.indices.min() <= block.indices.max() < genes:
            raise MetacellError(
                f"The matrix {self.name!r} is corrupt: it has column indices outside its {genes:,} "
                "columns. Load or build it again."
            )
        with np.errstate(invalid="ignore", over="ignore"):
            values: NDArray[np.number] = block.values.astype(np.uint16)
            # Values that survive the conversion are finite, non-negative integers.
            if not (values == block.values).all():
                values = block.values.astype(np.float32)
                self._validate_values(block._replace(values=values), cells)
        index_type: type[np.integer] = np.uint16 if genes <= 2**16 else np.int32
        return Block(block.indptr, block.indices.astype(index_type), values)

    def _validate_values(self, block: Block, cells: Indices) -> None:
        is_valid = np.isfinite(block.values)
        if self.allowed != "signed":
            is_valid &= block.values >= 0
        if self.allowed == "integer":
            is_valid &= block.values == block.values.round()
        if is_valid.all():
            return
        position = is_valid.argmin()
        value = block.values[position]
        cell = self.cells[cells[block.indptr.searchsorted(position, "right") - 1]]
        gene = get_gene_names(self.var)[block.indices[position]]
        hint = (
            f"If these are corrected counts, pass layer={self.name!r}. If some samples were "
            "normalized, load their raw counts."
            if 0 < value < np.inf
            else "Counts must be finite and non-negative. Fix the value, or pass another layer=."
        )
        raise MetacellError(
            f"The matrix {self.name!r} holds {value:g} for cell {cell!r} and gene {gene!r}. {hint}"
        )
