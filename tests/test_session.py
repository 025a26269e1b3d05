"""The kernel's side of the panel's protocol: state, submit and commit."""

import gc
import weakref

import anndata as ad
import mudata
import numpy as np
import pandas as pd
import pytest
from fake_page import FakePage, KernelError
from objects import create_small_adata

import metacell_lab as ml
from metacell_lab.io.counts import Counts

DETECT = {"job": "detect", "variable": "adata", "options": {"key": "mc"}}
AGGREGATE = {"job": "aggregate", "variable": "adata", "options": {"key": "mc"}}


@pytest.fixture
def adata():
    return create_small_adata()


@pytest.fixture(scope="module")
def shared_page():
    page = FakePage()
    yield page
    page.handler.close()


@pytest.fixture
def page(shared_page, adata):
    shared_page.namespace.clear()
    shared_page.namespace["adata"] = adata
    return shared_page


def double_counts(adata):
    adata.X.data *= 2


def test_state_lists_objects_and_proposes_roles(demo):
    demo.obs["tags"] = [[1, 2]] * demo.n_obs
    page = FakePage(adata=demo, _=demo, number=3, mdata=mudata.MuData({"r'na": demo[:50].copy()}))
    state = page.request("get_state", variables=["adata", "mdata", "absent"], results=[])
    assert state["variables"] == ["adata", "mdata", 'mdata["r\'na"]']
    info, multimodal = state["objects"]
    assert multimodal["modalities"] == ["r'na"]
    assert info["countsLayer"] == "X"
    assert "tags" not in [column["name"] for column in info["columns"]]
    roles = {role: role for role in ("donor", "cell_type", "condition")}
    assert info["proposal"] == roles | {"key": "metacell", "batch": None, "modality": "rna"}


def test_state_detects_peaks_and_avoids_user_columns(page, adata):
    adata.var_names = [f"chr1:{start}-{start + 500}" for start in range(adata.n_vars)]
    adata.obs["metacell"] = "mine"
    info = page.describe_object()
    assert info["proposal"]["modality"] == "atac"
    assert info["freeKeys"]["partition"] == "metacell_2"


def test_group_sizes_are_descending(page, adata):
    adata.obs["batch"] = np.repeat(["a", "b"], [20, 100])
    sizes = page.request("get_group_sizes", variable="adata", groupby=["donor", "batch"])
    assert list(sizes) == [60, 40, 20]


def test_commit_stores_what_the_python_call_stores(page, adata):
    result = page.run_job(DETECT)
    result_id = page.commit(result)["id"]
    expected = ml.detect(create_small_adata(), "mc")
    pd.testing.assert_frame_equal(ml.load(adata).table, expected.table, check_exact=True)
    assert result_id == expected.lineage[-1].id
    assert page.list_changed_inputs(result) == []
    [stored] = page.describe_object()["results"]
    assert (stored["id"], stored["locations"]) == (result_id, ["obs['mc_verdict']"])
    output = page.request("load_output", variable="adata", id=result_id)
    assert page.commit(result | {"output": output})["id"] == result_id


def test_commit_without_an_output_stores_the_retained_one(page, adata):
    result = page.run_job(DETECT) | {"output": None}
    with pytest.raises(KernelError, match="no longer holds this job's output"):
        page.commit(result | {"job": "refine"})
    assert page.commit(result)["id"] == ml.detect(create_small_adata(), "mc").lineage[-1].id
    with pytest.raises(KernelError, match="no longer holds this job's output"):
        page.commit(result)


def test_job_that_python_stores_on_request_is_stored_under_its_name(page, adata):
    call = {"job": "explain", "variable": "adata", "options": {"key": "mc", "metacell": "m0"}}
    page.commit(page.run_job(call))
    assert isinstance(ml.load(adata, "explain", "explain"), ml.Explanation)


def test_submit_rejects_a_key_with_a_slash(page):
    with pytest.raises(KernelError, match="cannot name a column"):
        page.submit({"job": "partition", "variable": "adata", "options": {"key_added": "NK/T"}})


