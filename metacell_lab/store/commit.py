"""Writes a result to an AnnData atomically, without overwriting the user's own elements."""

import logging
from collections.abc import Iterable, MutableMapping
from contextlib import ExitStack
from typing import Any

import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..io.objects import get_obs
from ..location import Location
from ..plan import Writes
from ..recording import access_lock
from .catalog import Catalog
from .entries import Entry
from .records import UNS_KEY, encode_key, hash_groups, hash_rows, hash_values

_logger = logging.getLogger(__name__)


def validate_key(key: str) -> None:
    if not key.strip(". ") or key == "_index" or not key.isprintable() or set(key) & set("/\\"):
        raise MetacellError(
            f"{key!r} cannot name a column: h5ad and Zarr files accept no slash, control character "
            "or blank name. Pass another name as key_added."
        )


def find_conflicts(adata: AnnData, locations: Iterable[Location]) -> list[Location]:
    """Return the `locations` that hold values which no job wrote, or which the user edited."""
    with access_lock:
        return list(filter(Catalog(adata).is_user_owned, locations))


def reject_conflicts(adata: AnnData, locations: Iterable[Location]) -> None:
    if conflicts := find_conflicts(adata, locations):
        raise MetacellError(
            f"This would overwrite {' and '.join(map(str, conflicts))}, which Metacell Lab did not "
            "write or which was edited since. Choose another name with key_added=, or pass "
            "overwrite=True."
        )


def can_write(adata: AnnData) -> bool:
    """Writing to a view makes it a copy, which is impossible for a view of a backed object."""
    return not (adata.is_view and adata.isbacked)


def _record_writes(catalog: Catalog, writes: Writes, result_id: str | None) -> None:
    for location, value in writes.items():
        names = catalog.hash_axis(location)
        record: dict[str, object] = {"name": location.key, "rows": hash_rows(names, value)}
        if result_id:
            record["result"] = result_id
        if location.slot == "obs" and (grouping := writes.groupings.get(location.key)):
            record["labels"] = grouping.labels_key
            record["metacells"] = hash_groups(names, grouping.codes, int(grouping.codes.max()) + 1)
        records_by_key = catalog.records.setdefault("written", {}).setdefault(location.slot, {})
        records_by_key[encode_key(location.key)] = record


def _list_outdated_annotations(catalog: Catalog, writes: Writes) -> list[str]:
    """Return the unedited `obs` columns that annotate groups whose labels `writes` changes."""
    obs = get_obs(catalog.adata)
    replaced_keys = {
        key
        for key, labels in writes.obs.items()
        if key not in obs or (hash_values(obs[key]) != hash_values(labels)).any()
    }
    return [
        column
        for record in catalog.records.get("written", {}).get("obs", {}).values()
        if record.get("labels") in replaced_keys
        and (column := str(record["name"])) in obs
        and column not in writes.obs
        and not catalog.is_user_owned(Location("obs", column))
    ]


def _set_item(
    undo: ExitStack, mapping: MutableMapping[str, Any] | pd.DataFrame, key: str, value: Any
) -> None:
    """Register the inverse operation first, so that an interrupt at any point can be undone."""
    if key in mapping:
        undo.callback(mapping.__setitem__, key, mapping[key].copy())
    else:
        undo.callback(lambda: key in mapping and mapping.pop(key))
    mapping[key] = value


def _apply_writes(catalog: Catalog, writes: Writes, dropped_columns: list[str]) -> None:
    adata = catalog.adata
    if adata.is_view:
        adata.obs = adata.obs.copy()
    with ExitStack() as undo:
        for (slot, key), value in writes.items():
            _set_item(undo, getattr(adata, slot), key, value.copy())
        _set_item(undo, adata.uns, UNS_KEY, catalog.records)
        if dropped_columns:
            undo.callback(setattr, adata, "obs", adata.obs)
            adata.obs = get_obs(adata).drop(columns=dropped_columns)
        undo.pop_all()


def commit_result(
    adata: AnnData, entry: Entry, ancestors: list[Entry], writes: Writes, overwrite: bool
) -> None:
    """Apply `writes`, and store `entry` with its `ancestors`. Concurrent commits are serialized."""
    locations = [location for location, _ in writes.items()]
    with access_lock:
        if not overwrite:
            reject_conflicts(adata, locations)
        catalog = Catalog(adata)
        dropped_columns = _list_outdated_annotations(catalog, writes)
        for column in dropped_columns:
            del catalog.records["written"]["obs"][encode_key(column)]
        catalog.add_result(entry, ancestors)
        _record_writes(catalog, writes, entry.id)
        _apply_writes(catalog, writes, dropped_columns)
    stored = f"uns[{UNS_KEY!r}]['results'][{entry.job!r}][{encode_key(entry.key)!r}]"
    _logger.info("%s wrote %s", entry.job, ", ".join([*map(str, locations), stored]))
    for column in dropped_columns:
        _logger.info("%s deleted obs[%r], because it replaced its labels", entry.job, column)


def _inherit_ownership(catalog: Catalog, source: Catalog) -> None:
    """Keep replaceable the elements that were derived from unedited job outputs in `source`."""
    inherited = Writes()
    for slot, records_by_key in source.records.get("written", {}).items():
        for record in records_by_key.values():
            location = Location(slot, str(record.get("name")))
            if catalog.has_element(location) and source.get_producer_id(location):
                getattr(inherited, slot)[location.key] = getattr(catalog.adata, slot)[location.key]
    _record_writes(catalog, inherited, None)


def record_creation(
    created: AnnData, source: AnnData, entry: Entry, ancestors: list[Entry]
) -> None:
    """Store, in an object that a job returned and in its modalities, the result of that job."""
    source_modalities = getattr(source, "mod", {})
    for name, adata in {None: created, **getattr(created, "mod", {})}.items():
        catalog = Catalog(adata)
        catalog.add_result(entry, ancestors)
        _inherit_ownership(catalog, Catalog(source_modalities.get(name, source)))
        adata.uns[UNS_KEY] = catalog.records | {"created_by": entry.id}


def register_columns(adata: AnnData, columns: list[str]) -> None:
    """Mark `obs` columns of an object that a job created as replaceable by later jobs."""
    catalog = Catalog(adata)
    _record_writes(catalog, Writes(obs={key: get_obs(adata)[key] for key in columns}), None)
    adata.uns[UNS_KEY] = catalog.records
