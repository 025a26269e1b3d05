"""Upgrades records of format version 1, which have no ids and no provenance, to version 2."""

import json

from ..io.hashing import compute_digest
from ..location import Location
from ..options import get_job_specs, list_named_columns
from ..plan import JOBS, Options
from ..runtime import wire
from .entries import Provenance, decode_frame
from .fingerprint import Fingerprint, Read
from .records import FORMAT_VERSION, Records, encode_key


def _read_options(record: Records) -> Options:
    try:
        return dict(decode_frame(record)["options"])
    except wire.WireError, KeyError, TypeError, ValueError:
        return {}  # `Entry.decode_output` reports the damage.


def _list_inputs(job: str, options: Options, writes: dict[str, list[Location]]) -> list[Location]:
    """Infer the inputs: the columns that `options` name, and the required jobs' other writes."""
    inputs = [Location("obs", name) for name in list_named_columns(job, options)]
    # An option that is named after a required job supplies its result from another object.
    for name in get_job_specs()[job].get("requires", ()):
        if name not in options:
            inputs += [location for location in writes.get(name, ()) if location.slot != "obs"]
    return inputs


def migrate_records(records: Records) -> None:
    """Add ids and provenance in place.

    Version 1 recorded the cell names and the order of results. A result is therefore stale if the
    cells changed, or if an input that another result wrote was replaced or edited.
    """
    results = sorted(
        (
            (job, record)
            for job, records_by_key in records.get("results", {}).items()
            for record in records_by_key.values()
            if job in JOBS
        ),
        key=lambda item: item[1]["order"],
    )
    writers: dict[Location, Records] = {}
    writes: dict[str, list[Location]] = {}
    for job, record in results:
        record["id"] = compute_digest([job.encode(), record["frame"]])
        writes[job] = list(JOBS[job].locations(str(record["name"])))
        writers |= dict.fromkeys(writes[job], record)
    for (slot, key), record in writers.items():
        if written := records.get("written", {}).get(slot, {}).get(encode_key(key)):
            written |= {"name": key, "result": record["id"]}
            if "metacells" in written:
                written["labels"] = key.removesuffix("_verdict")
    for job, record in results:
        options, cells = _read_options(record), str(record.pop("cells"))
        fingerprint: Fingerprint = {
            "obs_names": {"scope": {}, "slot": "index", "key": "obs_names", "digest": cells}
        }
        parents = []
        for location in _list_inputs(job, options, writes):
            writer = writers.get(location, record)
            if writer["order"] < record["order"]:
                parents.append(writer["id"])
            if writer is not record:
                # No result has an empty id, so an input that a later job wrote counts as changed.
                writer_id = writer["id"] if writer["order"] < record["order"] else ""
                key = f"{location.slot}/{location.key}"
                read: Read = {"scope": {}, "slot": "writer", "key": key, "digest": writer_id}
                fingerprint[str(location)] = read
        provenance: Provenance = {
            "job": job,
            "options": options,
            "fingerprint": fingerprint,
            "parents": list(dict.fromkeys(parents)),
            "locations": list(JOBS[job].locations(str(record["name"]))),
        }
        record |= {"provenance": json.dumps(provenance), "migrated_from": 1}
    records["format_version"] = FORMAT_VERSION
