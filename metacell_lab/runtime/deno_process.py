"""One Deno process, and the exchange of wire frames over its pipes."""

import mmap
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import IO, Any, cast

from ..errors import MetacellError
from . import wire
from .deno_launch import create_exit_error, launch_deno

type Message = dict[str, Any]


_MIN_MAPPED_BYTES = 2**20


def _allocate_frame(byte_count: int) -> memoryview:
    """Map a large frame separately, because the allocator would retain its pages once freed."""
    if byte_count < _MIN_MAPPED_BYTES:
        return memoryview(bytearray(byte_count))
    return memoryview(mmap.mmap(-1, byte_count, access=mmap.ACCESS_COPY))


def _enlarge_pipe(pipe: FileIO) -> None:
    """With Linux's default of 64 kB, context switches dominate a large transfer."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)


def _terminate_process(child: subprocess.Popen[bytes], log: IO[bytes]) -> None:
    child.kill()
    child.__exit__(None, None, None)
    log.close()


class DenoProcess:
    """The program exits when its stdin closes, so it cannot outlive this Python process."""

    def __init__(self, program: Path, *flags: str) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self.child = launch_deno(program, flags, self._log)
        except MetacellError:
            self._log.close()
            raise
        self.terminate = weakref.finalize(self, _terminate_process, self.child, self._log)
        self._stdin = cast("FileIO", self.child.stdin)
        self._stdout = cast("FileIO", self.child.stdout)
        self._has_replied = False
        _enlarge_pipe(self._stdin)
        _enlarge_pipe(self._stdout)

    def detach(self) -> None:
        """Release the process in a forked child, which must neither stop it nor keep it alive."""
        self.terminate.detach()
        self._stdin.close()
        self._stdout.close()
        self.child.returncode = 0

    def send(self, message: Message) -> None:
        try:
            for part in wire.encode(message):
                while part:
                    part = part[self._stdin.write(part) :]
        except OSError:
            raise self._collect_exit_error() from None

    def receive(self) -> Message:
        prefix = bytearray(wire.PREFIX.size)
        self._read_into(memoryview(prefix))
        frame = _allocate_frame(wire.get_frame_length(prefix))
        frame[: len(prefix)] = prefix
        self._read_into(frame[len(prefix) :])
        self._has_replied = True
        return cast("Message", wire.decode(frame))

    def _read_into(self, buffer: memoryview) -> None:
        while buffer:
            byte_count = self._stdout.readinto(buffer)
            if not byte_count:
                raise self._collect_exit_error()
            buffer = buffer[byte_count:]

    def _collect_exit_error(self) -> MetacellError:
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(1)
        self.child.kill()
        self._log.seek(0)
        stderr = self._log.read().decode(errors="replace").strip()[:500]
        return create_exit_error(self.child.wait(), stderr, self._has_replied)
