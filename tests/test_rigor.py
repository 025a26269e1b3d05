"""Detect, optimize and refine, against the R package's outputs and against known states."""

import itertools

import numpy as np
import pandas as pd
import pytest
from shared_data import get_shared_path, read_dataset

import metacell_lab as ml


def read_reference(name):
    return pd.read_csv(get_shared_path(f"reference/mcrigor/{name}"), index_col=0)


def get_dubious_labels(result):
    return set(result.table.index[result.table["verdict"] == "dubious"])


def count_cells_in_mixed_metacells(adata, key):
    return (adata.obs.groupby(key, observed=True)["state"].transform("nunique") > 1).sum()


@pytest.fixture(scope="module")
def pbmc():
    adata = read_dataset("pbmc_facs_zheng")
    adata.obs["supercell"] = read_reference("pbmc_membership.csv")["20"]
    return adata


@pytest.fixture(scope="module")
def seurat_genes():
    return get_shared_path("reference/mcrigor/pbmc_variable_genes.txt").read_text().split()


@pytest.fixture(scope="module")
def planted():
    return read_dataset("planted_13k")


def test_variable_genes_match_seurat(pbmc, seurat_genes):
    features = ml.detect(pbmc, "supercell", draws=12).features
    assert len(features) == 2000
    assert len(set(features) & set(seurat_genes)) >= 1990


