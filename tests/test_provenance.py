"""A stored result knows its inputs and its ancestors, and is rejected once it is stale."""

import logging
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import anndata as ad
import mudata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from objects import create_small_adata, log_normalize, save_and_reload

import metacell_lab as ml
from metacell_lab.recording import unwrap, wrap
from metacell_lab.runtime.run import Run
from metacell_lab.store.catalog import Catalog


@pytest.fixture(scope="module")
def _detected():
    adata = create_small_adata(cells=300)
    adata.obsm["X_umap"] = np.zeros((300, 2))
    ml.detect(adata, "mc", groupby="donor", draws=50)
    return adata


@pytest.fixture
def detected(_detected):
    return _detected.copy()


def list_steps(result):
    return [(entry.job, entry.key) for entry in result.lineage]


def edit_unsampled_count(adata):
    adata.X.data[adata.X.indptr[1]] += 1


def move_counts_to_layer(adata):
    adata.layers["counts"], adata.X = adata.X, log_normalize(adata.X)


def set_obs(adata, **columns):
    adata.obs = adata.obs.assign(**columns)


def test_proxy_records_reads_by_name_but_not_scans(detected):
    proxy = wrap(detected, fingerprint := {}, {})
    assert isinstance(proxy, ad.AnnData) and unwrap(proxy) is detected
    assert len(dict(proxy.obs.items())) == 3 and "X_umap" in proxy.obsm
    assert fingerprint == {}
    assert type(proxy.obs[["mc"]]) is pd.DataFrame
    proxy.obs.loc[proxy.obs_names[:3], "donor"], proxy.obs.get("mc_verdict"), proxy.obsm["X_umap"]
    columns = ["obs['mc']", "obs['donor']", "obs['mc_verdict']"]
    assert list(fingerprint) == ["obs_names", *columns, "obsm['X_umap']"]


@pytest.mark.parametrize(
    ("modify", "label"),
    [
        (lambda adata: set_obs(adata, mc=np.roll(adata.obs["mc"], 1)), "obs['mc']"),
        (lambda adata: adata.obs.pop("donor"), "obs['donor']"),
        (lambda adata: set_obs(adata, mc_verdict="dubious"), "obs['mc_verdict']"),
        (lambda adata: adata._inplace_subset_obs(np.arange(299)), "obs_names"),
        (lambda adata: adata._inplace_subset_var(np.arange(59)), "X"),
        (lambda adata: setattr(adata, "X", adata.X.toarray() * 2), "X"),
        (edit_unsampled_count, "X"),
    ],
)
def test_load_rejects_a_stale_result_and_names_the_change(detected, modify, label):
    modify(detected)
    with pytest.raises(ml.MetacellError, match="is stale") as error:
        ml.load(detected)
    assert f": {label} changed" in str(error.value)
    assert label in ml.load(detected, allow_stale=True).notes[-1]


@pytest.mark.parametrize(
    "modify",
    [
        lambda adata: set_obs(adata, score=1.5, leiden="0"),
        lambda adata: adata.obsm["X_umap"].fill(1),
        lambda adata: adata.strings_to_categoricals(),
        lambda adata: setattr(adata, "X", adata.X.toarray()),
        lambda adata: setattr(adata, "X", sp.csc_array(adata.X, dtype=np.int64)),
        move_counts_to_layer,
    ],
)
def test_result_survives_changes_that_do_not_affect_it(detected, modify):
    expected = ml.load(detected).notes
    modify(detected)
    assert ml.load(detected).notes == expected


def test_result_loads_with_a_note_after_normalization_in_place(detected):
    detected.X = detected.X.log1p() / 3.3
    assert "no longer holds X" in ml.load(detected).notes[-1]


def test_result_is_checked_against_a_backed_file(detected, tmp_path):
    detected.write_h5ad(tmp_path / "same.h5ad")
    assert ml.load(ad.read_h5ad(tmp_path / "same.h5ad", backed="r")).job == "detect"
    detected.X *= 2
    detected.write_h5ad(tmp_path / "doubled.h5ad")
    with pytest.raises(ml.MetacellError, match="X changed"):
        ml.load(ad.read_h5ad(tmp_path / "doubled.h5ad", backed="r"))


@pytest.mark.parametrize(
    ("modify", "cause"),
    [
        (lambda adata: adata._inplace_subset_obs(np.arange(299)), "1 of 30 metacells: they gained"),
        (edit_unsampled_count, "30 of 30 metacells: X changed"),
    ],
)
def test_dropping_by_stale_verdicts_is_rejected(detected, modify, cause):
    modify(detected)
    with pytest.raises(ml.MetacellError, match=cause):
        ml.aggregate(detected, "mc", dubious="drop")


def test_edited_verdicts_are_followed_and_protected(detected):
    detected.obs["mc_verdict"] = np.where(detected.obs["mc"] == "m1", "dubious", "trustworthy")
    edited = detected.obs["mc_verdict"].copy()
    metacells = ml.aggregate(detected, "mc", dubious="drop")
    assert set(detected.obs["mc"]) - set(metacells.obs_names) == {"m1"}
    assert list_steps(ml.load(metacells)) == [("aggregate", "aggregate")]
    with pytest.raises(ml.MetacellError, match=r"overwrite obs\['mc_verdict'\]"):
        ml.detect(detected, "mc")
    ml.partition(detected, "random", key_added="mc", overwrite=True)
    pd.testing.assert_series_equal(detected.obs["mc_verdict"], edited)


