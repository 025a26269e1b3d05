"""Manages the lifetime of a Deno program that serves this Python process."""

import os
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import MetacellError
from ..preferences import settings
from .deno_process import DenoProcess
from .deno_process import Message as Message

BUNDLES = Path(__file__).parents[1] / "bundles"

type MessageHandler = Callable[[Message], object]


class DenoHost:
    """Starts `program` on first use, restarts it after a crash, and stops it when it is idle."""

    def __init__(self, program: str, *flags: str) -> None:
        self._program = BUNDLES / program
        self._flags = flags
        self._process: DenoProcess | None = None
        self._lock = threading.RLock()
        self._idle_timer: threading.Timer | None = None
        _hosts.add(self)

    def start(self) -> DenoProcess:
        """Return the running process. An early call overlaps its startup with Python's work."""
        with self._lock:
            if self._process is None or self._process.child.poll() is not None:
                self._process = DenoProcess(self._program, *self._flags)
            self._restart_idle_timer()
            return self._process

    def stop(self) -> None:
        """Kill the process, from any thread. A pending request raises `MetacellError`."""
        if process := self._process:
            process.child.kill()
            with self._lock:
                process.terminate()
                if self._process is process:
                    self._process = None
                    self._restart_idle_timer()

    def send(self, message: Message) -> None:
        """Send a message that has no reply."""
        with self._lock:
            try:
                self.start().send(message)
            except BaseException:
                self.stop()
                raise

    def request(self, message: Message, handle: MessageHandler | None = None) -> Any:
        """Send a request and block until its result arrives.

        `handle` receives the program's other messages, and its value is the reply to those with an
        `id`. Any exception, including an interrupt, kills the process, so that its work stops. The
        program's own `MetacellError` does not, so that its caches survive a rejected option.
        """
        with self._lock:
            try:
                response = _exchange_messages(self.start(), message, handle)
            except BaseException:
                self.stop()
                raise
            finally:
                self._restart_idle_timer()
        if response["type"] == "error":
            raise MetacellError(response["message"])
        return response["value"]

    def _restart_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = None
        if self._process:
            seconds = min(settings.idle_seconds, threading.TIMEOUT_MAX)
            self._idle_timer = threading.Timer(seconds, self._stop_if_idle)
            self._idle_timer.daemon = True
            self._idle_timer.start()

    def _stop_if_idle(self) -> None:
        with self._lock:
            # A request that held the lock may have replaced this timer.
            if self._idle_timer is threading.current_thread():
                self.stop()

    def _detach_process(self) -> None:
        if self._process:
            self._process.detach()
        self._process = self._idle_timer = None
        self._lock = threading.RLock()


def _exchange_messages(
    process: DenoProcess, message: Message, handle: MessageHandler | None
) -> Message:
    process.send(message)
    while (message := process.receive())["type"] not in ("result", "error"):
        reply = handle(message) if handle else None
        if "id" in message:
            process.send({"type": "reply", "id": message["id"], "value": reply})
    if message["type"] == "result" or message.get("name") == "MetacellError":
        return message
    raise RuntimeError(f"The engine failed: {message.get('stack')}")


_hosts: weakref.WeakSet[DenoHost] = weakref.WeakSet()


def _detach_all_processes() -> None:
    for host in _hosts:
        host._detach_process()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_detach_all_processes)
