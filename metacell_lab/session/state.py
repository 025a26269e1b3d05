"""Builds the `KernelState` of src/session/protocol.ts, which the panel requests after each cell."""

from collections.abc import Hashable
from typing import TypedDict

import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..io.design import ROLES, propose_inputs, resolve_design
from ..io.factors import is_continuous
from ..io.objects import get_obs, infer_object_modality, resolve_anndata
from ..io.proposal import propose_partition_column
from ..io.source_cells import find_source_cells
from ..options import get_job_specs
from ..plan import JOBS, Options
from ..runtime.run import resolve_input
from ..store.catalog import Catalog, list_catalogs
from ..store.changes import Change, ChangeDetector, create_detector, is_file_closed
from ..store.entries import Entry
from ..store.fingerprint import Fingerprint
from .variables import Namespace, find_free_name, list_objects, resolve_options

type Reply = dict[str, object]

# Bounds the time of the check after each cell. A commit always checks all values.
_MAX_CHECKSUM_VALUES = 20_000_000


class PageResult(TypedDict):
    """A result that only the page holds."""

    job: str
    variable: str
    options: Options
    fingerprint: Fingerprint


def _describe_columns(obs: pd.DataFrame) -> list[Reply]:
    return [
        {"name": name, "isCategorical": not is_continuous(values)}
        for name, values in obs.items()
        if isinstance(name, str)
        and (values.dtype != object or all(isinstance(value, Hashable) for value in values))
    ]


def resolve_default_modality(data: AnnData) -> AnnData:
    """Return an AnnData itself, and the RNA modality or else the first modality of a MuData."""
    try:
        return resolve_anndata(data, "rna", [])
    except MetacellError:
        modalities = getattr(data, "mod", None)
        return next(iter(modalities.values())) if modalities else data


def _describe_inputs(adata: AnnData) -> Reply:
    layers = ["X", *filter(None, adata.layers)] + ["raw"] * (adata.raw is not None)
    if is_file_closed(adata):
        design = resolve_design(adata, {}, [])
        proposal = {str(role): design.get_column(role) for role in ROLES} | {
            "key": propose_partition_column(get_obs(adata)),
            "layer": None,
            "problem": "The backing file is closed. Open it again with anndata.read_h5ad.",
        }
    else:
        proposal = propose_inputs(adata)
    return {
        "columns": _describe_columns(get_obs(adata)),
        "layers": layers,
        "embeddings": list(adata.obsm),
        "countsLayer": proposal.pop("layer"),
        "countsError": proposal.pop("problem"),
        "proposal": {"modality": infer_object_modality(adata)} | proposal,
    }


def _find_free_keys(catalog: Catalog) -> dict[str, str]:
    def find_key(job: str, stem: str) -> str:
        locations = JOBS[job].locations
        return find_free_name(stem, lambda key: any(map(catalog.is_user_owned, locations(key))))

    return {
        job: find_key(job, str(option["default"]))
        for job, spec in get_job_specs().items()
        if job in JOBS and (option := spec["options"].get("key_added")) and option["default"]
    }


def _describe_entry(entry: Entry, modality: str | None, changes: list[Change]) -> Reply:
    provenance = entry.provenance
    return {
        "modality": modality,
        "id": entry.id,
        "job": entry.job,
        "key": entry.key,
        "options": provenance["options"],
        "fingerprint": None if "migrated_from" in entry.record else provenance["fingerprint"],
        "parentIds": provenance["parents"],
        "changedInputs": [change.label for change in changes],
        "locations": list(map(str, provenance["locations"])),
    }


class StateReader:
    """Answers one request. The results of an object share one `ChangeDetector`."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self.objects = list_objects(namespace)
        self._detectors: dict[int, ChangeDetector] = {}

    def describe_object(self, variable: str) -> Reply:
        data = self.objects[variable]
        modalities = getattr(data, "mod", {})
        adata = resolve_default_modality(data)
        catalogs = dict(zip([None, *modalities], list_catalogs(data), strict=True))
        return _describe_inputs(adata) | {
            "variable": variable,
            "rowCount": data.n_obs,
            "featureCount": adata.n_vars,
            "modalities": list(modalities),
            "sourceVariable": self._find_source_variable(adata),
            "freeKeys": _find_free_keys(Catalog(adata)),
            "results": [
                description
                for modality, catalog in catalogs.items()
                for description in self._describe_results(data, modality, catalog)
            ],
            "ancestors": [
                _describe_entry(entry, modality, [])
                for modality, catalog in catalogs.items()
                for entry in catalog.list_ancestors()
            ],
        }

    def list_changed_inputs(self, result: PageResult) -> list[str] | None:
        """Return the changed inputs of `result`, or None if a variable that it read is gone."""
        try:
            options = resolve_options(self._namespace, result["options"])
            adata = resolve_input(result["job"], self.objects[result["variable"]], options, [])
        except KeyError, MetacellError:
            return None
        detector = self._share_detector(ChangeDetector(adata, _MAX_CHECKSUM_VALUES))
        changes = detector.find_changed_inputs(result["fingerprint"], options)
        return [change.label for change in changes]

    def _describe_results(
        self, data: AnnData, modality: str | None, catalog: Catalog
    ) -> list[Reply]:
        if not (entries := catalog.list_results()):
            return []
        detector = self._share_detector(create_detector(data, catalog, _MAX_CHECKSUM_VALUES))
        return [_describe_entry(entry, modality, detector.find_changes(entry)) for entry in entries]

    def _share_detector(self, detector: ChangeDetector) -> ChangeDetector:
        return self._detectors.setdefault(id(detector.adata), detector)

    def _find_source_variable(self, adata: AnnData) -> str | None:
        source = find_source_cells(adata)
        matches = (name for name, data in self.objects.items() if source and data is source.adata)
        return next(matches, None)
