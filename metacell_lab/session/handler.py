"""Implements the `KernelMethods` of src/session/protocol.ts, which documents each method."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError
from ..html_report import create_report_html
from ..io.counts import find_counts
from ..io.genes import get_gene_names
from ..io.labels import read_factor, read_groups
from ..io.objects import get_var
from ..io.source_cells import find_source_cells
from ..options import get_job_specs
from ..plan import JOBS, Options, Output
from ..runtime.engine import create_job_request
from ..runtime.run import Run, resolve_input, select_json_fields
from ..store.catalog import list_catalogs
from ..store.changes import ChangeDetector, format_changes
from ..store.commit import can_write, find_conflicts
from ..store.fingerprint import Fingerprint
from .channel import current_call
from .kernel_engine import KernelEngine
from .state import PageResult, Reply, StateReader, resolve_default_modality
from .variables import (
    Namespace,
    find_free_name,
    get_object,
    list_objects,
    resolve_options,
    validate_variable_name,
)


class _RetainedOutput(NamedTuple):
    """A job's last output in the kernel, including the blocks that the page never gets."""

    fingerprint: Fingerprint
    output: Output


def _has_unchanged_counts(run: Run) -> bool:
    fingerprint = {
        label: read for label, read in run.inputs.fingerprint.items() if "matrix" in read
    }
    return not ChangeDetector(run.adata).find_changed_inputs(fingerprint)