def test_commit_overwrites_a_user_column_only_when_confirmed(page, adata):
    result = page.run_job(DETECT)
    adata.obs["mc_verdict"] = "mine"
    reply = page.commit(result)
    assert reply == {"conflicts": ["adata.obs['mc_verdict']"], "id": None}
    assert set(adata.obs["mc_verdict"]) == {"mine"}
    page.commit(result, overwrite=reply["conflicts"])
    assert "dubious" in set(adata.obs["mc_verdict"])


@pytest.mark.parametrize(
    ("modify", "label"),
    [
        (double_counts, "X"),
        (lambda adata: np.copyto(adata.X.data, adata.X.data[::-1].copy()), "X"),
        (lambda adata: adata.obs.update(adata.obs["donor"].rename("mc")), "obs['mc']"),
        (lambda adata: setattr(adata, "obs_names", adata.obs_names[::-1]), "obs_names"),
    ],
)
def test_changed_input_is_named_and_blocks_the_commit(page, adata, modify, label):
    result = page.run_job(DETECT)
    modify(adata)
    assert page.list_changed_inputs(result) == [label]
    with pytest.raises(KernelError, match="changed since the job ran"):
        page.commit(result)
    assert "mc_verdict" not in adata.obs


def test_release_reports_counts_modified_during_the_job(page, adata):
    page.submit(DETECT)
    assert page.request("release")
    page.submit(DETECT)
    double_counts(adata)
    assert not page.request("release")


def test_deleted_object_is_freed_and_named():
    page = FakePage(adata=create_small_adata())
    result = DETECT | {"fingerprint": page.submit(DETECT)["fingerprint"]}
    page.request("release")
    reference = weakref.ref(page.namespace.pop("adata"))
    gc.collect()
    assert reference() is None
    assert page.list_changed_inputs(result) is None
    with pytest.raises(KernelError, match="no longer holds an AnnData named adata"):
        page.submit(DETECT)


def test_new_object_is_assigned_with_its_ancestors(page, adata):
    detection_id = page.commit(page.run_job(DETECT))["id"]
    result = page.run_job(AGGREGATE)
    assert result["output"]["blocks"] == []
    assert page.commit(result, assign="adata")["conflicts"] == ["adata"]
    with pytest.raises(KernelError, match="cannot name a variable"):
        page.commit(result, assign="my metacells")
    page.commit(result, assign="metacells")
    assert page.namespace["adata"] is adata
    assert (page.namespace["metacells"].X != ml.aggregate(adata, "mc").X).nnz == 0
    info = page.describe_object("metacells")
    [stored], [ancestor] = info["results"], info["ancestors"]
    assert (stored["job"], stored["changedInputs"]) == ("aggregate", [])
    assert stored["parentIds"] == [ancestor["id"]] == [detection_id]
    with pytest.raises(KernelError, match="no longer holds this job's output"):
        page.commit(result, assign="again")


def test_counts_modified_while_the_kernel_reads_them_are_discarded(page, adata, monkeypatch):
    adata.X.data[0] += 1  # The engine has not cached this matrix.
    original, read_rows = adata.X.data.copy(), Counts.read_rows
    with monkeypatch.context() as patch:
        patch.setattr(Counts, "read_rows", lambda *args: double_counts(adata) or read_rows(*args))
        with pytest.raises(KernelError, match="A notebook cell modified the counts"):
            page.run_job(AGGREGATE)
    adata.X.data[:] = original
    page.commit(page.run_job(AGGREGATE), assign="metacells")
    assert page.namespace["metacells"].X.sum() == original.sum()


def test_state_neither_loads_a_backed_view_nor_reopens_a_closed_file(page, tmp_path, monkeypatch):
    cells = create_small_adata(cells=1000)
    ml.detect(cells, "mc", draws=20)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed = page.namespace["backed"] = ad.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    page.namespace["adata"] = backed[:900]
    result = DETECT | {"fingerprint": page.submit(DETECT)["fingerprint"]}
    page.request("release")
    with monkeypatch.context() as patch:
        patch.setattr(type(backed.X), "__getitem__", lambda *_: pytest.fail("X was loaded"))
        assert page.list_changed_inputs(result) == []
        assert page.describe_object()["countsLayer"] == "X"
    backed.file.close()
    assert "closed" in page.describe_object()["countsError"]
    assert page.describe_object("backed")["results"][0]["changedInputs"] == []
    assert page.list_changed_inputs(result) == []
    assert not backed.file.is_open
