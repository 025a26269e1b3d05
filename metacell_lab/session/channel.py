"""Requests and replies over a comm, as chunked wire frames.

src/session/channel.ts specifies the messages.
"""

import threading
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

from comm.base_comm import BaseComm

from ..errors import MetacellError
from ..runtime import wire

# A larger message blocks the page noticeably.
CHUNK_BYTES = 2 * 2**20
# The execute request that resumes a queued request can precede its last chunk, which travels
# through another shell.
_CHUNK_TIMEOUT_SECONDS = 30


class Call:
    """The progress reporting and cancellation of one request."""

    def __init__(self, send: Callable[[object], None]) -> None:
        self._send = send
        self._is_cancelled = False
        self.on_cancel: Callable[[], object] = lambda: None
        self.reply: bytes | None = None
        """The final frame of a background request, which is retained until it is acknowledged."""

    def raise_if_cancelled(self) -> None:
        if self._is_cancelled:
            raise MetacellError("The job was cancelled.")

    def report_progress(self, progress: object) -> None:
        self.raise_if_cancelled()
        self._send({"progress": progress})

    def cancel(self) -> None:
        self._is_cancelled = True
        # Acknowledging a reply must not stop the engine, which may be running the next job.
        if self.reply is None:
            self.on_cancel()


current_call: ContextVar[Call] = ContextVar("current_call")
"""The request that the current thread is handling."""


def _attach_handler(peer: BaseComm, handler: Callable[[dict[str, Any]], None]) -> None:
    """Route the messages of `peer` to `handler`. This is the only use of ipykernel's internals."""
    # `on_msg` would fire IPython's post_execute hooks from a subshell, and one of those displays
    # and closes the Matplotlib figures that a running cell is still drawing.
    vars(peer)["handle_msg"] = handler
    # ipykernel 7 would route each message to the shell that replied last, which after a commit is
    # the shell that runs the cells.
    vars(peer)["_reply_subshell_for"] = None


class Channel:
    def __init__(self, peer: BaseComm, methods: Mapping[str, Callable[..., object]]) -> None:
        self._peer, self._methods = peer, methods
        self._partial_frames: dict[int, bytearray] = {}
        # None marks a queued request that was cancelled.
        self._queued_frames: dict[int, bytearray | None] = {}
        self._queue_changed = threading.Condition()
        self._background_calls: dict[int, Call] = {}
        # The chunks of a reply must not interleave with those of its retransmission.
        self._send_lock = threading.Lock()
        _attach_handler(peer, self._receive_message)

    def resume(self, request_id: int) -> None:
        with self._queue_changed:
            self._queue_changed.wait_for(
                lambda: request_id in self._queued_frames, _CHUNK_TIMEOUT_SECONDS
            )
        if (frame := self._queued_frames.pop(request_id, None)) is not None:
            self._handle_request(request_id, frame, self._create_call(request_id))

    def close(self) -> None:
        for request_id in [*self._background_calls]:
            self._cancel_request(request_id)

    def _receive_message(self, message: dict[str, Any]) -> None:
        data = message["content"]["data"]
        request_id = data["id"]
        if data.get("cancel"):
            self._cancel_request(request_id)
        elif data.get("poll"):
            if (call := self._background_calls.get(request_id)) and call.reply:
                self._send_frame(request_id, call.reply)
        else:
            self._partial_frames.setdefault(request_id, bytearray()).extend(message["buffers"][0])
            if data["last"]:
                self._dispatch_request(request_id, data["mode"])

    def _dispatch_request(self, request_id: int, mode: str) -> None:
        frame = self._partial_frames.pop(request_id)
        if mode == "queued":
            with self._queue_changed:
                self._queued_frames[request_id] = frame
                self._queue_changed.notify_all()
            return
        call = self._create_call(request_id)
        if mode == "background":
            self._background_calls[request_id] = call
            arguments = request_id, frame, call
            threading.Thread(target=self._handle_request, args=arguments, daemon=True).start()
        else:
            self._handle_request(request_id, frame, call)

    def _create_call(self, request_id: int) -> Call:
        return Call(lambda reply: self._send_frame(request_id, b"".join(wire.encode(reply))))

    def _cancel_request(self, request_id: int) -> None:
        self._partial_frames.pop(request_id, None)
        if request_id in self._queued_frames:
            self._queued_frames[request_id] = None
        if call := self._background_calls.pop(request_id, None):
            call.cancel()

    def _handle_request(self, request_id: int, frame: bytearray, call: Call) -> None:
        """Send the method's value, or its exception, which the comm would otherwise swallow."""
        try:
            request = wire.decode(frame)
            with current_call.set(call):
                value = self._methods[request["method"]](**request["args"])
            call.reply = b"".join(wire.encode({"value": value}))
        except KeyboardInterrupt:
            call.reply = _encode_error(MetacellError("The kernel was interrupted. Try again."))
        except Exception as error:
            call.reply = _encode_error(error)
        self._send_frame(request_id, call.reply)

    def _send_frame(self, request_id: int, frame: bytes) -> None:
        with self._send_lock:
            for index, start in enumerate(range(0, len(frame), CHUNK_BYTES)):
                end = start + CHUNK_BYTES
                header = {"id": request_id, "index": index, "last": end >= len(frame)}
                self._peer.send(header, buffers=[frame[start:end]])


def _encode_error(error: Exception) -> bytes:
    name = "MetacellError" if isinstance(error, MetacellError) else type(error).__name__
    return b"".join(wire.encode({"error": {"name": name, "message": str(error)}}))
