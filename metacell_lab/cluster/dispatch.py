"""Submits the engine's tasks to a Dask cluster, and returns each outcome as it completes."""

import threading
import uuid
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from queue import SimpleQueue

from distributed import Client, Future, KilledWorker

from ..errors import MetacellError
from ..io.reader import Counts
from ..runtime.deno_host import DenoHost, Message
from ..runtime.deno_process import DenoProcess
from . import worker
from .locator import serialize_locator
from .monitor import WorkerMonitor

# Enough tasks for the first workers of a cluster that is still starting.
_MIN_IN_FLIGHT = 8
# A locator up to this size is sent with each task, so that tasks have no affinity to one worker.
_MAX_INLINE_BYTES = 2**20
_RETRIES = 2
_CLOSE_TIMEOUT_SECONDS = 2


def _create_entry_point(build: str) -> Callable[..., object]:
    """Return a closure, which is pickled by value and so runs on a worker without the package."""

    def call(function: str, *arguments: object) -> object:
        from importlib import import_module

        hint = f"Install metacell-lab {build} wherever the workers run, and restart them."
        try:
            module = import_module("metacell_lab.cluster.worker")
        except ImportError as error:
            return f"It cannot import the package ({error}). {hint}"
        if module.get_build_id() != build:
            return f"It has metacell-lab {module.get_build_id()}. {hint}"
        return getattr(module, function)(*arguments)

    return call


def _translate_error(error: BaseException) -> BaseException:
    if isinstance(error, KilledWorker):
        return MetacellError(
            "Several Dask workers died on one task, and nothing was changed. Give each thread "
            "more memory, or make the groups smaller with groupby=."
        )
    if isinstance(error, CancelledError):
        return MetacellError(
            "The Dask cluster dropped the job's tasks, as it does when it restarts or closes. "
            "Nothing was changed. Run the job again."
        )
    return error


class Dispatcher:
    """Forwards the tasks of one job from the coordinating engine `host` to the cluster."""

    def __init__(
        self,
        client: Client,
        matrices: dict[str | None, Counts],
        host: DenoHost,
        report: Callable[[Message], object],
    ) -> None:
        self._client, self._matrices, self._host, self._report = client, matrices, host, report
        self._monitor = WorkerMonitor(client)
        self._id = uuid.uuid4().hex
        self._call = _create_entry_point(worker.get_build_id())
        self._pending: dict[int, Future[object]] = {}
        self._failures: SimpleQueue[tuple[BaseException, Callable[[], object] | None]] = (
            SimpleQueue()
        )
        self._locators: dict[str | None, bytes | Future[object] | None] = {}
        for index, (name, counts) in enumerate(matrices.items()):
            locator = self._locators[name] = serialize_locator(counts)
            if locator and len(locator) > _MAX_INLINE_BYTES:
                # As a task result, it reaches each worker once and survives the loss of any.
                future = self._submit(f"locator-{index}", bytes, locator)
                self._locators[name] = self._pending[-index] = future

    @property
    def max_pending_tasks(self) -> int:
        """One running task and one queued task for each worker thread."""
        return max(2 * self._monitor.thread_count, _MIN_IN_FLIGHT)

    def handle_message(self, message: Message) -> None:
        """Handle an engine message. The engine sends at least four per second."""
        self._raise_failure()
        if message["type"] == "task":
            self._submit_task(message)
        elif not self._monitor.check_workers():
            self._report({"stage": "Waiting for Dask workers", "fraction": 0})
        elif message["type"] == "progress":
            self._report(message)

    def _submit_task(self, message: Message) -> None:
        number, cells = message["number"], message.get("cells")
        matrix = message.get("matrix")
        read_rows = None if cells is None else partial(self._matrices[matrix].read_rows, cells)
        source = read_rows and (self._locators[matrix] or read_rows())
        arguments = "run_task", self._id, message["task"], cells, source
        future = self._pending[number] = self._submit(
            f"{message['name']}-{number}", self._call, *arguments
        )
        future.add_done_callback(
            partial(self._deliver_outcome, self._host.start(), number, read_rows)
        )

    def _raise_failure(self) -> None:
        """Raise, on the caller's thread, the first error that occurred on the cluster."""
        if not self._failures.empty():
            error, read_rows = self._failures.get()
            if read_rows:
                # For an invalid value, this raises with its cell and gene name, which workers lack.
                read_rows()
            raise _translate_error(error)
        if self._client.status != "running":
            raise _translate_error(CancelledError())

    def close(self) -> None:
        """Cancel the pending tasks and stop the job's engines, with a timeout for lost workers."""
        cleanup = threading.Thread(target=self._cancel_tasks, daemon=True)
        cleanup.start()
        cleanup.join(_CLOSE_TIMEOUT_SECONDS)

    def _submit(
        self, label: str, function: Callable[..., object], *arguments: object
    ) -> Future[object]:
        with warnings.catch_warnings():
            # The warning advises `scatter`, but scattered data is lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            key = f"{label}-{self._id}"
            return self._client.submit(function, *arguments, key=key, retries=_RETRIES)

    def _deliver_outcome(
        self,
        engine: DenoProcess,
        number: int,
        read_rows: Callable[[], object] | None,
        future: Future[object],
    ) -> None:
        """Dask runs all callbacks on one thread, so replies never interleave."""
        try:
            outcome = future.result()
            if isinstance(outcome, str):
                problem = MetacellError(f"A Dask worker cannot run the task. {outcome}")
                self._failures.put((problem, read_rows))
            else:
                engine.send({"type": "reply", "id": number, "value": outcome})
        except BaseException as error:
            self._failures.put((error, None))
        finally:
            self._pending.pop(number, None)

    def _cancel_tasks(self) -> None:
        # If the cluster has shut down, its tasks and engines have ended too.
        with suppress(Exception):
            self._client.cancel(list(self._pending.values()))
            self._client.run(self._call, "end_job", self._id, on_error="ignore")
