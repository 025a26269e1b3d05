"""The Deno programs that render a job's output as figures, and convert them to files."""

import ast
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .deno_host import DenoHost

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

# By default, garbage doubles the V8 heap within a hundred renderings.
_host = DenoHost("figure-host.js", "--v8-flags=--optimize-for-size")
_converter = DenoHost("converter.js")


def request_rendering(request_type: str, request: Mapping[str, object]) -> Any:
    """Send a request to src/runtime/entries/figure-host.ts, and return its response."""
    return _host.request({"type": request_type, **request})


def convert_svg(svg: str, file_format: str, dpi: float) -> bytes:
    """Convert an SVG document to "png" or "pdf"."""
    return bytes(_converter.request({"svg": svg, "format": file_format, "dpi": dpi}))


def _will_display_value(shell: InteractiveShell) -> bool:
    """Return whether the running cell displays the value of its last statement."""
    try:
        last = ast.parse(shell.user_ns["_ih"][-1]).body[-1]
        return isinstance(last, ast.Expr) and not shell.displayhook.quiet()
    except SyntaxError, LookupError, AttributeError:
        return False


@contextmanager
def preload_renderer() -> Iterator[None]:
    """In a kernel, start the renderer: during a job whose result is displayed, else after it."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    is_kernel = hasattr(shell, "kernel")
    if shell and is_kernel and _will_display_value(shell):
        _host.start()
    yield
    if is_kernel:
        _host.start()
