"""Reads selected rows and columns of a matrix without copying it."""

from collections.abc import Iterator

import numpy as np

from .row_reader import Block, Buffer, Indices, RowReader, compute_offsets


class SubsetReader(RowReader):
    """A view of a backed file, one feature type, or cells in another modality's order."""

    def __init__(self, parent: RowReader, rows: Indices, columns: Indices) -> None:
        """A row index of -1 gives an empty row. `columns` must not repeat an index."""
        if isinstance(parent, SubsetReader):
            rows, columns = np.append(parent.rows, np.int32(-1))[rows], parent.columns[columns]
            parent = parent.parent
        super().__init__(parent.matrix)
        self.parent: RowReader = parent
        self.rows: Indices = rows
        self.columns: Indices = columns
        self.in_memory = parent.in_memory
        self.is_compressed = parent.is_compressed
        self.shape = len(rows), len(columns)
        self._new_columns = np.full(parent.shape[1], -1, np.int32)
        self._new_columns[columns] = np.arange(len(columns))
        self._has_all_columns = np.array_equal(columns, np.arange(parent.shape[1]))

    def read(self, cells: Indices) -> Block:
        rows = self.rows[cells]
        is_present = rows >= 0
        if not is_present.any():
            return Block(np.zeros(len(cells) + 1, int), rows[:0], np.empty(0, np.float32))
        block = self.parent.read(rows[is_present])
        indptr = block.indptr[compute_offsets(is_present)]
        if self._has_all_columns:
            return block._replace(indptr=indptr)
        columns = self._new_columns[block.indices]
        selected = np.flatnonzero(columns >= 0)
        return Block(selected.searchsorted(indptr), columns[selected], block.values[selected])

    def get_min_read_rows(self) -> float:
        return self.parent.get_min_read_rows()

    def get_sample_cells(self) -> Indices:
        return np.union1d(super().get_sample_cells(), np.flatnonzero(self.rows >= 0)[:1])

    def find_empty_rows(self) -> Indices:
        return np.flatnonzero(np.isin(self.rows, self.parent.find_empty_rows()))

    def iterate_buffers(self) -> Iterator[Buffer]:
        yield from (self.rows, self.columns, *self.parent.iterate_buffers())
