"""Startup errors, termination and forking of the engine process."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
from objects import assert_unchanged, create_small_adata
from processes import ENVIRONMENT, SETUP_CODE, has_exited, wait_until

import metacell_lab as ml
from metacell_lab.runtime import engine
from metacell_lab.runtime.run import Run

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork or ulimit")
SLOW_OPTIONS = {"key": "donor", "rule": "mcrigor", "draws": 100_000}


def get_engine_pid():
    return engine.host.start().child.pid


def test_killed_engine_changes_nothing_and_is_restarted():
    adata = create_small_adata()
    before, run = adata.copy(), Run("detect", adata, SLOW_OPTIONS)
    child = engine.host.start().child
    with pytest.raises(ml.MetacellError, match="nothing was changed"):
        run.finish(run.execute(lambda progress: child.kill()))
    assert_unchanged(adata, before)
    assert len(ml.detect(adata, "mc").table) == 12


def test_another_thread_can_stop_a_job():
    stopper, once = threading.Thread(target=engine.host.stop), threading.Lock()
    with pytest.raises(ml.MetacellError, match="engine stopped"):
        Run("detect", create_small_adata(), SLOW_OPTIONS).execute(
            lambda _: once.acquire(False) and stopper.start()
        )
    stopper.join()


def test_idle_engine_exits(monkeypatch):
    monkeypatch.setattr(ml.settings, "idle_seconds", 0.2)
    ml.detect(create_small_adata(), "mc")
    pid = get_engine_pid()
    wait_until(lambda: has_exited(pid))


@posix_only
def test_busy_engine_exits_with_its_killed_parent_despite_a_live_fork():
    script = SETUP_CODE + (
        "pid = engine.host.start().child.pid\n"
        "if not os.fork(): os.read(0, 1); os._exit(0)\n"
        f"Run('detect', adata, {SLOW_OPTIONS}).execute(lambda _: print(pid, flush=True))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], env=ENVIRONMENT, **pipes) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
        wait_until(lambda: has_exited(pid))


@posix_only
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_forked_child_starts_its_own_engine():
    score, pid = ml.detect(create_small_adata(), "mc").score, get_engine_pid()
    if not (child := os.fork()):
        code = 1
        try:
            code = int(
                ml.detect(create_small_adata(), "mc").score != score or get_engine_pid() == pid
            )
            engine.host.stop()
        finally:
            os._exit(code)
    assert os.waitpid(child, 0)[1] == 0
    assert (ml.detect(create_small_adata(), "mc").score, get_engine_pid()) == (score, pid)


def test_rejected_job_keeps_the_engine_usable():
    adata = create_small_adata()
    expected = ml.detect(adata, "mc").table
    pid = get_engine_pid()
    with pytest.raises(ml.MetacellError, match="requires rule"):
        ml.detect(adata, "mc", rule="mcrigor", null_model="multinomial")
    assert get_engine_pid() == pid
    assert ml.detect(adata, "mc").table.equals(expected)


def test_repeated_runs_do_not_leak_memory():
    adata = create_small_adata(cells=600, genes=1000)
    engine.host.stop()
    processes = [psutil.Process(), psutil.Process(get_engine_pid())]
    resident_bytes = []
    for _ in range(130):
        adata.X.data[0] += 1
        ml.detect(adata, "mc", rule="mcrigor", draws=1, n_features=20)
        resident_bytes.append(sum(process.memory_info().rss for process in processes))
    # A copy of the counts kept from each run would add 160 MB. V8's heaps stabilize slowly.
    assert min(resident_bytes[-30:]) - max(resident_bytes[:30]) < 60e6


@pytest.mark.parametrize("program", [Path("absent/deno"), Path(sys.executable)])
def test_deno_startup_error_has_an_installation_hint(monkeypatch, program):
    engine.host.stop()
    monkeypatch.setenv("METACELL_LAB_DENO", str(program))
    with pytest.raises(ml.MetacellError, match=r"(?s)Deno could not start.*conda-forge deno"):
        ml.detect(create_small_adata(), "mc")


def test_missing_deno_error_has_an_installation_hint(monkeypatch):
    engine.host.stop()
    monkeypatch.setitem(sys.modules, "deno", None)
    with pytest.raises(ml.MetacellError, match="pip install deno"):
        ml.detect(create_small_adata(), "mc")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_virtual_memory_limit_is_reported():
    script = SETUP_CODE + (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**33, 2**33))\n"
        "ml.detect(adata, 'mc')"
    )
    ran = subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, capture_output=True)
    assert b"The engine cannot run under this virtual-memory limit of 8" in ran.stderr
