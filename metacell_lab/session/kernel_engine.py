"""The Deno engine that runs the panel's large jobs."""

import threading
from collections.abc import Callable

from ..errors import MetacellError
from ..plan import Output
from ..preferences import settings
from ..runtime.engine import create_host
from ..runtime.run import Run
from .channel import Call


class KernelEngine:
    """It is separate from the engine of notebook cells, so neither blocks or cancels the other."""

    def __init__(self) -> None:
        self._host = create_host()
        # A cancelled job may still be terminating when the next one is submitted.
        self._lock = threading.Lock()

    def start(self) -> None:
        """Start the process ahead of a job. Raises `EngineStartError` if that fails."""
        if self._lock.acquire(blocking=False):
            try:
                self._host.send({"type": "prepare", "workers": settings.workers})
            finally:
                self._lock.release()

    def execute(self, run: Run, call: Call, has_unchanged_counts: Callable[[], bool]) -> Output:
        with self._lock:
            call.on_cancel = self._host.stop
            call.raise_if_cancelled()
            output = run.execute(call.report_progress, self._host)
            if not has_unchanged_counts():
                # The engine's cache now holds a mixture of old and new rows.
                self._host.stop()
                raise MetacellError(
                    "A notebook cell modified the counts during the job. Run the job again."
                )
            call.raise_if_cancelled()
            return output

    def stop(self) -> None:
        self._host.stop()
