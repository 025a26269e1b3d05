import anndata as ad
import numpy as np
import pandas as pd
import pytest

import metacell_lab as ml


def compute_correlations(counts, genes=slice(None)):
    dense = counts.toarray()
    normalized = np.log1p(1e4 * dense / np.maximum(dense.sum(axis=1, keepdims=True), 1))
    return np.corrcoef(normalized[:, genes].T)


def get_upper_triangle(matrix):
    return matrix[np.triu_indices(len(matrix), 1)]


def test_the_demo_is_a_paired_study_that_saves(demo, tmp_path):
    assert demo.shape == (2000, 2500)
    assert (
        demo.obs.groupby(["donor", "condition"], observed=True)["cell_type"].nunique() == 4
    ).sum() == 16
    assert (
        demo.obs.groupby("metacell", observed=True)[["donor", "condition"]].nunique().max().max()
        == 1
    )
    states = demo.obs.groupby("metacell", observed=True)["state"].transform("nunique")
    assert ((states > 1) == (demo.obs["metacell_truth"] == "mixed")).all()
    demo.write_h5ad(tmp_path / "demo.h5ad")
    pd.testing.assert_frame_equal(ad.read_h5ad(tmp_path / "demo.h5ad").obs, demo.obs)


def test_mixed_metacells_of_the_demo_create_a_spurious_correlation(demo):
    metacells = ml.aggregate(demo)
    between = np.ix_(demo.var["true_module"] == "BCELL", demo.var["true_module"] == "NK")
    pure = metacells[metacells.obs["cell_type_purity"] == 1]
    assert compute_correlations(metacells.X)[between].mean() > 0.4
    assert compute_correlations(pure.X)[between].mean() < 0


def test_the_demos_modules_are_coexpressed_and_one_follows_the_condition(demo):
    metacells = ml.aggregate(demo)
    for module in demo.var["true_module"].cat.categories:
        assert (
            get_upper_triangle(
                compute_correlations(metacells.X, demo.var["true_module"] == module)
            ).mean()
            > 0.5
        )
    response = metacells[:, demo.var["true_module"] == "IFN"].to_df().sum(axis=1)
    means = response.groupby(metacells.obs["condition"], observed=True).mean()
    assert means["stimulated"] > 3 * means["control"]


def test_the_demos_gene_sets_name_its_genes(demo):
    sets = ml.datasets.demo_gene_sets()
    assert {gene for genes in sets.values() for gene in genes} <= set(demo.var_names)
    assert (demo.var.loc[sets["Interferon response"], "true_module"] == "IFN").mean() == 0.8


def test_depth_distribution_matches_the_options():
    adata = ml.simulate(cells=3000, genes=500, depth=5000, depth_spread=0.8)
    log_depths = np.log(adata.X.sum(axis=1).A1)
    assert np.exp(np.median(log_depths)) == pytest.approx(5000, rel=0.05)
    assert log_depths.std() == pytest.approx(0.8, rel=0.05)


def test_atac_is_sparse_and_nearly_binary():
    adata = ml.simulate(cells=200, modality="atac")
    assert adata.n_vars == 20000 and adata.var_names.str.fullmatch(r"chr1:\d+-\d+").all()
    assert (adata.X.data <= 2).mean() > 0.95


def test_null_data_keep_the_references_means_and_lose_its_modules(demo):
    null = ml.simulate("null", demo, variance_factor=0)
    assert null.shape == demo.shape and null.var_names.equals(demo.var_names)
    assert np.corrcoef(null.X.sum(axis=0).A1, demo.X.sum(axis=0).A1)[0, 1] > 0.995
    markers = demo.var["true_module"] == "TCELL"
    assert get_upper_triangle(compute_correlations(demo.X, markers)).mean() > 0.3
    assert abs(get_upper_triangle(compute_correlations(null.X, markers)).mean()) < 0.005


def test_correlation_bias_in_null_data_grows_with_the_variance_of_depth():
    def compute_bias(factor):
        null = ml.simulate("null", variance_factor=factor)
        return get_upper_triangle(
            compute_correlations(null.X, np.argsort(-null.X.sum(axis=0).A1)[:300])
        ).mean()

    none, low, usual, high = map(compute_bias, (0, 0.3, 1, 4))
    assert abs(none) < 0.002 and none < low < usual < high and usual > 0.01


def test_error_on_a_known_network_grows_with_the_variance_of_depth():
    def compute_error(factor):
        adata = ml.simulate("network", genes=200, variance_factor=factor)
        truth = get_upper_triangle(adata.varp["true_correlation"])
        return np.abs(get_upper_triangle(compute_correlations(adata.X))[truth == 0]).mean()

    assert compute_error(0) < compute_error(1) < compute_error(4)


def test_a_provided_network_is_drawn_on_the_genes_that_it_names(demo):
    genes = ["STRESS_1", "CYCLE_1", "STRESS_2"]
    expected = pd.DataFrame([[1, 0.8, 0], [0.8, 1, -0.5], [0, -0.5, 1]], genes, genes)
    demo.X = demo.X * 1000
    adata = ml.simulate("network", demo, correlation=expected[genes[::-1]], variance_factor=0)
    assert adata.var_names.tolist() == genes
    np.testing.assert_allclose(adata.varp["true_correlation"], expected)
    np.testing.assert_allclose(adata.to_df().corr("spearman"), expected, atol=0.06)
    fractions = adata.to_df() / adata.obs["depth"].iloc[0]
    np.testing.assert_allclose(fractions.mean(), adata.var["mean_share"], rtol=0.08)
    np.testing.assert_allclose(
        fractions.mean() ** 2 / fractions.var(), adata.var["gamma_shape"], rtol=0.2
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_state_size": 90}, "above max_state_size"),
        ({"cells": 10**9}, "cells=1000000000 exceeds the limit"),
        ({"variance_factor": 2}, 'pass kind="null"'),
        ({"kind": "null", "correlation": np.eye(10)}, 'pass kind="network"'),
        ({"kind": "null", "reference": "cells.h5ad"}, "must be an AnnData"),
        ({"kind": "network", "genes": 5000}, "at most 3,000 genes"),
        ({"kind": "network", "correlation": np.ones((2, 3))}, "square"),
        ({"kind": "network", "correlation": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"kind": "network", "correlation": [[1, np.nan], [np.nan, 1]]}, "no missing value"),
        ({"kind": "network", "correlation": 1.9 * np.eye(3) - 0.9}, "semi-definite"),
    ],
)
def test_impossible_requests_are_rejected(options, message):
    with pytest.raises(ml.MetacellError, match=message):
        ml.simulate(**options)


def test_a_network_on_the_demo_finds_its_modules(demo):
    pure = demo.obs["metacell"].where(demo.obs["metacell_truth"] == "pure")
    found = ml.network(ml.aggregate(demo, pure)).modules
    table = pd.crosstab(demo.var["true_module"], found).drop(columns="grey", errors="ignore")
    programs = table.loc[["IFN", "CYCLE", "STRESS", "TCELL", "MONO"]]
    assert programs.idxmax(axis=1).is_unique and (programs.max(axis=1) >= 50).all()
