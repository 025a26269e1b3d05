"""An uncompressed copy of the counts in a temporary file, for random access to rows.

HDF5 and Zarr are read by chunk, so each group of interleaved cells would cost a pass over the whole
file, and each pass would decompress it again. In the spill file, a row costs one small read.
"""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable

import numpy as np

from ..preferences import settings
from .row_reader import Block, Indices

_BLOCK_CELLS = 4096


def has_disk_capacity(non_zeros: int) -> bool:
    return shutil.disk_usage(tempfile.gettempdir()).free > 12 * non_zeros


class Spill:
    """Copies each block of rows when one of them is first read."""

    def __init__(self, cell_count: int) -> None:
        # The file is unlinked, so the operating system frees it even if the process is killed.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._seek_lock = threading.Lock()
        self._lengths = np.empty(cell_count, np.int64)
        self._starts = np.empty(cell_count, np.int64)
        self._entry_types: dict[int, np.dtype[np.void]] = {}

    def _append(self, number: int, read_source: Callable[[Indices], Block]) -> None:
        first = number * _BLOCK_CELLS
        cells = np.arange(first, min(first + _BLOCK_CELLS, len(self._lengths)))
        block = read_source(cells)
        entry = np.dtype([("indices", block.indices.dtype), ("values", block.values.dtype)])
        entries = np.empty(len(block.values), entry)
        entries["indices"], entries["values"] = block.indices, block.values
        self._lengths[cells] = np.diff(block.indptr)
        offsets = block.indptr[:-1].astype(np.int64) * entry.itemsize
        self._starts[cells] = self._file.seek(0, os.SEEK_END) + offsets
        unwritten = entries.view(np.uint8).data
        while unwritten:
            unwritten = unwritten[self._file.write(unwritten) :]
        self._entry_types[number] = entry

    def read(self, cells: Indices, read_source: Callable[[Indices], Block]) -> Block:
        numbers = (cells // _BLOCK_CELLS).tolist()
        with self._seek_lock:
            for number in sorted(set(numbers) - self._entry_types.keys()):
                self._append(number, read_source)
        types = [self._entry_types[number] for number in numbers]
        widest = max(types, key=lambda entry: entry.itemsize)
        indptr = np.concatenate([[0], self._lengths[cells].cumsum()])
        entries = np.empty(indptr[-1], widest)
        raw = entries.view(np.uint8).data
        bounds = (indptr * widest.itemsize).tolist()
        with self._seek_lock:
            for row, start in enumerate(self._starts[cells].tolist()):
                self._file.seek(start)
                if (entry := types[row]).itemsize == widest.itemsize:
                    self._file.readinto(raw[bounds[row] : bounds[row + 1]])
                else:
                    target = entries[indptr[row] : indptr[row + 1]]
                    target[:] = np.frombuffer(self._file.read(len(target) * entry.itemsize), entry)
        return Block(indptr, entries["indices"].copy(), entries["values"].copy())


class _SpillCache:
    """Keeps the last spill file for `settings.idle_seconds`, so that the next job reuses it."""

    def __init__(self) -> None:
        self._entry: tuple[object, Spill, threading.Timer] | None = None

    def get(self, key: str | None) -> Spill | None:
        # A forked child would share the file offset with its parent.
        if not (cached := self._entry) or cached[0] != (key, os.getpid()):
            return None
        self.put(key, cached[1])
        return cached[1]

    def put(self, key: str | None, spill: Spill) -> None:
        self._clear()
        if key is not None:
            timer = threading.Timer(min(settings.idle_seconds, threading.TIMEOUT_MAX), self._clear)
            timer.daemon = True
            self._entry = (key, os.getpid()), spill, timer
            timer.start()

    def _clear(self) -> None:
        cached, self._entry = self._entry, None
        if cached:
            cached[2].cancel()


spill_cache = _SpillCache()
