import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from metacell_lab.runtime import wire

DTYPES = st.sampled_from(["i1", "u2", ">i4", "f4", "f8"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["int8", "$array"]),
    lambda item: st.lists(item, max_size=3) | st.dictionaries(st.just("$array"), item),
    max_leaves=5,
)
FRAME = b"".join(wire.encode({"a": np.arange(5, dtype="f4"), "b": ["é", np.ones(3, "u1")]}))


def create_frame(header, tail=0):
    text = header.encode()
    body = text + bytes(-len(text) % 8 + tail)
    return wire.PREFIX.pack(b"MCL1", len(text), len(body)) + body


@given(st.text(), st.lists(arrays(DTYPES, st.integers(0, 9)), max_size=3))
def test_message_round_trips(text, sent):
    value = wire.decode(b"".join(wire.encode({"text": text, "arrays": [a[::-1] for a in sent]})))
    assert value["text"] == text
    for array, back in zip(sent, value["arrays"], strict=True):
        np.testing.assert_array_equal(back, array[::-1])


def test_frame_truncated_at_any_byte_is_rejected():
    for length in range(len(FRAME)):
        with pytest.raises(wire.WireError):
            wire.decode(FRAME[:length])


def test_corrupt_byte_raises_wire_error_or_changes_only_content():
    for position in range(len(FRAME)):
        for byte in set(range(256)) - {FRAME[position]}:
            with suppress(wire.WireError):
                wire.decode(FRAME[:position] + bytes([byte]) + FRAME[position + 1 :])
                assert position >= wire.PREFIX.size


@settings(max_examples=200)
@given(JSON, JSON, st.sampled_from([0, 8]))
def test_any_header_raises_wire_error_or_has_a_valid_array_table(value, table, tail):
    with suppress(wire.WireError):
        wire.decode(create_frame(json.dumps({"value": value, "arrays": table}), tail))
        assert all(dtype == "int8" and length >= 0 for dtype, length in table)


@pytest.mark.parametrize(
    "header",
    [
        '{"value":{"$array":-1},"arrays":[["int8",0]]}',
        '{"value":0,"arrays":[["int8",-1]]}',
        '{"value":0,"arrays":[["object",0]]}',
        f'{{"value":0,"arrays":[["int8",{10**30}]]}}',
        f'{{"value":{"[" * 10**5}{"]" * 10**5},"arrays":[]}}',
    ],
    ids=["absent array", "negative length", "objects", "vast length", "endless nesting"],
)
def test_malformed_header_is_rejected(header):
    with pytest.raises(wire.WireError):
        wire.decode(create_frame(header))


def test_oversized_frame_length_is_rejected_before_allocation():
    with pytest.raises(wire.WireError):
        wire.get_frame_length(wire.PREFIX.pack(b"MCL1", 8, 2**60))