@pytest.mark.parametrize("kind", ["h5ad", "zarr"])
def test_lineage_keeps_replaced_steps_through_aggregation_and_saving(tmp_path, kind):
    adata = create_small_adata()
    ml.partition(adata, "random", gamma=30)
    for cutoff in (0.3, 0.2):
        ml.refine(
            adata, key_added="metacell", relaxed_cutoff=cutoff, method="balanced", gammas=[10]
        )
    assert ml.load(adata).options["relaxed_cutoff"] == 0.2
    with pytest.raises(ml.MetacellError, match=r"obs\['metacell'\] changed"):
        ml.load(adata, "partition")
    metacells = ml.aggregate(adata)
    ml.partition(metacells, "random", gamma=2, key_added="level2")
    lineage = ml.load(save_and_reload(metacells, tmp_path, kind)).lineage
    assert [entry.job for entry in lineage] == [
        "partition",
        "refine",
        "refine",
        "aggregate",
        "partition",
    ]
    assert [entry.provenance["options"]["relaxed_cutoff"] for entry in lineage[1:3]] == [0.3, 0.2]


def test_unreferenced_ancestors_are_dropped():
    adata = create_small_adata()
    for seed in range(3):
        ml.partition(adata, "random", groupby="donor", seed=seed)
        ml.compactness(adata)
    assert Catalog(adata).list_ancestors() == []
    ml.partition(adata, "random", seed=3)
    [ancestor] = Catalog(adata).list_ancestors()
    assert ancestor.provenance["options"]["seed"] == 2


def test_labels_that_the_user_replaced_have_no_parent():
    adata = create_small_adata()
    ml.partition(adata, "random", groupby="donor")
    assert list_steps(ml.compactness(adata))[0] == ("partition", "metacell")
    adata.obs["metacell"] = adata.obs["mc"]
    assert list_steps(ml.compactness(adata)) == [("compactness", "metacell")]


def test_labels_are_a_parent_only_if_the_job_reads_them():
    adata = create_small_adata(cells=240)
    adata.obs["condition"] = ["control", "treated"] * 120
    ml.partition(adata, "random", gamma=10, groupby=["donor", "condition"])
    assert list_steps(ml.differential(adata)) == [("differential", "differential")]
    assert list_steps(ml.differential(adata, unit="metacell"))[0] == ("partition", "metacell")
    for run_job in (ml.detect, ml.coexpression, ml.refine):
        assert list_steps(run_job(adata))[0] == ("partition", "metacell")


def test_testing_a_tuned_partition_again_keeps_the_sweep_current():
    adata = create_small_adata()
    ml.optimize(adata, ["mc"], draws=20)
    ml.detect(adata, "metacell_best", draws=30)
    assert ml.load(adata, "optimize").job == "optimize"


def test_global_mudata_column_is_an_input_of_a_modality_result():
    rna = create_small_adata()
    labels = rna.obs.pop("mc")
    mdata = mudata.MuData({"rna": rna})
    mdata.obs["mc"] = labels
    ml.detect(mdata, "mc", draws=20)
    assert ml.load(mdata).summary == ml.load(rna).summary
    mdata.obs["mc"] = np.roll(labels, 1)
    with pytest.raises(ml.MetacellError, match=r"obs\['mc'\] changed"):
        ml.load(mdata)


@pytest.fixture(scope="module")
def _with_network():
    cells = ml.simulate(cells=900, genes=500, depth=1500, donors=6)
    ml.network(cells)
    ml.partition(cells, gamma=8, groupby="donor")
    metacells = ml.aggregate(cells)
    ml.network(metacells)  # It replaces the elements that were inherited from the cells.
    return cells, metacells


@pytest.mark.parametrize("job", ["module_scores", "traits", "enrichment", "preservation"])
def test_module_jobs_follow_an_edited_module_column(_with_network, job):
    cells, metacells = (adata.copy() for adata in _with_network)
    gene_sets = {"set": list(metacells.var_names[metacells.var["module"] == "blue"])}
    run_job = {
        "module_scores": lambda: ml.module_scores(cells, metacells),
        "traits": lambda: ml.traits(metacells, "condition"),
        "enrichment": lambda: ml.enrichment(metacells, gene_sets, min_size=3),
        "preservation": lambda: ml.preservation(metacells, metacells.copy(), permutations=10),
    }[job]
    metacells.var["module"] = metacells.var["module"].cat.rename_categories({"blue": "mine"})
    modules = set(run_job().table.reset_index()["module"])
    assert "mine" in modules and "blue" not in modules


def test_eigengenes_of_modified_counts_are_rejected(_with_network):
    metacells = _with_network[1].copy()
    metacells.X *= 2
    with pytest.raises(ml.MetacellError, match=r"obsm\['eigengenes'\] is stale: X changed"):
        ml.traits(metacells, "condition")


def test_series_option_is_an_input(detected):
    labels = detected.obs["mc"].copy()
    run = Run("compactness", detected, {"key": labels})
    output = run.execute()
    labels.iloc[0] = "m5"
    with pytest.raises(ml.MetacellError, match=r"^key changed while the job ran"):
        run.finish(output)


def test_concurrent_commits_keep_every_result(detected):
    keys = [f"key{index}" for index in range(8)]
    runs = [Run("partition", detected, {"method": "random", "key_added": key}) for key in keys]
    output, barrier = runs[0].execute(), Barrier(len(runs))
    with ThreadPoolExecutor(len(runs)) as executor:
        list(executor.map(lambda run: (barrier.wait(), run.finish(output)), runs))
    assert [ml.load(detected, "partition", key).options["key_added"] for key in keys] == keys


def test_timing_and_written_keys_are_logged(detected, caplog):
    with caplog.at_level(logging.INFO, "metacell_lab"):
        ml.partition(detected, "random")
    written, timing = caplog.messages
    assert written.startswith("partition wrote obs['metacell'], uns['metacell_lab']")
    assert timing.startswith("partition finished in ")
