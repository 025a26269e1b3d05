"""A real kernel, with no browser."""

import os
import subprocess
import sys

import nbformat
import psutil
import pytest
from jupyter_client.manager import start_new_kernel
from processes import ENVIRONMENT, SETUP_CODE, has_exited, wait_until


@pytest.fixture
def kernel():
    manager, client = start_new_kernel(env=ENVIRONMENT)
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def evaluate_expression(client, expression):
    reply = client.execute_interactive("", user_expressions={"it": expression}, timeout=60)
    return reply["content"]["user_expressions"]["it"]["data"]["text/plain"]


@pytest.mark.skipif(os.name != "posix", reason="interrupts by signal")
def test_an_interrupt_stops_the_engine_and_changes_nothing(kernel):
    manager, client = kernel
    client.execute_interactive(SETUP_CODE, timeout=120)
    pid = int(evaluate_expression(client, "engine.host.start().child.pid"))
    request = client.execute("%metacell detect adata donor --rule mcrigor --draws 100000")
    wait_until(lambda: psutil.Process(pid).cpu_times().user > 1)
    manager.interrupt_kernel()
    reply = client.get_shell_msg(timeout=60)
    assert reply["parent_header"]["msg_id"] == request
    assert reply["content"]["ename"] == "KeyboardInterrupt"
    assert has_exited(pid)
    client.execute_interactive("", timeout=60)  # An error aborts the next queued request.
    assert (
        evaluate_expression(client, "list(adata.obs), dict(adata.uns)") == "(['mc', 'donor'], {})"
    )

    assert evaluate_expression(client, "len(ml.detect(adata, 'mc').table)") == "12"
    pid = int(evaluate_expression(client, "engine.host.start().child.pid"))
    manager.restart_kernel(now=True)
    wait_until(lambda: has_exited(pid))


def test_nbconvert_runs_the_magic_and_an_error_is_one_line(tmp_path):
    cells = [
        SETUP_CODE,
        "result = %metacell detect adata --key mc\nresult",
        "print(adata.obs['mc_verdict'].count())",
        "%metacell detect adata --key MC",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbformat.write(notebook, path := tmp_path / "run.ipynb")
    flags = ["--to=notebook", "--execute", "--inplace", "--allow-errors"]
    subprocess.run([sys.executable, "-m", "nbconvert", *flags, path], env=ENVIRONMENT, check=True)
    _, detected, counted, failed = (cell.outputs[-1:] for cell in nbformat.read(path, 4).cells)
    assert "of 12 metacells dubious" in detected[0].data["text/plain"]
    assert counted[0].text == "120\n"
    assert failed[0].ename == "MetacellError"
    (line,) = failed[0].traceback
    assert "Did you mean 'mc'" in line
