"""Writes a file completely or not at all."""

import os
from collections.abc import Callable
from pathlib import Path

from ..errors import MetacellError


def write_atomically(file: Path, write: Callable[[Path], object]) -> None:
    """Call `write` with a temporary path in the directory of `file`, then rename it to `file`."""
    temporary_file = file.with_name(f".{os.getpid()}.{file.name}")
    try:
        write(temporary_file)
        temporary_file.replace(file)
    except OSError as error:
        raise MetacellError(f"Cannot write {str(file)!r}: {error.strerror or error}.") from None
    finally:
        if temporary_file.exists():
            temporary_file.unlink()
