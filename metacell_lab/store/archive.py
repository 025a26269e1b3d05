"""Rebuilds stored results."""

from typing import Any

from anndata import AnnData

from ..errors import MetacellError, format_suggestion
from ..io.objects import resolve_anndata
from ..plan import JOBS
from ..recording import get_recorder, unwrap
from ..results import Result
from .catalog import Catalog, list_catalogs
from .changes import create_detector, format_changes
from .entries import Entry
from .records import UNS_KEY


def restore_result(catalog: Catalog, entry: Entry) -> Result:
    """Rebuild a result or an ancestor of `catalog`, whether or not it is stale."""
    if entry.job not in JOBS:
        raise MetacellError(
            f"The stored result is of the unknown job {entry.job!r}. Upgrade Metacell Lab."
        )
    result_type = JOBS[entry.job].result
    # A job that returns a new object has no result class.
    create = result_type if isinstance(result_type, type) else Result
    result: Result = create(entry.job, entry.provenance["options"], entry.decode_output())
    result.lineage = catalog.list_lineage([entry.id])
    return result


def find_result(adata: AnnData, job: str, key: str | None = None) -> Result | None:
    """Return the latest stored result of `job` and `key`, whether or not it is stale.

    In a plan, the result becomes an input and a parent of the job that is being planned.
    """
    catalog = Catalog(unwrap(adata))
    if (entry := catalog.find_latest(job, key)) is None:
        return None
    if recorder := get_recorder(adata):
        recorder.add_read(
            f"uns[{UNS_KEY!r}]['results'][{job!r}][{entry.key!r}]",
            {
                "scope": recorder.scope,
                "slot": "result",
                "key": f"{job}/{entry.key}",
                "digest": entry.id,
            },
        )
    return restore_result(catalog, entry)


def _find_latest(data: AnnData, job: str | None, key: str | None) -> tuple[Catalog, Entry]:
    catalogs = list_catalogs(data if hasattr(data, "mod") else resolve_anndata(data, "rna", []))
    for catalog in catalogs:
        if entry := catalog.find_latest(job, key):
            return catalog, entry
    entries = [entry for catalog in catalogs for entry in catalog.list_results()]
    if not entries:
        raise MetacellError(f"uns[{UNS_KEY!r}] holds no result. Run a job such as ml.detect first.")
    calls = [f"ml.load(adata, {entry.job!r}, {entry.key!r})" for entry in entries]
    hint = format_suggestion(key or "", [entry.key for entry in entries])
    raise MetacellError(
        f"No result is stored for job={job!r} and key={key!r}.{hint} There are: {', '.join(calls)}."
    )


def load(
    adata: AnnData, job: str | None = None, key: str | None = None, *, allow_stale: bool = False
) -> Any:
    """Rebuild a stored result, with its tables and figures. Nothing is computed or written.

    Parameters
    ----------
    adata
        The object that the job wrote to, also after it was saved and read again.
    job
        The name of the function that made the result, such as "detect". By default, any.
    key
        The call's `key_added`, which for `detect` defaults to its `key`. By default, any.
    allow_stale
        Return the result, with a note, even if its inputs or outputs changed since the job ran.
        By default, that raises a `MetacellError` that names them.

    Returns
    -------
    The latest matching result, of the class that the call returned.
    """
    catalog, entry = _find_latest(adata, job, key)
    result = restore_result(catalog, entry)
    changes = create_detector(adata, catalog).find_changes(entry)
    if modified := [change for change in changes if change.kind != "unavailable"]:
        problem = f"{format_changes(modified)} changed since {entry.job} ran"
        if not allow_stale:
            raise MetacellError(
                f"The stored {entry.job} result {entry.key!r} is stale: {problem}. Run "
                f"ml.{entry.job} again, or pass allow_stale=True to load it as it was."
            )
        result.notes.append(f"This result is stale: {problem}.")
    elif changes:
        result.notes.append(
            f"The object no longer holds {format_changes(changes)} as when {entry.job} ran."
        )
    return result
