"""Identifies a matrix on disk by its file metadata, because hashing it would be too slow."""

import os
from pathlib import Path

import h5py
import zarr
from zarr.storage import LocalStore

type FileStats = list[tuple[int, ...]]


def get_local_directory(node: object) -> str | None:
    """Return the directory of a Zarr group's or array's store, or None if it is not local."""
    store = getattr(node, "store", None)
    return os.path.abspath(store.root) if isinstance(store, LocalStore) else None


def _get_stat_key(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def get_file_stats(matrix: object) -> FileStats | None:
    """Return the metadata of the matrix's files, or None if it does not reflect modifications."""
    node = getattr(matrix, "group", matrix)
    if isinstance(node, h5py.Group | h5py.Dataset):
        file = node.file
        if file.mode != "r" or file.driver != "sec2":
            return None
        # The path may now refer to another file than the open descriptor.
        is_posix = os.name == "posix"
        return [_get_stat_key(os.stat(file.id.get_vfd_handle() if is_posix else file.filename))]
    if isinstance(node, zarr.Group | zarr.Array) and (directory := get_local_directory(node)):
        return sorted(_get_stat_key(path.stat()) for path in Path(directory, node.path).rglob("*"))
    return None


def get_storage_identity(matrix: object) -> object:
    node = getattr(matrix, "group", matrix)
    file = getattr(getattr(node, "file", None), "filename", None)
    modified_time = (
        os.stat(file).st_mtime_ns if isinstance(file, str) and os.path.exists(file) else None
    )
    location = getattr(node, "name", None), str(getattr(node, "store_path", ""))
    return file, modified_time, location, get_file_stats(matrix)
