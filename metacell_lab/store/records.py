"""The keys and row hashes of `uns["metacell_lab"]`, which must save to h5ad and Zarr."""

import hashlib
import re
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError
from ..location import Element

UNS_KEY = "metacell_lab"
FORMAT_VERSION = 2
_MAX_KEY_LENGTH = 80

type Records = dict[str, Any]
"""The nested dicts of `uns["metacell_lab"]`. docs/results.md specifies their layout."""

# An Index is immutable, and hashing a million names takes 0.2 s.
_name_hashes_by_id: dict[int, NDArray[np.uint64]] = {}


def encode_key(name: str) -> str:
    """Return a key that is valid in HDF5, Zarr and file systems. Other characters become %XX."""
    key = re.sub(
        r"[^A-Za-z0-9_-]|^_",
        lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode(errors="replace")),
        name,
    )
    if 0 < len(key) <= _MAX_KEY_LENGTH:
        return key
    return f"{key[:_MAX_KEY_LENGTH]}~{hashlib.sha256(key.encode()).hexdigest()[:8]}"


def _copy_dicts(records: Mapping[str, object]) -> Records:
    return {
        key: _copy_dicts(value) if isinstance(value, Mapping) else value
        for key, value in records.items()
    }


def copy_records(adata: AnnData) -> Records:
    """Return the records in their stored format version. Dicts are copied and arrays are shared.

    A view or a shallow copy shares the dicts with its parent, so they are never modified in place.
    """
    records = adata.uns.get(UNS_KEY, {"format_version": FORMAT_VERSION})
    version = records.get("format_version") if isinstance(records, Mapping) else None
    if not isinstance(version, int | np.integer):
        raise MetacellError(
            f"uns[{UNS_KEY!r}] holds a value that Metacell Lab did not write. Rename or delete it."
        )
    if version > FORMAT_VERSION:
        raise MetacellError(
            f"uns[{UNS_KEY!r}] has format version {version}, and this Metacell Lab reads up to "
            f"{FORMAT_VERSION}. Upgrade Metacell Lab to read it."
        )
    return _copy_dicts(records)


def hash_names(names: pd.Index) -> NDArray[np.uint64]:
    """Return a read-only array with a hash of each name."""
    if (hashes := _name_hashes_by_id.get(id(names))) is None:
        hashes = pd.util.hash_array(names.to_numpy(object), categorize=False)
        hashes.flags.writeable = False
        _name_hashes_by_id[id(names)] = hashes
        weakref.finalize(names, _name_hashes_by_id.pop, id(names), None)
    return hashes


def hash_values(values: Element) -> NDArray[np.uint64]:
    """Return a hash of each row. Strings and categoricals of strings have equal hashes."""
    table = pd.DataFrame(values)
    if table.empty:
        return np.zeros(len(table), np.uint64)
    try:
        hashes = pd.util.hash_pandas_object(table, index=False)
    except TypeError:  # The values are unhashable, such as lists.
        hashes = pd.util.hash_pandas_object(table.map(repr), index=False)
    return np.asarray(hashes, np.uint64)


def hash_rows(names: NDArray[np.uint64], values: Element) -> NDArray[np.uint32]:
    """Return a hash of each row's name and value, which subsetting and sorting preserve."""
    return (names ^ hash_values(values)).astype(np.uint32)


def hash_groups(
    names: NDArray[np.uint64], codes: NDArray[np.integer], group_count: int
) -> NDArray[np.uint64]:
    """Return a hash of each group's set of cells, independent of their order and of its label."""
    hashes = np.zeros(group_count, np.uint64)
    np.add.at(hashes, codes[codes >= 0], names[codes >= 0])
    return hashes
