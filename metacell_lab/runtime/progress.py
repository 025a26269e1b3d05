"""The progress bar of a blocking call."""

import html
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from tqdm import tqdm

from ..preferences import settings
from .deno_host import Message

type ProgressCallback = Callable[[Message], object]

_DELAY_SECONDS = 0.5


@contextmanager
def _show_terminal_bar() -> Iterator[ProgressCallback]:
    layout = "{desc}{percentage:3.0f}%|{bar}| {elapsed}"
    # `disable=None` hides the bar if stderr is not a terminal.
    with tqdm(
        total=1, bar_format=layout, leave=False, delay=_DELAY_SECONDS, miniters=0, disable=None
    ) as bar:

        def report_progress(progress: Message) -> None:
            bar.set_description(progress["stage"], refresh=False)
            bar.update(progress["fraction"] - bar.n)

        yield report_progress


@contextmanager
def _show_notebook_bar() -> Iterator[ProgressCallback]:
    """Use a display handle, because tqdm needs ipywidgets or else writes to stderr."""
    from IPython.display import DisplayHandle

    handle, start, is_shown = DisplayHandle(), time.monotonic(), False

    def report_progress(progress: Message) -> None:
        nonlocal is_shown
        seconds = time.monotonic() - start
        if seconds < _DELAY_SECONDS:
            return
        fraction = progress["fraction"]
        text = f"{progress['stage']}: {fraction:.0%}, {seconds:.0f} s"
        bar = f'<progress value="{fraction:.3f}"></progress> {html.escape(text)}'
        show: Callable[..., None] = handle.update if is_shown else handle.display
        is_shown = True
        show({"text/html": bar, "text/plain": text}, raw=True)

    try:
        yield report_progress
    finally:
        if is_shown:
            # nbconvert warns about an output without any MIME type.
            handle.update({"text/html": "", "text/plain": ""}, raw=True)


def show_progress_bar() -> AbstractContextManager[ProgressCallback]:
    if not settings.progress:
        return nullcontext(lambda progress: None)
    ipython = sys.modules.get("IPython")
    is_kernel = ipython and hasattr(ipython.get_ipython(), "kernel")
    return _show_notebook_bar() if is_kernel else _show_terminal_bar()
