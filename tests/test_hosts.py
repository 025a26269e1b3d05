"""Containers, schedulers, layered environments and Windows."""

import os
import subprocess
import sys
from types import SimpleNamespace

import deno
import pytest
from IPython.display import DisplayHandle
from objects import create_small_adata

import metacell_lab as ml
from metacell_lab import host_limits
from metacell_lab.io import limits
from metacell_lab.runtime import deno_launch, display, engine, memory, progress
from metacell_lab.runtime.run import Run
from metacell_lab.session.kernel_engine import KernelEngine


@pytest.fixture
def many_cores(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    monkeypatch.setattr(host_limits, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(host_limits, "CGROUP_MEMBERSHIP", tmp_path / "membership")


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/pod/job", {"pod/cpu.max": "250000 100000", "pod/job/cpu.max": "max 100000"}, 3),
        ("0::/pod", {"pod/cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("3:cpu,cpuacct:/job", {"cpu,cpuacct/job/cpu.cfs_quota_us": "400000"}, 4),
        ("3:cpu,cpuacct:/job", {"cpu,cpuacct/job/cpu.cfs_quota_us": "-1"}, 64),
    ],
)
def test_worker_count_follows_the_cgroup_quota(many_cores, tmp_path, membership, files, expected):
    common = {"membership": membership, "cpu,cpuacct/job/cpu.cfs_period_us": "100000"}
    for name, text in (common | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert type(ml.settings)().workers == min(expected, 16)


def test_worker_count_follows_the_address_space_limit(many_cores, monkeypatch):
    monkeypatch.setattr(host_limits, "get_address_space_limit", lambda: 44 * 2**30)
    assert host_limits.count_usable_workers() == 4


def test_memory_check_counts_workers(monkeypatch):
    plan = Run("detect", create_small_adata(), {"key": "mc"}).plan
    monkeypatch.setattr(limits, "get_available_memory", lambda: 205e6)
    assert memory.select_worker_count(plan, 16) == 5
    assert memory.select_worker_count(plan, 2) == 2
    monkeypatch.setattr(limits, "get_available_memory", lambda: 110e6)
    with pytest.raises(ml.MetacellError, match="A job on 120 cells needs about"):
        memory.select_worker_count(plan, 16)


def test_deno_is_found_in_a_layered_environment(monkeypatch, tmp_path):
    expected = deno.find_deno_bin()
    monkeypatch.delenv("METACELL_LAB_DENO", raising=False)
    monkeypatch.setattr("sysconfig.get_path", lambda *_, **__: str(tmp_path))
    with pytest.raises(FileNotFoundError):
        deno.find_deno_bin()
    assert os.path.samefile(deno_launch.find_executable(), expected)


def test_engine_ignores_deno_and_node_variables(monkeypatch):
    monkeypatch.setenv("DENO_V8_FLAGS", "--no-such-flag")
    monkeypatch.setenv("NODE_CHANNEL_FD", "99")
    host = engine.create_host()
    output = Run("detect", create_small_adata(), {"key": "mc"}).execute(host=host)
    host.stop()
    assert len(output["membership"]) == 120


def test_windows_process_gets_its_own_group_and_no_console(monkeypatch):
    monkeypatch.setenv("METACELL_LAB_DENO", "deno.exe")
    monkeypatch.setattr(deno_launch, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: options)
    options = deno_launch.launch_deno("program.js", (), sys.stderr)
    assert (options["creationflags"], options["start_new_session"]) == (0x08000200, False)


def test_stored_result_displays_as_text_without_deno(monkeypatch, tmp_path):
    ml.detect(adata := create_small_adata(), "mc")
    display._host.stop()
    monkeypatch.setenv("METACELL_LAB_DENO", str(tmp_path / "absent"))
    result = ml.load(adata)
    [(mime_type, text)] = result._repr_mimebundle_().items()
    assert mime_type == "text/plain"
    assert text.startswith(result.summary) and "Deno could not start" in text
    with pytest.raises(ml.MetacellError, match="Deno could not start"):
        KernelEngine().start()


def test_cleared_progress_output_keeps_a_mime_type(monkeypatch):
    outputs = []
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    for method in ("display", "update"):
        monkeypatch.setattr(DisplayHandle, method, lambda _, data, raw: outputs.append(data))
    with progress._show_notebook_bar() as report_progress:
        report_progress({"stage": "<Testing>", "fraction": 0.5})
    assert "&lt;Testing&gt;: 50%" in outputs[0]["text/html"]
    assert outputs[1] == {"text/html": "", "text/plain": ""}
