"""The HTML report of stored results."""

import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from anndata import AnnData

from .errors import MetacellError
from .io.atomic_file import write_atomically
from .io.objects import resolve_anndata
from .options import get_job_specs
from .runtime.deno_host import BUNDLES
from .runtime.display import request_rendering
from .store.catalog import list_catalogs
from .store.changes import create_detector
from .store.entries import Entry

DEFAULT_TITLE = "Metacell Lab report"
_LIBRARIES = ("anndata", "numpy", "pandas", "scipy")


def _describe_results(objects: Sequence[AnnData]) -> list[dict[str, object]]:
    """Return the `ReportedResult` of each stored result and ancestor, parents first."""
    entries: dict[str, Entry] = {}
    changed_inputs: dict[str, list[str]] = {}
    methods_ids: set[str] = set()
    for data in objects:
        data = data if hasattr(data, "mod") else resolve_anndata(data, "rna", [])
        for catalog in list_catalogs(data):
            detector, results = create_detector(data, catalog), catalog.list_results()
            for entry in results:
                changes = detector.find_changes(entry)
                changed_inputs[entry.id] = [c.label for c in changes if c.kind != "unavailable"]
            result_ids = [entry.id for entry in results]
            valid_ids = [result_id for result_id in result_ids if not changed_inputs[result_id]]
            entries |= {entry.id: entry for entry in catalog.list_lineage(result_ids)}
            methods_ids.update(entry.id for entry in catalog.list_lineage(valid_ids))
    specs = get_job_specs()
    if unknown := [entry.job for entry in entries.values() if entry.job not in specs]:
        raise MetacellError(f"A result is of the unknown job {unknown[0]!r}. Upgrade Metacell Lab.")
    return [
        {
            "job": entry.job,
            "key": entry.key,
            "label": specs[entry.job]["label"],
            "schema": specs[entry.job]["schema"],
            "options": entry.provenance["options"],
            "output": entry.decode_output(),
            "changedInputs": changed_inputs.get(entry.id, []),
            "isAncestor": entry.id not in changed_inputs,
            "isInMethods": entry.id in methods_ids,
        }
        for entry in entries.values()
    ]


def create_report_html(objects: Sequence[AnnData], title: str = DEFAULT_TITLE) -> str:
    """Return the HTML report of the results that `objects` store."""
    if not (results := _describe_results(objects)):
        raise MetacellError("No result is stored in uns. Run a job such as ml.detect first.")
    libraries = {name: version(name) for name in _LIBRARIES}
    request = {
        "title": title,
        "results": results,
        "version": (BUNDLES / "version.txt").read_text(encoding="ascii"),
        "libraryVersions": {"Python": platform.python_version()} | libraries,
    }
    html: str = request_rendering("report", request)
    return html


def report(
    adata: AnnData | Sequence[AnnData], path: str | os.PathLike[str], *, title: str = DEFAULT_TITLE
) -> Path:
    """Write the stored results, with figures, tables, methods and versions, as one HTML file.

    The file loads nothing and runs no script. A stale result is marked as such.

    Parameters
    ----------
    adata
        An AnnData or MuData that jobs ran on, or a list of them, such as the cells and their
        aggregated metacells. The results that a stored result depends on are included.
    path
        Ends in ``.html``. An existing file is replaced.
    title
        The heading of the report.

    Returns
    -------
    The path of the file.
    """
    file = Path(path).expanduser()
    if file.suffix.lower() not in (".html", ".htm"):
        raise MetacellError(f"path={file.name!r} must end in .html.")
    objects = list(adata) if isinstance(adata, Sequence) and not isinstance(adata, str) else [adata]
    content = create_report_html(objects, str(title)).encode()
    write_atomically(file, lambda temporary_file: temporary_file.write_bytes(content))
    return file
