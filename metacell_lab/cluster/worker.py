"""The Dask worker's side: reads a task's rows, and runs the task in a local engine."""

import pickle
import threading
import time
from functools import cache

import numpy as np
from distributed import Status, Worker, get_worker

from ..errors import MetacellError
from ..io.hashing import compute_digest
from ..io.reader import Counts, CountsBlock
from ..runtime.deno_host import BUNDLES, DenoHost

_PROGRAM = "task-host.js"
_POLL_INTERVAL_SECONDS = 0.5
_IDLE_TIMEOUT_SECONDS = 300


@cache
def get_build_id() -> str:
    """Return the version and bundle digest. Engines with equal ids give equal results."""
    version = (BUNDLES / "version.txt").read_text(encoding="ascii")
    return f"{version} (build {compute_digest([(BUNDLES / _PROGRAM).read_bytes()])[:7]})"


class _WorkerJob:
    """A worker's state for one job: the open matrices, and one engine for each thread."""

    def __init__(self) -> None:
        self._last_used = time.monotonic()
        self._has_ended = False
        self._matrices: dict[bytes, Counts] = {}
        self._read_lock = threading.Lock()
        self._hosts: dict[int, DenoHost] = {}

    @property
    def is_expired(self) -> bool:
        is_idle = time.monotonic() - self._last_used > _IDLE_TIMEOUT_SECONDS
        return is_idle and not self._read_lock.locked()

    def read(self, locator: bytes, cells: np.ndarray) -> CountsBlock:
        with self._read_lock:
            if locator not in self._matrices:
                self._matrices[locator] = pickle.loads(locator).open()
            return self._matrices[locator].read_rows(cells)

    def run(self, task: np.ndarray, counts: CountsBlock | None) -> np.ndarray:
        self._record_activity()
        host = self._hosts.setdefault(threading.get_ident(), DenoHost(_PROGRAM))
        return host.request(
            {"task": task, "counts": counts}, lambda heartbeat: self._record_activity()
        )

    def _record_activity(self) -> None:
        self._last_used = time.monotonic()
        if self._has_ended:
            raise MetacellError(
                "A Dask worker cancelled the job. Nothing was changed: run it again."
            )

    def close(self) -> None:
        self._has_ended = True
        self._matrices = {}
        for host in list(self._hosts.values()):
            host.stop()


_jobs: dict[str, _WorkerJob] = {}
_jobs_lock = threading.Lock()


def _monitor_job(job_id: str, worker: Worker | None) -> None:
    """End the job after its idle timeout, or when `worker` closes."""
    job = _jobs[job_id]
    while not job.is_expired:
        if worker and worker.status in (Status.closing, Status.closed):
            break
        time.sleep(_POLL_INTERVAL_SECONDS)
    del _jobs[job_id]
    job.close()


def _get_or_create_job(job_id: str, worker: Worker | None = None) -> _WorkerJob:
    with _jobs_lock:
        if (job := _jobs.get(job_id)) is None:
            job = _jobs[job_id] = _WorkerJob()
            threading.Thread(target=_monitor_job, args=(job_id, worker), daemon=True).start()
        return job


def run_task(
    job_id: str, task: np.ndarray, cells: np.ndarray, source: bytes | CountsBlock | None
) -> np.ndarray | str:
    """Return the task's serialized outcome, or an error message if the store is unreadable.

    `source` is a pickled `MatrixLocator`, or the rows themselves. If the engine crashes, this
    raises and Dask retries the task.
    """
    job = _get_or_create_job(job_id, get_worker())
    try:
        counts = job.read(source, cells) if isinstance(source, bytes) else source
    except MetacellError as error:
        return str(error)
    return job.run(task, counts)


def end_job(job_id: str) -> None:
    """Stop a job's engines. Its state remains until the idle timeout, to reject late tasks."""
    _get_or_create_job(job_id).close()
