"""The limits that a container, a scheduler or `ulimit` sets on this process."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")

# The address space that the engine reserves, measured with Deno 2 on x86-64 Linux.
_ENGINE_ADDRESS_BYTES = 23 * 2**30
_WORKER_ADDRESS_BYTES = 5.1 * 2**30
_STARTUP_ADDRESS_BYTES = 33 * 2**30


def list_cgroup_directories(controller: str) -> Iterator[tuple[Path, int]]:
    """Yield the directory and cgroup version of this process's group and of each enclosing one."""
    with suppress(OSError):
        for line in CGROUP_MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and controller not in controllers.split(","):
                continue
            for group in (Path(path), *Path(path).parents):
                yield CGROUP_ROOT / controllers / group.relative_to("/"), 1 if controllers else 2


def _read_cpu_quotas() -> Iterator[int]:
    """Yield each cgroup CPU quota, rounded up to whole cores."""
    for directory, version in list_cgroup_directories("cpu"):
        names = ["cpu.max"] if version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        # An unlimited quota is "max" in version 2, and -1 in version 1.
        with suppress(OSError, ValueError):
            text = " ".join((directory / name).read_text() for name in names)
            quota, period = map(int, text.split())
            if quota > 0:
                yield math.ceil(quota / period)


def get_address_space_limit() -> int | None:
    """Return the `ulimit -v` in bytes, or None if there is none."""
    if sys.platform == "win32":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def estimate_address_space(worker_count: int) -> float:
    """Return the bytes of address space that an engine with `worker_count` workers reserves."""
    return max(_ENGINE_ADDRESS_BYTES + worker_count * _WORKER_ADDRESS_BYTES, _STARTUP_ADDRESS_BYTES)


def count_usable_workers() -> int:
    """Return how many workers fit in the CPU affinity, the cgroup quota and the address space."""
    counts = [os.process_cpu_count() or 1, *_read_cpu_quotas()]
    if limit := get_address_space_limit():
        counts.append(int((limit - _ENGINE_ADDRESS_BYTES) // _WORKER_ADDRESS_BYTES))
    return max(min(counts), 1)
