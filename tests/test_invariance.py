"""Every job gives the same result for every form of the same input."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from objects import assert_unchanged, create_small_adata, log_normalize, save_and_reload

import metacell_lab as ml

GENES = [f"G{i}" for i in range(12)]
QUICK = {"draws": 10, "seed": 1}


def select_numeric(table):
    return table.select_dtypes("number").to_numpy(float)


def aggregate_cells(adata):
    return adata.X.toarray()


def build_partition(method):
    return lambda adata: ml.partition(adata, method, 6, groupby="donor").output["membership"]


JOBS = {
    "balanced": build_partition("balanced"),
    "supercell": build_partition("supercell"),
    "seacells": build_partition("seacells"),
    "lsmetacell": build_partition("lsmetacell"),
    "detect": lambda adata: select_numeric(ml.detect(adata, "mc", **QUICK).table),
    "optimize": lambda adata: select_numeric(ml.optimize(adata, ["mc", "donor"], **QUICK).scores),
    "refine": lambda adata: ml.refine(adata, "mc", **QUICK).output["membership"],
    "explain": lambda adata: ml.explain(adata, "mc", adata.obs["mc"].iloc[0]).output["loadings"],
    "aggregate": lambda adata: aggregate_cells(ml.aggregate(adata, "mc")),
    "coexpression": lambda adata: select_numeric(ml.coexpression(adata, "mc", genes=GENES).all),
}


def create_dense_integer_view(adata, directory):
    adata.X = adata.X.toarray().astype(np.int16)
    return ad.concat([adata, adata[:9]], index_unique="_")[:120]


def convert_to_cellxgene(adata, directory):
    adata.var = pd.DataFrame({"feature_name": adata.var_names}, [f"ENSG{i}" for i in range(60)])
    adata.raw = adata.copy()
    adata.X = log_normalize(adata.X)
    return adata[:, 5:40].copy()


def open_backed(adata, directory):
    adata.X = adata.X.tocsc()
    adata.write_h5ad(directory / "a.h5ad")
    return ad.read_h5ad(directory / "a.h5ad", backed="r")


def rename_labels(adata, directory):
    adata.obs["mc"] = 11.0 - np.arange(120) // 10
    adata.obs["donor"] = adata.obs["donor"].map({"d0": "NK/T", "d1": "=细胞"})
    return adata


@pytest.mark.parametrize("job", JOBS)
def test_result_is_independent_of_storage_label_names_and_worker_count(job, tmp_path, monkeypatch):
    monkeypatch.setattr(ml.settings, "workers", 2)
    expected = JOBS[job](create_small_adata())
    for form in (create_dense_integer_view, convert_to_cellxgene, open_backed, rename_labels):
        actual = JOBS[job](form(create_small_adata(), tmp_path))
        np.testing.assert_array_equal(actual, expected, err_msg=form.__name__)
    monkeypatch.setattr(ml.settings, "workers", 1)
    np.testing.assert_array_equal(JOBS[job](create_small_adata()), expected, err_msg="one worker")


@pytest.fixture(scope="module")
def metacells():
    return ml.aggregate(ml.datasets.demo()[:, :300], "gamma_20")


def compute_network_values(metacells):
    network = ml.network(metacells, power=8)
    return [
        network.kme.to_numpy(),
        select_numeric(ml.traits(metacells, "condition", donor="donor").table),
        select_numeric(ml.preservation(metacells, metacells.copy(), permutations=10).table),
        ml.module_scores(metacells, network).output["scores"],
    ]


@pytest.mark.parametrize("kind", ["h5ad", "zarr"])
def test_storage_changes_no_network_and_networks_save_and_load(metacells, tmp_path, kind):
    other = metacells.copy()
    other.layers["sums"] = other.X.toarray().astype(np.int64)
    other.X = log_normalize(other.X)
    other.obs["condition"] = other.obs["condition"].cat.rename_categories(["a/b", "=c"])
    np.testing.assert_equal(compute_network_values(other), compute_network_values(metacells.copy()))
    back = save_and_reload(other, tmp_path, kind)
    for job in ("network", "traits", "preservation", "module_scores"):
        assert repr(ml.load(back, job)) == repr(ml.load(other, job))
    assert ml.network(back, power=6).options["power"] == 6


def create_edge_case_adata():
    """Twenty cells: an empty one, groups of one and two, missing labels, and repeated names."""
    adata = create_small_adata(cells=20, genes=15)
    counts = adata.X.toarray()
    counts[3], counts[:, 4] = 0, 0
    adata.X = sp.csr_matrix(counts)
    adata.obs["donor"] = ["one", "two", "two", "empty", None, *["rest"] * 15]
    adata.obs["mc"] = [0, 1, 1, 2, -1, *[3] * 7, *[4] * 8]
    adata.obs_names = [f"cell{i % 19}" for i in range(20)]
    adata.var_names = [f"G{i % 14}" if i != 14 else "G13" for i in range(15)]
    return adata


@pytest.mark.filterwarnings("ignore:.*names are not unique")
@pytest.mark.parametrize("job", JOBS)
def test_object_with_unusual_elements_is_preserved_and_can_be_saved(job, tmp_path):
    adata = create_edge_case_adata()
    if job == "explain":
        adata = adata[::-1].copy()
    before = adata.copy()
    assert len(JOBS[job](adata))
    back = save_and_reload(adata, tmp_path, "h5ad")
    assert list(back.obs) == list(adata.obs)
    assert (adata.X != before.X).nnz == 0
    if "metacell" in adata.obs:
        assert np.flatnonzero(adata.obs["metacell"].isna()).tolist() == [3]


@pytest.mark.parametrize("job", JOBS)
def test_normalized_values_are_rejected_without_modification(job):
    adata = create_small_adata()
    adata.X = log_normalize(adata.X)
    before = adata.copy()
    with pytest.raises(ml.MetacellError, match="X holds log-normalized values"):
        JOBS[job](adata)
    assert_unchanged(adata, before)


@settings(max_examples=8)
@given(st.integers(0, 2**16), st.integers(1, 40))
def test_sums_and_cells_are_conserved_in_any_order(seed, metacells):
    rng = np.random.default_rng(seed)
    adata = create_small_adata(seed=seed)
    adata.obs["mc"] = rng.integers(-1, metacells, 120)
    assigned = adata[adata.obs["mc"] >= 0]
    sums = (
        pd.DataFrame(aggregate_cells(assigned), assigned.obs["mc"].astype(str)).groupby("mc").sum()
    )
    for cells in (adata, adata[rng.permutation(120)].copy()):
        result = ml.aggregate(cells, "mc")
        np.testing.assert_array_equal(aggregate_cells(result[sums.index]), sums)
        assert result.obs["size"].sum() == assigned.n_obs


@settings(max_examples=4)
@given(st.permutations(range(120)))
def test_cell_order_changes_no_deterministic_statistic(order):
    def compute_statistics(adata):
        table = ml.detect(adata, "mc", **QUICK).table.sort_index()
        correlations = ml.coexpression(adata, "mc", genes=GENES)
        return (
            table[["size", "n_features", "zero_rate", "t_org"]],
            correlations.cells.loc[GENES, GENES],
            correlations.all.loc[GENES, GENES],
        )

    for actual, expected in zip(
        compute_statistics(create_small_adata()[order].copy()),
        compute_statistics(create_small_adata()),
        strict=True,
    ):
        pd.testing.assert_frame_equal(actual, expected, rtol=1e-4, atol=1e-5)
