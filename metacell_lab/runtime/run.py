"""The steps of every job: validate the options, plan, execute and commit."""

import inspect
import logging
import time
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, cast

import pandas as pd
from anndata import AnnData

from ..io.design import resolve_design
from ..io.objects import resolve_anndata, resolve_modality
from ..options import get_job_specs, list_named_columns, serialize_options, validate_options
from ..plan import JOBS, Options, Output, Plan
from ..recording import access_lock
from ..results import Result
from ..store.commit import can_write, commit_result, record_creation, reject_conflicts, validate_key
from ..store.entries import Entry
from ..store.inputs import JobInputs
from . import display, engine
from .deno_host import DenoHost
from .progress import ProgressCallback, show_progress_bar

if TYPE_CHECKING:
    from distributed import Client

_logger = logging.getLogger(__name__)

_VIEW_NOTE = (
    "The object was a view. It is now a copy that holds the results, and its parent is unchanged. "
    "To keep them, assign the subset to a variable first: part = adata[mask].copy()."
)
_BACKED_VIEW_NOTE = (
    "The object is a view of a file, so nothing was written to it or to its parent. "
    "To keep the results, run on part = adata[mask].to_memory()."
)


def _select_modality(job: str, data: object, options: Options) -> str | list[str] | None:
    if modality := options.get("modality"):
        return modality
    if find_default := JOBS[job].default_modality:
        return find_default(data, options)
    spec = get_job_specs()[job]["options"].get("modality")
    return cast("str | None", spec["default"]) if spec else "rna"


def resolve_input(job: str, data: object, options: Options, notes: list[str]) -> AnnData:
    """Return the object that `job` with `options` reads from its first argument `data`."""
    return resolve_anndata(data, _select_modality(job, data, options), notes)


class Run:
    """A planned job on an AnnData. The Deno engine or the panel's workers can execute it."""

    def __init__(self, job: str, data: object, provided: Options, overwrite: bool = False) -> None:
        options = validate_options(job, provided)
        # These two do not affect the result, so they are not recorded.
        self._client = options.pop("client", None)
        self._overwrite = options.pop("overwrite", False) or overwrite
        if self._client is not None:
            engine.validate_client(self._client)
        self.job, self._declaration = job, JOBS[job]
        self.notes: list[str] = []
        modality = _select_modality(job, data, options)
        self.adata = resolve_anndata(data, modality, self.notes)
        if spec := get_job_specs()[job]["options"].get("modality"):
            options["modality"] = resolve_modality(
                self.adata, modality, spec["choices"], self.notes
            )
        self.options: Options = serialize_options(options)
        self.key: str | None = options.get("key_added")
        if self.key is None and self._declaration.default_key:
            self.key = self._declaration.default_key(self.adata, options)
        locations = []
        if self.key is not None:
            options["key_added"] = self.key
            validate_key(self.key)
            locations = list(self._declaration.locations(self.key))
        reject_conflicts(self.adata, [] if self._overwrite else locations)
        self.inputs = JobInputs(self.adata, options)
        self.plan = self._declaration.plan(*self.inputs.wrap_arguments())
        with access_lock:
            self.inputs.resolve_parents(list_named_columns(job, options), locations)
        self.notes += self.plan.notes
        self._design = self.plan.design or resolve_design(self.adata, options, [])

    def get_extra_output(self) -> Output:
        """Return the fields that Python adds to the engine's output."""
        counts = {"counts": self.plan.counts.name} if self.plan.counts else {}
        return self.plan.extra_output | counts | {"design": self._design.to_dict()}

    def execute(
        self, report: ProgressCallback | None = None, host: DenoHost | None = None
    ) -> Output:
        """Run the job in a Deno engine. `report` replaces the progress bar."""
        return _execute_plan(self.job, self.options, self.plan, report, host, self._client)

    def finish(self, output: Output) -> tuple[object, Entry | None]:
        """Commit `output`. Returns the job's return value, and its entry if it was stored."""
        self.inputs.reject_changes()
        notes = self.notes + output["notes"]
        if self.key is not None and self.adata.is_view:
            notes.append(_VIEW_NOTE if can_write(self.adata) else _BACKED_VIEW_NOTE)
        output = output | self.get_extra_output() | {"notes": list(dict.fromkeys(notes))}
        if (design := self._design.describe()) not in output["summary"]:
            output["summary"] = f"{output['summary']} {design}"
        value = self._declaration.result(self.job, self.options, output)
        ancestors = self.inputs.list_ancestors()
        if not isinstance(value, Result):
            entry = self.inputs.create_source_entry(
                Result(self.job, self.options, select_json_fields(output))
            )
            record_creation(cast("AnnData", value), self.adata, entry, ancestors)
            return value, entry
        value.lineage = ancestors
        if self.key is None or not can_write(self.adata):
            return value, None
        writes = self.plan.writes(output)
        entry = self.inputs.create_entry(
            self.key, value, [location for location, _ in writes.items()]
        )
        commit_result(self.adata, entry, ancestors, writes, self._overwrite)
        value.lineage = [*ancestors, entry]
        return value, entry


def select_json_fields(output: Output) -> Output:
    """Return `output` without the Python objects that a plan passed on to its result factory."""
    return {
        name: value
        for name, value in output.items()
        if not (isinstance(value, pd.DataFrame) or callable(value))
    }


def _execute_plan(
    job: str,
    options: Options,
    plan: Plan,
    report: ProgressCallback | None = None,
    host: DenoHost | None = None,
    client: Client | None = None,
) -> Output:
    with nullcontext(report) if report else show_progress_bar() as callback:
        return engine.execute_job(job, options, plan, callback, host, client)


def _run_without_input(job: str, provided: Options) -> object:
    options = validate_options(job, provided)
    recorded = serialize_options(options)
    plan = JOBS[job].plan(AnnData(), options)
    output = _execute_plan(job, recorded, plan)
    notes = {"notes": plan.notes + output["notes"]}
    return JOBS[job].result(job, recorded, output | plan.extra_output | notes)


def run_job(job: str, arguments: Options) -> Any:
    """Run a job from the `locals()` of its public function, and return that function's value."""
    start = time.perf_counter()
    engine.prepare_engine()
    provided = dict(arguments)
    with display.preload_renderer():
        if get_job_specs()[job]["inputKind"] == "none":
            value = _run_without_input(job, provided)
        else:
            data = provided.pop(next(iter(inspect.signature(JOBS[job].function).parameters)))
            run = Run(job, data, provided)
            value, _ = run.finish(run.execute())
    _logger.info("%s finished in %.2f s", job, time.perf_counter() - start)
    return value
