"""Compares a fingerprint with an object's current state. All staleness checks go through here."""

import json
import math
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple, cast

import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..io.counts import find_counts
from ..io.objects import resolve_anndata
from ..location import Location, Slot
from .catalog import Catalog
from .entries import Entry
from .fingerprint import (
    Fingerprint,
    MatrixDigest,
    Read,
    Scope,
    compute_element_digest,
    compute_index_digest,
    compute_matrix_digest,
    have_equal_values,
)

type ChangeKind = Literal["values", "index", "unavailable"]
"""Changed values; added, dropped or reordered rows; or counts or an output that are absent."""


class Change(NamedTuple):
    label: str
    """The element, such as `obs['metacell']`."""

    kind: ChangeKind


def format_changes(changes: list[Change]) -> str:
    return " and ".join(change.label for change in changes)


def is_file_closed(adata: AnnData) -> bool:
    """Return whether reading `adata.X` would reopen a backing file that the user closed."""
    return bool(adata.isbacked and not adata.file.is_open)


def resolve_scope(adata: AnnData, options: Mapping[str, object], scope: Scope) -> object:
    """Return the object that `scope` identifies, or None if it is absent."""
    data = options.get(scope["option"]) if "option" in scope else adata
    return getattr(data, "mod", {}).get(scope["modality"]) if "modality" in scope else data


class ChangeDetector:
    """Checks fingerprints against one object, and digests each element at most once.

    A count matrix with more than `max_checksum_values` non-zero values, or on disk, is compared by
    a sample of its rows.
    """

    def __init__(self, adata: AnnData, max_checksum_values: float = math.inf) -> None:
        self.adata, self._max_checksum_values = adata, max_checksum_values
        self._matrix_digests: dict[tuple[int, str], MatrixDigest | None] = {}
        self._digests: dict[tuple[int, str, str], str | None] = {}

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.adata)

    def find_changed_inputs(
        self, fingerprint: Fingerprint, options: Mapping[str, object] | None = None
    ) -> list[Change]:
        """Return the changed inputs. Values of options are checked only if `options` is given."""
        changes: dict[str, ChangeKind] = {}
        reindexed_scopes = []
        # An index precedes the elements that are aligned to it, which need no check if it changed.
        for label, read in fingerprint.items():
            scope = read["scope"]
            if scope in reindexed_scopes or ("option" in scope and options is None):
                continue
            if kind := self._compare(resolve_scope(self.adata, options or {}, scope), read):
                changes[label] = kind
                if read["slot"] == "index":
                    reindexed_scopes.append(scope)
        return [Change(*item) for item in changes.items()]

    def find_changes(self, entry: Entry) -> list[Change]:
        """Return the inputs and outputs of a stored result that changed since its job ran."""
        changes = self.find_changed_inputs(entry.provenance["fingerprint"])
        if any(change.kind == "index" for change in changes):
            return changes
        catalog = self.catalog
        for location in entry.provenance["locations"]:
            if not catalog.has_element(location):
                changes.append(Change(str(location), "unavailable"))
            elif catalog.is_user_owned(location) or catalog.is_replaced(location, entry):
                changes.append(Change(str(location), "values"))
        return changes

    def find_modified_counts(self, entry: Entry) -> list[Change]:
        """Return the matrices of `entry` that have the same cells and features, but new values."""
        fingerprint = {
            label: read
            for label, read in entry.provenance["fingerprint"].items()
            if read["slot"] in ("index", "counts")
        }
        changes = self.find_changed_inputs(fingerprint)
        return [change for change in changes if change.kind == "values"]

    def _compare(self, data: object, read: Read) -> ChangeKind | None:
        if read["slot"] == "value":
            is_table = isinstance(data, pd.Series | pd.DataFrame)
            return None if is_table and compute_element_digest(data) == read["digest"] else "values"
        # Without the enclosing MuData, its elements and the other modalities cannot be checked.
        if data is None or ("is_external" in read and not hasattr(data, "mod")):
            return None
        adata: AnnData = data  # type: ignore[assignment]
        if "matrix" in read:
            return self._compare_matrix(adata, read["matrix"])
        cache_key = id(adata), read["slot"], read["key"]
        if cache_key not in self._digests:
            self._digests[cache_key] = _compute_current_digest(adata, read)
        if self._digests[cache_key] == read["digest"]:
            return None
        return "index" if read["slot"] == "index" else "values"

    def _compare_matrix(self, adata: AnnData, recorded: MatrixDigest) -> ChangeKind | None:
        if is_file_closed(adata):
            return None
        arguments = recorded["arguments"]
        cache_key = id(adata), json.dumps(arguments)
        if cache_key not in self._matrix_digests:
            try:
                # Repeating the search follows counts that were moved from X to a layer.
                counts = find_counts(adata, **arguments)  # type: ignore[arg-type]
                digest = compute_matrix_digest(counts, arguments, self._max_checksum_values)
            except MetacellError:
                digest = None
            self._matrix_digests[cache_key] = digest
        if (current := self._matrix_digests[cache_key]) is None:
            return "unavailable"
        if current["features"] != recorded["features"]:
            return "index"
        return None if have_equal_values(current, recorded) else "values"


def create_detector(
    data: AnnData, catalog: Catalog, max_checksum_values: float = math.inf
) -> ChangeDetector:
    """Return the detector for the results in `catalog`, which is one of `list_catalogs(data)`."""
    if modalities := getattr(data, "mod", None):
        name = next((name for name, part in modalities.items() if part is catalog.adata), None)
        data = resolve_anndata(data, name, [])
    return ChangeDetector(data, max_checksum_values)


def _compute_current_digest(adata: AnnData, read: Read) -> str | None:
    slot, key = read["slot"], read["key"]
    if slot == "index":
        return compute_index_digest(getattr(adata, key))
    if slot == "result":
        entry = Catalog(adata).find_latest(*key.split("/", 1))
        return entry.id if entry else None
    if slot == "writer":
        element_slot, element_key = key.split("/", 1)
        return Catalog(adata).get_producer_id(Location(cast("Slot", element_slot), element_key))
    elements = getattr(adata, slot)
    return compute_element_digest(elements[key]) if key in elements else None
