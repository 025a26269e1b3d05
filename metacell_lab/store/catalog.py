"""The results of one object, their ancestors, and the record of which result wrote what."""

from collections.abc import Iterable

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from ..io.multimodal import MultimodalView
from ..io.objects import get_write_target
from ..location import Location
from .entries import Entry
from .migration import migrate_records
from .records import FORMAT_VERSION, Records, copy_records, encode_key, hash_names, hash_rows


class Catalog:
    """A snapshot of `adata.uns["metacell_lab"]`. Changes to `records` do not modify `adata`."""

    def __init__(self, adata: AnnData) -> None:
        self.adata = get_write_target(adata)
        self.records = copy_records(self.adata)
        if self.records["format_version"] < FORMAT_VERSION:
            migrate_records(self.records)

    def list_results(self) -> list[Entry]:
        """Return the latest result of each job and key, oldest first."""
        entries = [
            Entry(record)
            for records_by_key in self.records.get("results", {}).values()
            for record in records_by_key.values()
            if "id" in record
        ]
        return sorted(entries, key=lambda entry: entry.record["order"])

    def list_ancestors(self) -> list[Entry]:
        """Return the ancestors that were replaced, or that belong to another object."""
        return [Entry(record) for record in self.records.get("ancestors", {}).values()]

    def find_latest(self, job: str | None, key: str | None) -> Entry | None:
        """Return the latest result of `job` and `key`. None matches any value."""
        for entry in reversed(self.list_results()):
            if job in (None, entry.job) and key in (None, entry.key):
                return entry
        return None

    def find_entry(self, result_id: str | None) -> Entry | None:
        entries = self.list_results() + self.list_ancestors()
        return next((entry for entry in entries if entry.id == result_id), None)

    def list_lineage(self, result_ids: Iterable[str]) -> list[Entry]:
        """Return the results with `result_ids` and all their ancestors, parents before children."""
        unvisited = {entry.id: entry for entry in self.list_ancestors() + self.list_results()}
        lineage = []

        def visit(result_id: str) -> None:
            if entry := unvisited.pop(result_id, None):
                for parent_id in entry.provenance["parents"]:
                    visit(parent_id)
                lineage.append(entry)

        for result_id in result_ids:
            visit(result_id)
        return lineage

    def add_result(self, entry: Entry, lineage: Iterable[Entry]) -> None:
        """Add `entry` and its `lineage`, and drop ancestors that no result refers to any more."""
        results = self.list_results()
        order = max((int(result.record["order"]) for result in results), default=0) + 1
        known = [*self.list_ancestors(), *lineage, *results]
        self.records["ancestors"] = {result.id: result.record for result in known}
        records_by_key = self.records.setdefault("results", {}).setdefault(entry.job, {})
        records_by_key[encode_key(entry.key)] = entry.record | {"order": order}
        current_ids = [result.id for result in self.list_results()]
        self.records["ancestors"] = {
            ancestor.id: ancestor.record
            for ancestor in self.list_lineage(current_ids)
            if ancestor.id not in current_ids
        }

    def get_write_record(self, location: Location) -> Records | None:
        records_by_key = self.records.get("written", {}).get(location.slot, {})
        record: Records | None = records_by_key.get(encode_key(location.key))
        return record

    def get_writer_id(self, location: Location) -> str | None:
        """Return the id of the result that last wrote `location`, even if it was edited since."""
        result_id = (self.get_write_record(location) or {}).get("result")
        return None if result_id is None else str(result_id)

    def get_producer_id(self, location: Location) -> str | None:
        """Return the id of the result whose unedited values are at `location`."""
        is_intact = self.has_element(location) and not self.is_user_owned(location)
        return self.get_writer_id(location) if is_intact else None

    def is_replaced(self, location: Location, entry: Entry) -> bool:
        """Return whether another result rewrote the output of `entry` at `location`.

        A descendant that only annotates the same groups again, with new verdicts, does not count.
        """
        writer_id = self.get_writer_id(location)
        if writer_id and "labels" in (self.get_write_record(location) or {}):
            return all(ancestor.id != entry.id for ancestor in self.list_lineage([writer_id]))
        return writer_id != entry.id

    def hash_axis(self, location: Location) -> NDArray[np.uint64]:
        return hash_names(getattr(self.adata, f"{location.axis}_names"))

    def has_element(self, location: Location) -> bool:
        return location.key in getattr(self.adata, location.slot)

    def is_user_owned(self, location: Location) -> bool:
        """Return whether `location` exists and has a row that no job wrote."""
        if not self.has_element(location):
            return False
        if (record := self.get_write_record(location)) is None:
            return True
        try:
            values = getattr(self.adata, location.slot)[location.key]
            rows = hash_rows(self.hash_axis(location), values)
        except TypeError, ValueError:  # No job writes an element of this type.
            return True
        return not (np.array_equal(rows, record["rows"]) or np.isin(rows, record["rows"]).all())


def get_owner_catalog(adata: AnnData, location: Location) -> Catalog:
    """Return the catalog of the object that holds `location`, which may be another modality."""
    if location.slot == "obs" and isinstance(adata, MultimodalView):
        return Catalog(adata.find_column_owner(location.key))
    return Catalog(adata)


def list_catalogs(data: AnnData) -> list[Catalog]:
    """Return the catalog of an AnnData, or those of a MuData and of its modalities."""
    return [Catalog(part) for part in (data, *getattr(data, "mod", {}).values())]
