"""Frames of JSON and arrays, for pipes and comms. src/runtime/wire.ts specifies the format."""

import json
import struct
from typing import Any

import numpy as np

PREFIX = struct.Struct("<4sIQ")
_MAGIC = b"MCL1"
_MAX_FRAME_BYTES = 2**36
_DTYPES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")


class WireError(Exception):
    def __init__(self, problem: str) -> None:
        super().__init__(f"A message between Python and the engine is corrupt: {problem}.")


def _align_size(size: int) -> int:
    return size + -size % 8


def encode(value: object) -> list[memoryview]:
    """Return the parts of a frame, in order. They share memory with the arrays in `value`."""
    arrays: list[np.ndarray] = []

    def extract_array(item: object) -> object:
        if isinstance(item, np.generic):
            return item.item()
        if not isinstance(item, np.ndarray) or item.dtype.name not in _DTYPES:
            raise TypeError(f"Cannot send {getattr(item, 'dtype', type(item))}")
        arrays.append(np.ascontiguousarray(item, item.dtype.newbyteorder("<")).ravel())
        return {"$array": len(arrays) - 1}

    text = json.dumps(value, default=extract_array, allow_nan=False)
    table = json.dumps([[array.dtype.name, array.size] for array in arrays])
    header = f'{{"value":{text},"arrays":{table}}}'.encode()
    parts = []
    for part in [memoryview(header), *(array.view(np.uint8).data for array in arrays)]:
        parts += [part, memoryview(bytes(-len(part) % 8))]
    prefix = PREFIX.pack(_MAGIC, len(header), sum(map(len, parts)))
    return [memoryview(prefix), *filter(len, parts)]


def get_frame_length(start: bytes | bytearray | memoryview) -> int:
    """Return the total length in bytes of the frame that begins with `start`."""
    if len(start) < PREFIX.size:
        raise WireError("the prefix is truncated")
    magic, header, body = PREFIX.unpack_from(start)
    if magic != _MAGIC:
        raise WireError("the magic number is invalid")
    if body % 8 or not header <= body <= _MAX_FRAME_BYTES:
        raise WireError("the prefix states an invalid length")
    return PREFIX.size + body


def decode(frame: bytes | bytearray | memoryview) -> Any:
    """Return the value in `frame`. Its arrays are one-dimensional views of `frame`."""
    if get_frame_length(frame) != len(frame):
        raise WireError("the length differs from that in the prefix")
    header_end = PREFIX.size + PREFIX.unpack_from(frame)[1]
    try:
        header = json.loads(bytes(frame[PREFIX.size : header_end]))
        arrays = []
        offset = _align_size(header_end)
        for dtype, length in header["arrays"]:
            if dtype not in _DTYPES or type(length) is not int or length < 0:
                raise ValueError("an array has no valid type or length")
            arrays.append(np.frombuffer(frame, np.dtype(dtype).newbyteorder("<"), length, offset))
            offset += _align_size(arrays[-1].nbytes)
        if offset != len(frame):
            raise ValueError("the arrays do not fill the frame")
        return restore_arrays(header["value"], arrays)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise WireError(str(error)) from error


def restore_arrays(value: Any, arrays: list[np.ndarray]) -> Any:
    """Return `value` with each `{"$array": i}` replaced by `arrays[i]`."""
    if isinstance(value, list):
        return [item if type(item) is str else restore_arrays(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if type(index := value.get("$array")) is int:
        if not 0 <= index < len(arrays):
            raise WireError("an array index is out of range")
        return arrays[index]
    return {key: restore_arrays(item, arrays) for key, item in value.items()}
