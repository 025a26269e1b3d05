"""Hashes for change detection."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import xxhash
from numpy.typing import NDArray

from ..preferences import settings

type Buffer = bytes | NDArray[np.generic]

_CHUNK_BYTES = 2**22


def compute_digest(parts: Iterable[Buffer]) -> str:
    hashed = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(f"{part.dtype}{part.shape}".encode())
            hashed.update(np.ascontiguousarray(part).view(np.uint8).data)
        else:
            hashed.update(part)
    return hashed.hexdigest()


def _split_chunks(parts: Iterable[Buffer]) -> Iterator[Buffer]:
    for part in parts:
        if isinstance(part, np.ndarray) and part.nbytes > _CHUNK_BYTES:
            yield from np.array_split(part, min(len(part), part.nbytes // _CHUNK_BYTES))
        else:
            yield part


def _compute_checksum(chunk: Buffer) -> bytes:
    if not isinstance(chunk, np.ndarray):
        return chunk
    checksum = xxhash.xxh3_64_intdigest(np.ascontiguousarray(chunk).view(np.uint8).data)
    return f"{chunk.dtype}{chunk.shape}{checksum};".encode()


def compute_fast_digest(parts: Iterable[Buffer]) -> str:
    """Hash the 64-bit XXH3 checksums of 4 MB chunks, which are computed in parallel."""
    with ThreadPoolExecutor(settings.workers) as pool:
        return compute_digest(pool.map(_compute_checksum, _split_chunks(parts)))
