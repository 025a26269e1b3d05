"""The accessor through which a plan reads an AnnData or a MuData.

Each column, embedding or count matrix that a plan reads by name becomes an input of the result.
A scan with `obs.items()` or `obs.iloc` is not recorded: read the selected column again by name.
"""

import inspect
import math
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import partial, wraps
from typing import Concatenate, cast, get_args

import pandas as pd
from anndata import AnnData

from .io.objects import get_obs, get_write_target
from .io.reader import Counts
from .location import Location, Slot
from .store.fingerprint import (
    Fingerprint,
    Read,
    Scope,
    compute_element_digest,
    compute_index_digest,
    compute_matrix_digest,
    format_label,
)

access_lock = threading.RLock()
"""Held while a commit modifies an object, and while another job reads its `obs` or `var`."""

type _ReadCallback = Callable[[str, object], None]


class Recorder:
    """Adds the reads of one object to the fingerprint of a job."""

    def __init__(self, data: AnnData, fingerprint: Fingerprint, scope: Scope) -> None:
        self.data, self.fingerprint, self.scope = data, fingerprint, scope

    def add_read(self, name: str, read: Read) -> None:
        self.fingerprint.setdefault(format_label(self.scope, name), read)

    def record_index(self, axis: str) -> None:
        """Record `obs_names` or `var_names`. `axis` is "obs" or "var"."""
        name = f"{axis}_names"
        digest = compute_index_digest(getattr(self.data, name))
        self.add_read(name, {"scope": self.scope, "slot": "index", "key": name, "digest": digest})

    def record_element(self, slot: Slot, key: str, value: object) -> None:
        location = Location(slot, key)
        if format_label(self.scope, str(location)) in self.fingerprint:
            return
        self.record_index(location.axis)
        digest = compute_element_digest(value)
        read: Read = {"scope": self.scope, "slot": slot, "key": key, "digest": digest}
        if key not in getattr(get_write_target(self.data), slot):
            read["is_external"] = True
        self.add_read(str(location), read)

    def record_counts(self, counts: Counts, arguments: dict[str, object]) -> None:
        self.record_index("obs")
        matrix = compute_matrix_digest(counts, arguments, math.inf)
        name = {"X": "X", "raw": "raw.X"}.get(counts.name, f"layers[{counts.name!r}]")
        self.add_read(
            name,
            {
                "scope": self.scope,
                "slot": "counts",
                "key": counts.name,
                "digest": "",
                "matrix": matrix,
            },
        )


class _RecordingFrame(pd.DataFrame):
    """A copy-on-write snapshot of `obs` or `var`. Frames derived from it are plain DataFrames."""

    _on_read: _ReadCallback

    def __getitem__(self, key: object) -> object:  # type: ignore[override]
        value = super().__getitem__(key)
        for name in key if isinstance(key, list) else [key]:
            if isinstance(name, str):
                self._on_read(name, super().__getitem__(name))
        return value


class _RecordingMapping(Mapping[str, object]):
    def __init__(self, elements: Mapping[str, object], on_read: _ReadCallback) -> None:
        self._elements, self._on_read = elements, on_read

    def __getitem__(self, key: str) -> object:
        self._on_read(key, value := self._elements[key])
        return value

    def __contains__(self, key: object) -> bool:
        return key in self._elements

    def __iter__(self) -> Iterator[str]:
        return iter(self._elements)

    def __len__(self) -> int:
        return len(self._elements)


class _RecordingData:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Make `isinstance` answer for the wrapped object."""
        return type(self._recorder.data)

    def __getattr__(self, name: str) -> object:
        recorder = self._recorder
        value = getattr(recorder.data, name)
        if name == "mod":
            return {
                modality: wrap(part, recorder.fingerprint, {**recorder.scope, "modality": modality})
                for modality, part in value.items()
            }
        if name not in get_args(Slot.__value__):
            return value
        on_read = partial(recorder.record_element, cast("Slot", name))
        if isinstance(value, pd.DataFrame):
            with access_lock:
                value = _RecordingFrame(value)
            object.__setattr__(value, "_on_read", on_read)
            setattr(self, name, value)
        elif name not in ("obs", "var"):
            value = _RecordingMapping(value, on_read)
        return value

    def __getitem__(self, index: object) -> object:
        """Return a modality of a MuData, or a view. Reads of a view are not recorded."""
        modalities = getattr(self, "mod", {}) if isinstance(index, str) else {}
        return modalities[index] if modalities else self._recorder.data[index]  # type: ignore[call-overload]

    def __len__(self) -> int:
        return len(self._recorder.data)


def wrap(data: AnnData, fingerprint: Fingerprint, scope: Scope) -> AnnData:
    """Return a read-only proxy of `data` that adds each read to `fingerprint`."""
    return cast("AnnData", _RecordingData(Recorder(data, fingerprint, scope)))


def get_recorder(data: AnnData) -> Recorder | None:
    """Return the recorder of a proxy, or None for an ordinary object."""
    return cast("Recorder | None", vars(data).get("_recorder"))


def unwrap(data: AnnData) -> AnnData:
    """Return the object behind a proxy, for reads that do not affect the result's numbers."""
    return recorder.data if (recorder := get_recorder(data)) else data


def get_unrecorded_obs(data: AnnData) -> pd.DataFrame:
    """Return a snapshot of `obs` for a scan whose reads are not inputs of the result."""
    with access_lock:
        return get_obs(unwrap(data)).copy(deep=False)


def record_counts[**P](
    find: Callable[Concatenate[AnnData, P], Counts],
) -> Callable[Concatenate[AnnData, P], Counts]:
    """Decorate `find_counts`, whose arguments must be JSON values, to record the matrix."""
    signature = inspect.signature(find)

    @wraps(find)
    def find_and_record(adata: AnnData, /, *args: P.args, **kwargs: P.kwargs) -> Counts:
        counts = find(adata, *args, **kwargs)
        if recorder := get_recorder(adata):
            _, *arguments = signature.bind(adata, *args, **kwargs).arguments.items()
            recorder.record_counts(counts, dict(arguments))
        return counts

    return find_and_record