def test_mcrigor_rule_reproduces_the_package(pbmc, seurat_genes):
    expected = read_reference("pbmc_detect_gamma20.csv.gz")
    table = ml.detect(pbmc, "supercell", rule="mcrigor", features=seurat_genes).table
    table = table.loc[expected.index]
    np.testing.assert_array_equal(table["size"], expected["size"])
    np.testing.assert_allclose(table["t_org"], expected["T_org"], rtol=1e-4)
    np.testing.assert_allclose(table["zero_rate"], expected["ZeroRate"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(table["mcdiv"], expected["TT_div"], rtol=0.03)
    assert (table["verdict"] == expected["mcRigor"]).mean() >= 0.9


def test_sweep_finds_the_packages_best_gamma(pbmc, seurat_genes):
    path = get_shared_path("reference/mcrigor/pbmc_membership.csv")
    sweep = ml.optimize(pbmc, path, rule="mcrigor", features=seurat_genes)
    expected = read_reference("pbmc_scores.csv")
    assert sweep.best["gamma"] == 10
    np.testing.assert_array_equal(sweep.scores["gamma"], expected.index)
    np.testing.assert_allclose(sweep.scores["zero_rate"], expected["ZeroRate"], rtol=0, atol=1e-9)
    np.testing.assert_array_equal(
        pbmc.obs["metacell_best"], read_reference("pbmc_membership.csv")["10"]
    )


def test_two_seeds_flag_the_same_metacells(pbmc):
    sets = [get_dubious_labels(ml.detect(pbmc, "supercell", seed=seed)) for seed in range(3)]
    assert min(len(a & b) / len(a | b) for a, b in itertools.combinations(sets, 2)) >= 0.9


def test_default_rule_finds_the_planted_mixtures(planted):
    states = planted.obs.groupby("planted", observed=True)["state"].nunique()
    mixed = set(states.index[states > 1])
    for min_effect, min_f_score in [(0, 0.95), (None, 0.9)]:
        found = get_dubious_labels(ml.detect(planted, "planted", min_effect=min_effect))
        assert 2 * len(found & mixed) / (len(found) + len(mixed)) >= min_f_score
        assert len(found - mixed) / (len(states) - len(mixed)) <= 0.025


def test_refine_halves_the_mixed_cells_and_loses_none(planted):
    result = ml.refine(planted, "planted")
    assert (
        count_cells_in_mixed_metacells(planted, "planted_refined")
        <= count_cells_in_mixed_metacells(planted, "planted") / 2
    )
    assert planted.obs["planted_refined"].notna().all()
    assert result.table["size"].sum() == planted.n_obs


def test_atac_mixtures_of_cell_types_are_dubious():
    adata = read_dataset("atac_bonemarrow_granja")
    first, second = adata.obs["cell_type"].value_counts().index[:2]
    cells = [np.flatnonzero(adata.obs["cell_type"] == kind)[:300] for kind in (first, second)]
    adata = adata[np.concatenate(cells)].copy()
    adata.obs["within"] = np.arange(600) // 60
    adata.obs["across"] = np.arange(600) % 10
    within, across = (ml.detect(adata, key, modality="atac") for key in ("within", "across"))
    assert across.table["effect_size"].min() > within.table["effect_size"].median()
    assert across.dub_rate == 1


def test_detect_writes_each_cells_verdict():
    adata = ml.datasets.demo()
    result = ml.detect(adata)
    verdicts = result.table["verdict"].loc[adata.obs["metacell"]]
    np.testing.assert_array_equal(adata.obs["metacell_verdict"], verdicts)
    assert result.dub_rate == (adata.obs["metacell_verdict"] == "dubious").mean()
    assert (
        adata.obs["metacell_verdict"][adata.obs["metacell_truth"] == "mixed"] == "dubious"
    ).all()


def test_explain_names_the_genes_that_separate_a_mixed_metacell():
    adata = ml.datasets.demo()
    label = ml.detect(adata).table["effect_size"].idxmax()
    result = ml.explain(adata, "metacell", label)
    assert adata.var.loc[result.drivers.index, "true_module"].notna().mean() > 0.9
    signs = np.sign(result.drivers).groupby(result.drivers.index.str.split("_").str[0]).mean()
    assert signs["BCELL"] * signs["NK"] == -1
    sides = (result.cells > 0).groupby(adata.obs["cell_type"], observed=True).mean()
    assert sorted(sides) == [0, 1]
    with pytest.raises(ml.MetacellError, match="not the label of a metacell"):
        ml.explain(adata, "metacell", "nothing")


def test_optimize_ranks_provided_built_in_and_custom_methods_together():
    def in_file_order(adata, gamma):
        return np.arange(adata.n_obs) // gamma

    adata = ml.datasets.demo()
    sweep = ml.optimize(
        adata,
        {"ready": ["gamma_10", "gamma_50"]},
        methods=["supercell", in_file_order],
        gammas=[20, 10],
        groupby="condition",
    )
    assert list(sweep.scores["method"]) == [
        *["supercell"] * 2,
        *["ready"] * 2,
        *["in_file_order"] * 2,
    ]
    assert sweep.best["score"] == sweep.scores["score"].max()
    assert adata.obs["metacell_best"].nunique() == sweep.best["n_metacells"]
    assert (adata.obs.groupby("metacell_best", observed=True)["condition"].nunique() == 1).all()
    again = ml.detect(adata, "metacell_best")
    assert (again.dub_rate, get_dubious_labels(again)) == (
        sweep.best["dub_rate"],
        get_dubious_labels(sweep.detection),
    )


def test_refine_keeps_trustworthy_metacells_and_donor_boundaries():
    adata = ml.datasets.demo()
    trustworthy = ml.detect(adata, cutoff=0.15).table.query("verdict != 'dubious'").index
    result = ml.refine(adata, dissolve=True)
    obs = adata.obs
    kept = obs[obs["metacell"].isin(trustworthy)]
    np.testing.assert_array_equal(kept["metacell"], kept["metacell_refined"])
    assert (obs.groupby("metacell_refined", observed=True)["donor"].nunique() == 1).all()
    assert (result.dub_rate, result.table["size"].sum()) == (0, adata.n_obs)


def test_a_partition_of_singletons_is_untested():
    adata = ml.datasets.demo()
    adata.obs["alone"] = np.arange(adata.n_obs)
    result = ml.detect(adata, "alone")
    assert set(result.table["verdict"]) == {"untested"}
    assert result.dub_rate == 0
    assert (result.untested_rate, set(result.table["reason"])) == (1, {"too few cells"})


def test_refine_leaves_no_fragments_and_limits_gammas():
    adata = ml.datasets.demo()
    table = ml.refine(adata, gammas=[4]).table
    assert table.loc[table.index.str.startswith("split"), "size"].min() >= 4
    with pytest.raises(ml.MetacellError, match="gammas has 51 values"):
        ml.refine(adata, gammas=range(3, 54))


def test_optimize_separates_embryo_stages_in_reads():
    cells = read_dataset("smartseq_embryo_deng")
    sweep = ml.optimize(cells)
    stage_counts = pd.crosstab(cells.obs["metacell_best"], cells.obs["stage"])
    assert len(stage_counts) >= 10
    assert stage_counts.max(axis=1).sum() >= 0.95 * cells.n_obs
    assert sweep.detection.null_model == "distribution_free"
    assert sweep.detection.table.query("verdict == 'dubious'")["drivers"].str.len().min() > 0


def test_multimodal_verdicts_are_written_and_stored():
    cells = read_dataset("citeseq_pbmc_mimitou")
    cells.obs["metacell"] = np.arange(cells.n_obs) % 10
    result = ml.detect(cells, modality=["rna", "adt"])
    assert result.table["modality"].mode().tolist() == ["rna, adt"]
    assert (cells.obs["metacell_verdict"] == "dubious").all()
    pd.testing.assert_frame_equal(
        ml.load(cells, "detect").modalities["adt"], result.modalities["adt"]
    )


def test_binarized_peaks_reveal_mixtures_of_related_states():
    peaks = ml.simulate(modality="atac", depth=5000, cells=800, genes=10_000, partitions=True)
    peaks.X.data[:] = 1
    ml.detect(peaks, modality="atac")
    is_dubious = peaks.obs["metacell_verdict"] == "dubious"
    rates = is_dubious.groupby(peaks.obs["metacell_truth"], observed=True).mean()
    assert rates["pure"] <= 0.04
    assert rates["mixed"] >= 0.9
