"""Runs a planned job in the Deno engine."""

import sys
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from ..errors import MetacellError
from ..plan import Options, Output, Plan
from ..preferences import settings
from .deno_host import DenoHost, Message
from .memory import select_worker_count
from .progress import ProgressCallback

if TYPE_CHECKING:
    from distributed import Client

_V8_FLAGS = (
    # Batches of counts trigger frequent collections, which cost half as much without increments.
    "--no-incremental-marking",
    # The heaps are small, and the workers occupy the other cores.
    "--single-threaded-gc",
    # Every WebAssembly kernel is hot, so baseline compilation only adds time.
    "--no-liftoff",
)


def create_host() -> DenoHost:
    return DenoHost("engine-host.js", f"--v8-flags={','.join(_V8_FLAGS)}")


host = create_host()


def prepare_engine() -> None:
    """Start the engine and its workers, concurrently with the planning of a job."""
    host.send({"type": "prepare", "workers": settings.workers})


def create_job_request(job: str, options: Options, plan: Plan, workers: int) -> Message:
    """Return the engine's `JobRequest`. `options` are the recorded JSON values."""
    return {
        "job": job,
        "input": options | plan.input,
        "counts": plan.counts.get_shape() if plan.counts else None,
        "matrices": {name: counts.get_shape() for name, counts in plan.matrices.items()},
        "workers": workers,
    }


def validate_client(client: object) -> None:
    # Dask is optional and slow to import, and a caller that has a client has imported it.
    distributed = sys.modules.get("distributed")
    if not (distributed and isinstance(client, distributed.Client)):
        raise MetacellError(
            f"client must be a Dask Client, not {type(client).__name__}. Create one with "
            'dask.distributed.Client(cluster), after: pip install "dask[distributed]".'
        )
    if client.asynchronous or client.status != "running":
        state = "asynchronous" if client.asynchronous else client.status
        raise MetacellError(f"The Dask client is {state}. Create a new one with Client(cluster).")


def execute_job(
    job: str,
    options: Options,
    plan: Plan,
    report: ProgressCallback,
    own_host: DenoHost | None = None,
    client: Client | None = None,
) -> Output:
    worker_count = select_worker_count(plan, settings.workers if client is None else 1)
    request = create_job_request(job, options, plan, worker_count)
    runner = own_host or host
    if client is not None:
        return _execute_on_cluster(runner, request, plan, report, client)

    def handle_message(message: Message) -> object:
        if message["type"] == "read":
            return plan.get_matrices()[message["matrix"]].read_rows(message["cells"])
        return report(message) if message["type"] == "progress" else None

    return _request_output(runner, request, handle_message)


def _execute_on_cluster(
    runner: DenoHost, request: Message, plan: Plan, report: ProgressCallback, client: Client
) -> Output:
    from ..cluster.dispatch import Dispatcher

    with closing(Dispatcher(client, plan.get_matrices(), runner, report)) as dispatcher:
        request |= {"workers": dispatcher.max_pending_tasks, "onCluster": True}
        try:
            return _request_output(runner, request, dispatcher.handle_message)
        except MetacellError:
            runner.stop()  # It would wait for ever for the cancelled tasks.
            raise


def _request_output(
    runner: DenoHost, request: Message, handle: Callable[[Message], object]
) -> Output:
    blocks: list[Message] = []

    def collect_blocks(message: Message) -> object:
        if message["type"] != "block":
            return handle(message)
        blocks.append(message["block"])
        return None

    output = runner.request({"type": "run", "request": request}, collect_blocks)
    return output | {"blocks": blocks} if blocks else output
