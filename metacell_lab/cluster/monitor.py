"""Detects that a Dask cluster has no workers, which Dask itself does not report."""

import logging
import time

from distributed import Client

from ..errors import MetacellError

POLL_INTERVAL_SECONDS = 1.0
# Long enough for a nanny or an adaptive cluster to replace the workers.
RECOVERY_TIMEOUT_SECONDS = 120.0

_logger = logging.getLogger(__name__)


class WorkerMonitor:
    """The wait for a first worker has no timeout, because a scheduler may have queued it."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.thread_count = -1
        self._last_poll_time = 0.0
        self._loss_time: float | None = None
        self._poll_workers()

    def check_workers(self) -> bool:
        """Return whether there is a worker. Raises if lost workers were not replaced in time."""
        if time.monotonic() - self._last_poll_time >= POLL_INTERVAL_SECONDS:
            self._poll_workers()
        if self._loss_time and time.monotonic() - self._loss_time > RECOVERY_TIMEOUT_SECONDS:
            raise MetacellError(
                "The Dask cluster lost all its workers, and none started within "
                f"{RECOVERY_TIMEOUT_SECONDS:g} s. Nothing was changed. Scale the cluster up, and "
                "run the job again."
            )
        return self.thread_count > 0

    def _poll_workers(self) -> None:
        previous_count = self.thread_count
        self.thread_count = sum(self._client.nthreads().values())
        self._last_poll_time = time.monotonic()
        if self.thread_count:
            self._loss_time = None
        elif previous_count:
            self._loss_time = self._last_poll_time if previous_count > 0 else None
            _logger.warning("The Dask cluster has no workers. Waiting for one to start.")
