"""`client=`, on a real cluster whose workers are separate processes."""

import os
import subprocess
import sys

import anndata as ad
import dask.array as da
import numpy as np
import psutil
import pytest
import zarr
from distributed import Client, LocalCluster
from objects import assert_unchanged
from processes import has_exited, wait_until

import metacell_lab as ml
from metacell_lab.cluster import dispatch, monitor, worker
from metacell_lab.cluster.locator import serialize_locator
from metacell_lab.io.counts import find_counts
from metacell_lab.magic.arguments import parse_arguments
from metacell_lab.magic.commands import find_command
from metacell_lab.magic.tokens import tokenize
from metacell_lab.runtime import wire
from metacell_lab.runtime.run import Run


def create_cluster(**options):
    return LocalCluster(
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **options,
    )


@pytest.fixture(scope="module")
def client():
    with (
        create_cluster(n_workers=2, processes=True) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def cells():
    return ml.simulate(cells=900, genes=400, depth=500, donors=3)


@pytest.fixture(scope="module")
def directory(cells, tmp_path_factory):
    directory = tmp_path_factory.mktemp("stores")
    cells.write_h5ad(directory / "cells.h5ad")
    cells.write_zarr(directory / "cells.zarr")
    return directory


@pytest.fixture
def backed(directory):
    adata = ad.read_h5ad(directory / "cells.h5ad", backed="r")
    yield adata
    adata.file.close()


def encode_result(result):
    if isinstance(result, ad.AnnData):
        return encode_bytes(
            [result.X.indptr, result.X.indices, result.X.data, result.obs.to_json()]
        )
    return encode_bytes([result.output, result.options])


def encode_bytes(value):
    return b"".join(wire.encode(value))


def list_engines(client):
    workers = map(psutil.Process, client.run(os.getpid).values())
    return [child for process in workers for child in process.children()]


def is_in_progress(progress):
    return progress["stage"] == "Testing metacells" and progress["fraction"] > 0


def test_every_job_is_bit_identical_to_a_local_run(client, cells, backed):
    local = cells.copy()
    for call in (
        lambda adata, **placement: ml.partition(adata, groupby="donor", **placement),
        lambda adata, **placement: ml.detect(adata, rule="mcrigor", **placement),
        lambda adata, **placement: ml.optimize(
            adata, methods=["supercell", "seacells"], gammas=[2, 30], groupby="donor", **placement
        ),
        ml.aggregate,
        ml.network,
    ):
        assert encode_result(call(backed, client=client)) == encode_result(call(local))
    assert backed.obs.equals(local.obs)
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    wait_until(lambda: not list_engines(client))


def store_cells(kind, cells, directory, client):
    """Return the stored cells, and whether workers can read the store directly."""
    if kind == "view":
        return ad.read_h5ad(directory / "cells.h5ad", backed="r")[::2, 10:], True
    # A worker cannot resolve a relative path.
    group = zarr.open_group("cells.zarr" if kind == "zarr" else directory / "cells.zarr", mode="r")[
        "X"
    ]
    matrix, is_shared = {
        "zarr": lambda: (ad.io.sparse_dataset(group), True),
        "dask": lambda: (ad.experimental.read_elem_lazy(group, chunks=(250, -1)), True),
        "persisted": lambda: (client.persist(da.from_array(cells.X.toarray(), 300)), False),
        "memory": lambda: (cells.X, False),
    }[kind]()
    return ad.AnnData(matrix, cells.obs, cells.var), is_shared


@pytest.mark.parametrize("kind", ["zarr", "dask", "view", "persisted", "memory"])
def test_every_storage_format_is_supported(kind, client, cells, directory, monkeypatch):
    monkeypatch.chdir(directory)
    if kind == "view":
        monkeypatch.setattr(dispatch, "_MAX_INLINE_BYTES", 0)
    with client.as_current():
        adata, is_shared = store_cells(kind, cells, directory, client)
        assert (serialize_locator(find_counts(adata, None)) is not None) == is_shared
        pooled = ml.aggregate(adata, "state", client=client)
    expected = ml.aggregate(cells[::2, 10:] if kind == "view" else cells, "state")
    assert encode_result(pooled) == encode_result(expected)


@pytest.mark.parametrize("killed", ["engine", "worker"])
def test_crash_during_a_job_changes_no_bit_and_leaks_no_engine(killed, client, cells, backed):
    orphans = []

    def kill(progress):
        if is_in_progress(progress) and not orphans:
            wait_until(lambda: any(client.processing().values()))
            busy = max(client.processing().items(), key=lambda item: len(item[1]))[0]
            victim = psutil.Process(client.run(os.getpid, workers=[busy])[busy])
            wait_until(victim.children)
            orphans.extend(victim.children())
            (victim if killed == "worker" else orphans[0]).kill()

    options = {"key": "state", "rule": "mcrigor", "draws": 1000}
    run = Run("detect", backed, options | {"client": client})
    result, _ = run.finish(run.execute(kill))
    assert orphans
    assert encode_result(result) == encode_result(ml.detect(cells.copy(), **options))
    wait_until(lambda: all(has_exited(orphan.pid) for orphan in orphans))
    client.wait_for_workers(2)


def test_an_interrupt_cancels_the_tasks_and_changes_nothing(client, cells):
    def interrupt(progress):
        if is_in_progress(progress):
            raise KeyboardInterrupt

    adata = cells.copy()
    options = {"key": "state", "rule": "mcrigor", "draws": 1000, "client": client}
    with pytest.raises(KeyboardInterrupt):
        Run("detect", adata, options).execute(interrupt)
    wait_until(lambda: not any(client.processing().values()) and not list_engines(client))
    assert_unchanged(adata, cells)
    assert ml.aggregate(adata, "state", client=client).X.sum() == cells.X.sum()


def test_a_worker_without_the_package_is_named_as_the_cause(client, backed):
    name = worker.__name__
    client.run(lambda: sys.modules.__setitem__(name, None))
    try:
        with pytest.raises(ml.MetacellError, match=r"cannot import.*Install metacell-lab"):
            ml.detect(backed, "state", client=client)
    finally:
        client.run(lambda: sys.modules.__delitem__(name))


def test_a_worker_of_another_version_is_rejected(client, backed, monkeypatch):
    monkeypatch.setattr(worker, "get_build_id", lambda: "99.0")
    with pytest.raises(ml.MetacellError, match=rf"has metacell-lab {ml.__version__}.*Install.*99"):
        ml.detect(backed, "state", client=client)


def test_missing_or_different_store_on_a_worker_is_rejected(client, cells, tmp_path):
    path = tmp_path / "cells.h5ad"
    cells.write_h5ad(path)
    adata = ad.read_h5ad(path, backed="r")
    path.unlink()
    with pytest.raises(ml.MetacellError, match=r"cannot read .*cells.h5ad.*shared file system"):
        ml.detect(adata, "state", client=client)
    cells[::-1].copy().write_h5ad(path)
    with pytest.raises(ml.MetacellError, match="other counts"):
        ml.detect(adata, "state", client=client)


def test_invalid_value_on_a_worker_is_named(client, cells, tmp_path):
    corrupt = cells.copy()
    corrupt.X.data[corrupt.X.indptr[100]] = np.nan
    corrupt.write_h5ad(tmp_path / "cells.h5ad")
    adata = ad.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    with pytest.raises(ml.MetacellError, match=f"nan for cell '{cells.obs_names[100]}'"):
        ml.detect(adata, "state", client=client)


def test_a_file_that_is_open_for_writing_is_readable(client, cells, tmp_path):
    cells.write_h5ad(tmp_path / "cells.h5ad")
    adata = ad.read_h5ad(tmp_path / "cells.h5ad", backed="r+")
    assert ml.aggregate(adata, "state", client=client).X.sum() == cells.X.sum()


def test_magic_accepts_a_client_variable(client, cells):
    words = tokenize("adata --client mine")
    arguments = parse_arguments(find_command("detect"), words, {"adata": cells, "mine": client})
    assert arguments["client"] is client


def test_losing_all_workers_is_reported_and_then_fails(cells, monkeypatch, caplog):
    monkeypatch.setattr(monitor, "POLL_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(monitor, "RECOVERY_TIMEOUT_SECONDS", 1)
    stages = []
    with (
        create_cluster(n_workers=1, processes=False, protocol="tcp://") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):

        def remove_workers(progress):
            if not stages:
                cluster.scale(0)
            stages.append(progress["stage"])

        options = {"key": "state", "rule": "mcrigor", "draws": 100_000, "client": client}
        with pytest.raises(ml.MetacellError, match="lost all its workers"):
            Run("detect", cells.copy(), options).execute(remove_workers)
    assert stages[-1] == "Waiting for Dask workers"
    assert "has no workers" in caplog.text


def test_client_must_be_running(client, cells):
    with pytest.raises(ml.MetacellError, match="must be a Dask Client, not LocalCluster"):
        ml.aggregate(cells, "state", client=client.cluster)
    closed = Client(client.cluster, set_as_default=False)
    closed.close()
    with pytest.raises(ml.MetacellError, match="client is closed"):
        ml.aggregate(cells, "state", client=closed)


def test_local_run_does_not_import_dask_distributed():
    code = (
        "import sys, metacell_lab as ml; ml.aggregate(ml.datasets.demo());"
        "assert not {'distributed', 'metacell_lab.cluster'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
