"""`ml.partition`: groups, options, custom methods, and purity on real data."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from partition_metrics import compute_purity
from shared_data import get_shared_path, read_dataset

import metacell_lab as ml

METHODS = ["balanced", "supercell", "seacells", "lsmetacell", "random"]


@pytest.fixture
def cells(demo):
    return demo[::4].copy()


@pytest.mark.parametrize("method", METHODS)
def test_every_cell_is_accounted_for_within_its_group(cells, method):
    donor = cells.obs["donor"].to_numpy(object, copy=True)
    donor[:15] = ["one", *["two"] * 2, *["ten"] * 10, None, "empty"]
    cells.obs["donor"] = donor
    cells.X = sp.diags((~np.isin(np.arange(cells.n_obs), [14, 40])).astype("float32")) @ cells.X

    result = ml.partition(cells, method, 10, groupby=["donor", "cell_type"], key_added="built")

    obs, table, groups = cells.obs, result.table, result.groups
    crossed = obs.astype({"donor": str}).groupby("built", observed=True)[["donor", "cell_type"]]
    assert (crossed.nunique(dropna=False) == 1).all(axis=None)
    assert obs["built"].iloc[[14, 40]].isna().all()
    assert obs["built"].iloc[:14].notna().all()
    assert "no counts: 2 cells" in str(result)
    assert result.unassigned["n_cells"].sum() == obs["built"].isna().sum()
    assert table["size"].to_dict() == obs["built"].value_counts().to_dict()
    depths = pd.Series(np.ravel(cells.X.sum(axis=1)), obs.index).groupby(
        obs["built"], observed=True
    )
    assert table["library_size"].to_dict() == depths.sum().to_dict()
    assert groups["n_unassigned"].sum() == obs["built"].isna().sum()
    assert groups["n_cells"].sum() + groups["n_unassigned"].sum() == cells.n_obs
    assert result.gamma_reached == pytest.approx(table["size"].mean())
    assert (table["purity"] == 1).all()
    threshold = 0.75 * table["library_size"].mean()
    assert table["shallow"].tolist() == (table["library_size"] < threshold).tolist()


def test_random_pools_have_equal_sizes_and_ignore_the_counts(cells):
    table = ml.partition(cells, "random", 10, groupby="condition").table
    assert table["size"].between(9, 11).all()
    assert compute_purity(cells.obs["metacell"], cells.obs["state"]) < 0.3
    ml.partition(cells, "random", 10, groupby="condition", seed=1, key_added="reseeded")
    assert (cells.obs["reseeded"] != cells.obs["metacell"]).mean() > 0.8


def test_the_result_is_restored_from_h5ad(cells, tmp_path):
    result = ml.partition(cells, groupby="condition")
    cells.write_h5ad(tmp_path / "cells.h5ad")
    loaded = ml.load(ad.read_h5ad(tmp_path / "cells.h5ad"), job="partition")
    pd.testing.assert_frame_equal(loaded.table, result.table)
    pd.testing.assert_frame_equal(loaded.groups, result.groups)


def test_groups_share_one_cell_map_if_the_object_has_no_umap(cells):
    assert ml.partition(cells).output["cellMap"]["name"] == "UMAP"
    del cells.obsm["X_umap"]
    by_type, by_donor = (
        ml.partition(cells, groupby=column).output["cellMap"] for column in ("cell_type", "donor")
    )
    assert by_type["name"] == "PC"
    np.testing.assert_array_equal(by_type["x"], by_donor["x"])
    x = pd.Series(by_type["x"])
    assert x.groupby(cells.obs["state"].to_numpy()).transform("mean").var() > 0.8 * x.var()


@pytest.mark.parametrize("method", ["balanced", "supercell", "seacells"])
def test_use_rep_replaces_the_components(cells, method):
    true_labels = np.arange(cells.n_obs) % 2
    cells.obsm["own"] = (
        np.random.default_rng(0).normal(size=(cells.n_obs, 3)) + 30 * true_labels[:, None]
    )
    ml.partition(cells, method, use_rep="own")
    assert compute_purity(cells.obs["metacell"], true_labels) == 1


@pytest.mark.parametrize("method", ["supercell", "seacells"])
def test_excluded_genes_affect_library_sizes_but_not_the_embedding(method):
    rng = np.random.default_rng(0)
    true_labels = np.arange(400) % 2
    rates = np.ones((400, 120))
    rates[true_labels == 0, :10] = rates[true_labels == 1, 10:20] = 8
    cells = ad.AnnData(rng.poisson(rates))
    ml.partition(cells, method)
    assert compute_purity(cells.obs["metacell"], true_labels) == 1
    result = ml.partition(cells, method, exclude_genes=cells.var_names[:20])
    assert compute_purity(cells.obs["metacell"], true_labels) < 0.7
    assert result.table["library_size"].sum() == cells.X.sum()


def test_a_function_is_called_on_a_copy_of_each_group(cells):
    cells.obs["batch"] = ["tiny"] * 2 + ["a", "b"] * (cells.n_obs // 2 - 1)
    before, batches = cells.X.sum(), []

    def label_in_order(part, gamma):
        batches.append(set(part.obs["batch"]))
        part.X = part.X * 0
        labels = pd.Series(np.arange(part.n_obs) // gamma, part.obs_names)
        labels.iloc[0] = -1
        return labels[::-1]

    result = ml.partition(cells, label_in_order, 50, groupby="batch")
    assert batches == [{"a"}, {"b"}]
    assert cells.X.sum() == before
    assert result.groups["n_metacells"].tolist() == [1, 5, 5]
    assert np.flatnonzero(cells.obs["metacell"].isna()).tolist() == [2, 3]
    assert "label_in_order gave them no label: 2 cells" in str(result)


def test_lsmetacell_accepts_a_similarity_in_any_form(cells):
    true_labels = np.arange(cells.n_obs) % 2
    same = true_labels[:, None] == true_labels
    cells.obsp["same"] = sp.csr_matrix(same)
    named = pd.DataFrame(same, cells.obs_names, cells.obs_names).iloc[::-1]
    partitions = []
    for similarity in ("same", same, named):
        ml.partition(cells, "lsmetacell", similarity=similarity, one_population=True)
        partitions.append(cells.obs["metacell"].cat.codes.tolist())
    assert partitions[0] == partitions[1] == partitions[2]
    assert compute_purity(partitions[0], true_labels) > 0.9


LSMETACELL_OPTIONS = {"method": "lsmetacell", "one_population": True}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lsmetacell"}, "one_population=True"),
        ({"variant": "primary"}, "options of LSMetacell"),
        ({"use_rep": "X_umap", "exclude_genes": ["IFN_1"]}, "no effect on use_rep"),
        (LSMETACELL_OPTIONS | {"similarity": "absent"}, "not a key of obsp"),
        (LSMETACELL_OPTIONS | {"similarity": np.ones((3, 3))}, "500 by 500"),
        (LSMETACELL_OPTIONS | {"similarity": np.full((500, 500), np.nan)}, "NaN"),
        ({"method": lambda part, gamma: None}, "one label for each cell"),
        ({"method": lambda part, gamma: part}, "one label for each cell"),
        ({"method": lambda part, gamma: [1, 2]}, "The result of <lambda>"),
    ],
)
def test_invalid_options_leave_the_object_unchanged(cells, options, message):
    before = cells.obs.copy()
    with pytest.raises(ml.MetacellError, match=message):
        ml.partition(cells, **options)
    pd.testing.assert_frame_equal(cells.obs, before)


def test_true_states_are_more_compact_and_better_separated_than_random_pools(demo):
    demo.obs["random"] = np.random.default_rng(0).permutation(demo.obs["state"])
    true, random = (ml.compactness(demo, key).table for key in ("state", "random"))
    assert true["size"].to_dict() == demo.obs["state"].value_counts().to_dict()
    assert true["compactness"].median() < 0.1 * random["compactness"].median()
    ratio = [(t["separation"] / t["compactness"] ** 0.5).median() for t in (true, random)]
    assert ratio[0] > 3 * ratio[1]


@pytest.mark.parametrize("method", ["supercell", "seacells"])
@pytest.mark.parametrize(
    ("name", "label"), [("pbmc_facs_zheng", "celltype"), ("pbmc_ifnb_kang_8donors", "cell_type")]
)
def test_purity_matches_the_original_package(method, name, label):
    cells = read_dataset(name)
    reference = pd.read_csv(
        get_shared_path(f"reference/partitions/{name}.{method}.csv"), index_col=0
    )
    for gamma in (20, 50):
        table = ml.partition(cells, method, gamma).table
        purity = compute_purity(cells.obs["metacell"], cells.obs[label])
        assert (
            purity
            >= compute_purity(reference.loc[cells.obs_names, str(gamma)], cells.obs[label]) - 0.02
        )
        assert np.average(table["purity"], weights=table["size"]) == pytest.approx(purity)
        assert len(table) == pytest.approx(cells.n_obs / gamma, rel=0.02)


@pytest.mark.parametrize("method", ["supercell", "seacells"])
def test_atac_metacells_contain_one_cell_type(method):
    cells = ml.simulate(cells=600, genes=4000, modality="atac")
    ml.partition(cells, method, modality="atac")
    assert compute_purity(cells.obs["metacell"], cells.obs["cell_type"]) > 0.95
