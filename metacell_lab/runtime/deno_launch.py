"""Locates and launches Deno, and explains why it exited."""

import os
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import IO

from ..errors import EngineStartError, MetacellError
from ..host_limits import estimate_address_space, get_address_space_limit
from ..preferences import settings

_FLAGS = (
    *("--no-config", "--no-lock", "--no-remote", "--no-npm", "--no-prompt", "--quiet"),
    "--no-code-cache",
)
# Counts arrive in new buffers, whose page faults would cost as much time as the pipe.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
# CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW, which `subprocess` defines only on Windows.
_WINDOWS_CREATION_FLAGS = 0x0000_0200 | 0x0800_0000
_INSTALL_HINT = (
    "The deno wheel runs on macOS, x86-64 Windows, and Linux with glibc 2.27 or later. Elsewhere, "
    "install Deno 2 another way, such as `conda install -c conda-forge deno`, and set "
    "METACELL_LAB_DENO to its path. The sidebar panel needs no Deno: it computes in the browser."
)


def find_executable() -> str:
    if configured_path := os.environ.get("METACELL_LAB_DENO"):
        return configured_path
    with suppress(ImportError):
        import deno

        with suppress(FileNotFoundError):
            return str(deno.find_deno_bin())
        # In a layered environment, the wheel's script is not in the interpreter's directory.
        for file in metadata.files("deno") or ():
            if file.name in ("deno", "deno.exe") and os.path.isfile(path := str(file.locate())):
                return path
    raise EngineStartError(
        f"The engine runs on Deno, which is not installed. Run: pip install deno. {_INSTALL_HINT}"
    )


def _create_environment() -> dict[str, str]:
    """Return the environment without the variables that configure Deno or Node.js."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("DENO_", "NODE_"))
    }
    # No directory can be created inside a file, so Deno keeps its caches in memory.
    cache_directory = str(Path(__file__, "cache"))
    own = {"DENO_DIR": cache_directory, "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
    return _HUGE_PAGES | inherited | own


def launch_deno(program: Path, flags: tuple[str, ...], log: IO[bytes]) -> subprocess.Popen[bytes]:
    """Run `program` without permissions, with pipes for stdin and stdout and `log` for stderr."""
    command = [find_executable(), "run", *_FLAGS, *flags, str(program)]
    is_windows = sys.platform == "win32"
    try:
        return subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=_create_environment(),
            # An interrupt that is sent to the kernel's process group must not end an idle engine.
            start_new_session=not is_windows,
            creationflags=_WINDOWS_CREATION_FLAGS if is_windows else 0,
        )
    except OSError as error:
        raise EngineStartError(f"Deno could not start: {error}. {_INSTALL_HINT}") from None


def create_exit_error(exit_code: int, stderr: str, has_replied: bool) -> MetacellError:
    """Return the error for a process that exited, given whether it ever sent a message."""
    was_killed = exit_code < 0 and not stderr
    if (limit := get_address_space_limit()) and not was_killed:
        required = estimate_address_space(settings.workers)
        if limit < required or "memory" in stderr:
            return EngineStartError(
                f"The engine cannot run under this virtual-memory limit of {limit / 2**30:.0f} "
                f"GiB. With ml.settings.workers={settings.workers} it reserves about "
                f"{required / 2**30:.0f} GiB of address space, of which it uses little. Start "
                "Python after `ulimit -v unlimited`, or ask the scheduler to limit real memory "
                "instead (--mem on SLURM). The sidebar panel can still compute in the browser."
            )
    if not (has_replied or was_killed or "memory" in stderr):
        reason = stderr or "stderr is empty"
        return EngineStartError(
            f"Deno could not start (exit code {exit_code}): {reason}. {_INSTALL_HINT}"
        )
    return MetacellError(
        f"The engine stopped (exit code {exit_code}), and nothing was changed. If memory is "
        f"insufficient, lower ml.settings.workers or pass groupby=, and try again. {stderr}".strip()
    )