class RpcHandler:
    """Holds a reference to the user's object only during a job, so that `del` frees its memory."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self._page_run: Run | None = None
        self._engine = KernelEngine()
        self._retained: dict[str, _RetainedOutput] = {}

    def get_methods(self) -> dict[str, Callable[..., object]]:
        methods: list[Callable[..., object]] = [
            *(self.get_state, self.load_output, self.get_group_sizes, self.get_labels),
            *(self.get_gene_names, self.get_free_name),
            *(self.submit, self.read_counts, self.release, self.commit, self.create_report),
        ]
        return {method.__name__: method for method in methods} | {
            "start_engine": self._engine.start
        }

    def close(self) -> None:
        self._engine.stop()

    def get_state(self, variables: list[str], results: list[PageResult]) -> Reply:
        reader = StateReader(self._namespace)
        requested = [name for name in dict.fromkeys(variables) if name in reader.objects]
        return {
            "variables": list(reader.objects),
            "objects": list(map(reader.describe_object, requested)),
            "changedInputs": list(map(reader.list_changed_inputs, results)),
        }

    def load_output(self, variable: str, id: str) -> Output:
        for catalog in list_catalogs(get_object(self._namespace, variable)):
            if entry := catalog.find_entry(id):
                return entry.decode_output()
        raise MetacellError(f"{variable} no longer stores this result. Run its job again.")

    def create_report(self, variable: str) -> str:
        """Report on `variable` and on the metacell objects that were aggregated from it."""
        data = get_object(self._namespace, variable)
        aggregates = [
            other
            for other in list_objects(self._namespace).values()
            if isinstance(other, AnnData)
            and (source := find_source_cells(other))
            and source.adata is data
        ]
        return create_report_html([data, *aggregates])

    def get_group_sizes(self, variable: str, groupby: list[str]) -> NDArray[np.int32]:
        groups = read_groups(self._get_adata(variable), groupby)
        return np.sort(np.bincount(groups["codes"]))[::-1].astype(np.int32)

    def get_labels(self, variable: str, columns: list[str]) -> list[Reply]:
        adata = self._get_adata(variable)
        return [{"column": name, "labels": read_factor(adata, name, name)} for name in columns]

    def get_gene_names(self, variable: str, layer: str | None) -> list[str]:
        adata = self._get_adata(variable)
        try:
            return get_gene_names(find_counts(adata, layer).var)
        except MetacellError:  # Some jobs accept values that are not counts.
            return get_gene_names(get_var(adata))

    def get_free_name(self, stem: str) -> str:
        return find_free_name(stem, self._namespace.__contains__)

    def submit(
        self, job: str, variable: str, options: Options, workers: int, max_non_zeros: float
    ) -> Reply:
        run = self._plan_job(job, variable, options)
        submission: Reply = {
            "key": run.key,
            "options": run.options,
            "fingerprint": run.inputs.fingerprint,
            "parentIds": run.inputs.list_parent_ids(),
            "inputNotes": run.notes,
            "extraOutput": select_json_fields(run.get_extra_output()),
        }
        matrices = run.plan.get_matrices().values()
        if sum(counts.source.count_non_zeros() for counts in matrices) < max_non_zeros:
            self._page_run = run
            request = create_job_request(job, run.options, run.plan, workers)
            return submission | {"request": request, "output": None}
        output = self._engine.execute(run, current_call.get(), partial(_has_unchanged_counts, run))
        self._retained[job] = _RetainedOutput(run.inputs.fingerprint, output)
        if "blocks" in output:
            output = output | {"blocks": []}
        return submission | {"request": None, "output": output}

    def read_counts(self, cells: NDArray[np.int32], matrix: str | None) -> object:
        if self._page_run is None:
            raise MetacellError("The job was cancelled.")
        return self._page_run.plan.get_matrices()[matrix].read_rows(cells)

    def release(self) -> bool:
        run, self._page_run = self._page_run, None
        return run is None or _has_unchanged_counts(run)

    def commit(
        self,
        job: str,
        variable: str,
        options: Options,
        output: Output | None,
        fingerprint: Fingerprint,
        assign: str | None,
        overwrite: list[str],
    ) -> Reply:
        self._reject_changed_inputs(job, variable, options, fingerprint)
        run = self._plan_job(job, variable, options)
        run.inputs.restrict_to(fingerprint)
        if output is None or output.get("blocks") == []:
            output = self._get_retained_output(job, fingerprint, output)
        if assign is not None:
            validate_variable_name(assign)
            conflicts = [assign] if assign in self._namespace else []
        elif can_write(run.adata):
            writes = run.plan.writes(output | run.get_extra_output())
            locations = find_conflicts(run.adata, (location for location, _ in writes.items()))
            conflicts = [f"{variable}.{location}" for location in locations]
        else:
            raise MetacellError(
                f"{variable} is a view of a file, which cannot be written to. "
                f"Run the job on a copy: part = {variable}.to_memory()."
            )
        if not set(conflicts) <= set(overwrite):
            return {"conflicts": conflicts, "id": None}
        self._retained.pop(job, None)
        value, entry = run.finish(output)
        if assign is not None:
            self._namespace[assign] = value
        return {"conflicts": [], "id": entry.id if entry else None}

    def _get_adata(self, variable: str) -> AnnData:
        return resolve_default_modality(get_object(self._namespace, variable))

    def _plan_job(self, job: str, variable: str, options: Options) -> Run:
        """Plan without a conflict check. A job that Python stores only on request is stored."""
        data = get_object(self._namespace, variable)
        options = resolve_options(self._namespace, options)
        key_spec = get_job_specs()[job]["options"].get("key_added")
        has_key = options.get("key_added") is not None or JOBS[job].default_key is not None
        if key_spec and key_spec["default"] is None and not has_key:
            options["key_added"] = job
        return Run(job, data, options, overwrite=True)

    def _reject_changed_inputs(
        self, job: str, variable: str, options: Options, fingerprint: Fingerprint
    ) -> None:
        options = resolve_options(self._namespace, options)
        adata = resolve_input(job, get_object(self._namespace, variable), options, [])
        if changes := ChangeDetector(adata).find_changed_inputs(fingerprint, options):
            raise MetacellError(
                f"{format_changes(changes)} of {variable} changed since the job ran, so nothing "
                "was written. Run it again."
            )

    def _get_retained_output(
        self, job: str, fingerprint: Fingerprint, page_output: Output | None
    ) -> Output:
        retained = self._retained.get(job)
        if not (
            retained
            and retained.fingerprint == fingerprint
            and (page_output is None or retained.output["summary"] in page_output["summary"])
        ):
            raise MetacellError("The kernel no longer holds this job's output. Run the job again.")
        return retained.output
