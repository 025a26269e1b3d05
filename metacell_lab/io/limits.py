"""Size and memory limits, which are checked before a job starts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import MetacellError
from ..host_limits import list_cgroup_directories

MAX_CELLS = 20_000_000
MAX_FEATURES = 10_000_000


def _read_field(file: Path, name: str) -> int:
    return int(dict(line.split()[:2] for line in file.read_text().splitlines())[name])


def _read_cgroup_limits() -> Iterator[int]:
    """Yield the bytes left under each cgroup memory limit. The page cache counts as free."""
    for directory, version in list_cgroup_directories("memory"):
        limit, used = (
            ("memory.max", "anon") if version == 2 else ("memory.limit_in_bytes", "total_rss")
        )
        with suppress(OSError, ValueError, KeyError):
            yield int((directory / limit).read_text()) - _read_field(
                directory / "memory.stat", used
            )


def get_available_memory() -> float:
    """Return the available bytes on Linux, the total on macOS, and infinity elsewhere."""
    with suppress(OSError, ValueError, KeyError):
        return min(
            [_read_field(Path("/proc/meminfo"), "MemAvailable:") * 1024, *_read_cgroup_limits()]
        )
    with suppress(AttributeError, OSError, ValueError):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return float("inf")


def require_memory(required_bytes: float, purpose: str, hint: str) -> None:
    if required_bytes > (free := get_available_memory()):
        raise MetacellError(
            f"{purpose} needs about {required_bytes / 1e9:.1f} GB of memory, and "
            f"{max(free, 0) / 1e9:.1f} GB is free. {hint}"
        )


def check_shape(cells: int, features: int) -> None:
    if cells > MAX_CELLS:
        raise MetacellError(
            f"The object has {cells:,} cells, and the limit is {MAX_CELLS:,}. "
            "Split it by study or tissue."
        )
    if features > MAX_FEATURES:
        raise MetacellError(
            f"The counts have {features:,} features, and the limit is {MAX_FEATURES:,}. "
            "Remove rare features, or use peaks instead of tiles."
        )
