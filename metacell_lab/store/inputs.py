"""The inputs of one job: what its plan read, and the results that produced those elements."""

from collections.abc import Collection, Mapping
from typing import cast

import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..io.multimodal import is_mudata
from ..location import Location, Slot
from ..plan import Options
from ..recording import Recorder, access_lock, wrap
from ..results import Result
from .catalog import Catalog, get_owner_catalog
from .changes import ChangeDetector, format_changes, resolve_scope
from .entries import Entry, create_entry
from .fingerprint import Fingerprint, Read, compute_element_digest


class JobInputs:
    """Hands a plan its recording proxies, and then derives the provenance from the reads."""

    def __init__(self, adata: AnnData, options: Mapping[str, object]) -> None:
        self.fingerprint: Fingerprint = {}
        self._adata, self._options = adata, options
        self._lineages: dict[str, list[Entry]] = {}
        """For each input's label, the result that produced it, preceded by its ancestors."""

    def wrap_arguments(self) -> tuple[AnnData, Options]:
        """Return the first argument and the options, with each AnnData replaced by a proxy."""
        Recorder(self._adata, self.fingerprint, {}).record_index("obs")
        options = dict(self._options)
        for name, value in self._options.items():
            if isinstance(value, pd.Series | pd.DataFrame):
                digest = compute_element_digest(value)
                read: Read = {
                    "scope": {"option": name},
                    "slot": "value",
                    "key": "",
                    "digest": digest,
                }
                self.fingerprint[name] = read
            elif isinstance(value, AnnData) or is_mudata(value):
                options[name] = wrap(cast("AnnData", value), self.fingerprint, {"option": name})
            elif isinstance(value, Result):
                self._lineages[name] = value.lineage
        return wrap(self._adata, self.fingerprint, {}), options

    def resolve_parents(
        self, named_columns: Collection[str], outputs: Collection[Location]
    ) -> None:
        """Find the producer of each input. Call it once, after the plan has returned.

        `named_columns` are the `obs` columns that the options name, and `outputs` are the locations
        that the job writes. An output is an input too only if an option names it.
        """
        recorder = Recorder(self._adata, self.fingerprint, {})
        for name in named_columns:
            # Some jobs use `key` only under certain options. A plan that does reads it by name.
            if name in self._adata.obs and name != str(self._options.get("key")):
                recorder.record_element("obs", name, self._adata.obs[name])
        for location in outputs:
            recorder.record_index(location.axis)
            if location.slot != "obs" or location.key not in named_columns:
                self.fingerprint.pop(str(location), None)
        # Closures of the plan may still read through the proxies, which must add nothing.
        self.fingerprint = dict(self.fingerprint)
        for label, read in list(self.fingerprint.items()):
            if read["slot"] in ("value", "counts"):
                continue
            data = cast("AnnData", resolve_scope(self._adata, self._options, read["scope"]))
            self._lineages[label] = _find_lineage(data, read)
            if read["slot"] in ("obsm", "varm") and self._lineages[label]:
                self._add_source_counts(label, read, data)

    def _add_source_counts(self, label: str, read: Read, data: AnnData) -> None:
        """Make the counts behind a derived matrix an input, or reject it if they were modified."""
        producer = self._lineages[label][-1]
        detector = ChangeDetector(data)
        if changes := detector.find_modified_counts(producer):
            raise MetacellError(
                f"{label} is stale: {format_changes(changes)} changed since ml.{producer.job} "
                f"wrote it. Run ml.{producer.job} again."
            )
        if not read["scope"] and not detector.find_changed_inputs(
            producer.provenance["fingerprint"]
        ):
            for name, source in producer.provenance["fingerprint"].items():
                if source["slot"] == "counts" and not source["scope"]:
                    self.fingerprint.setdefault(name, source)

    def restrict_to(self, fingerprint: Fingerprint) -> None:
        """Adopt the fingerprint of an earlier plan of the same job, whose output is committed."""
        self._lineages = {
            label: lineage
            for label, lineage in self._lineages.items()
            if label in fingerprint or label not in self.fingerprint
        }
        self.fingerprint = fingerprint

    def reject_changes(self) -> None:
        """Fail if another thread modified an input. Counts are compared by a sample of rows."""
        # Reading the counts of a view or a file again would repeat a copy or a disk read.
        fingerprint = {
            label: read
            for label, read in self.fingerprint.items()
            if "matrix" not in read or (read["matrix"]["checksum"] and not self._adata.is_view)
        }
        detector = ChangeDetector(self._adata, max_checksum_values=0)
        with access_lock:
            changes = detector.find_changed_inputs(fingerprint, self._options)
        if changes:
            raise MetacellError(
                f"{format_changes(changes)} changed while the job ran, so nothing was written. "
                "Run it again."
            )

    def create_entry(self, key: str, result: Result, locations: list[Location]) -> Entry:
        """Create the entry of a result that writes `locations` of the job's first argument."""
        # An input that the job replaces must not make its own result stale.
        replaced = set(map(str, locations))
        reads = {label: read for label, read in self.fingerprint.items() if label not in replaced}
        return create_entry(key, result, reads, self.list_parent_ids(), locations)

    def create_source_entry(self, result: Result) -> Entry:
        """Create the entry for an object that the job returned, whose inputs are in its source."""
        reads: Fingerprint = {
            label: read | {"scope": {"option": "source"}}
            for label, read in self.fingerprint.items()
        }
        return create_entry(result.job, result, reads, self.list_parent_ids(), [])

    def list_parent_ids(self) -> list[str]:
        return list(dict.fromkeys(lineage[-1].id for lineage in self._lineages.values() if lineage))

    def list_ancestors(self) -> list[Entry]:
        """Return the parents and their ancestors, each once, parents before children."""
        entries = {entry.id: entry for lineage in self._lineages.values() for entry in lineage}
        return list(entries.values())


def _find_lineage(data: AnnData, read: Read) -> list[Entry]:
    """Return the result that produced an input, after its ancestors. An edited input has none."""
    if read["slot"] in ("index", "result"):
        catalog = Catalog(data)
        result_id = (
            read["digest"] if read["slot"] == "result" else catalog.records.get("created_by")
        )
    else:
        location = Location(cast("Slot", read["slot"]), read["key"])
        catalog = get_owner_catalog(data, location)
        result_id = catalog.get_producer_id(location)
    return catalog.list_lineage([str(result_id)] if result_id else [])
