"""Times cells in a Jupyter kernel from the client side."""

import os
import time
from contextlib import contextmanager
from subprocess import DEVNULL
from typing import NamedTuple

from jupyter_client.manager import start_new_kernel

from ..common import CHECKOUT
from ..meter import Meter


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the kernel and its engine, minus that after the setup code."""


class CellError(RuntimeError):
    """A cell raised an exception in the kernel."""


@contextmanager
def start_kernel(setup_code, checkout=CHECKOUT):
    """Run `setup_code` in a new kernel, and yield a function that measures one cell.

    The kernel imports `metacell_lab` from `checkout`.
    """
    checkout = checkout.resolve()
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    manager, client = start_new_kernel(cwd=checkout, env=environment, stderr=DEVNULL)

    def execute_cell(code):
        reply = client.execute_interactive(code, output_hook=lambda _: None)["content"]
        if reply["status"] != "ok":
            raise CellError(f"{code}: {reply['ename']}: {reply['evalue']}")

    try:
        execute_cell(
            "import metacell_lab as ml\n"
            f"assert ml.__path__ == [{str(checkout / 'metacell_lab')!r}], ml.__path__"
        )
        execute_cell(setup_code)
        with Meter(manager.provisioner.pid) as meter:
            initial_megabytes = meter.get_megabytes_at(time.time())

            def measure_cell(code):
                start = time.time()
                execute_cell(code)
                seconds = time.time() - start
                return Measurement(seconds, meter.get_peak_megabytes(start) - initial_megabytes)

            yield measure_cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def measure_first_and_later(setup_code, code, repeat_count, checkout=CHECKOUT):
    """Return a new kernel's first call, and the median of `repeat_count` later calls."""
    with start_kernel(setup_code, checkout) as measure_cell:
        first = measure_cell(code)
        return first, sorted(measure_cell(code) for _ in range(repeat_count))[repeat_count // 2]
