"""The balanced method, mostly on counts simulated with NumPy."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from partition_metrics import compute_cv, compute_purity
from scipy import stats
from shared_data import get_shared_path, read_dataset

import metacell_lab as ml


def simulate_cell_types(sizes, depths=1500, depth_sd=0.5, genes=400, markers=25, seed=0):
    """Return Poisson counts of cell types that have disjoint marker genes."""
    rng = np.random.default_rng(seed)
    profiles = np.tile(rng.gamma(0.7, 1, genes) + 0.05, (len(sizes), 1))
    for type_code, profile in enumerate(profiles):
        profile[type_code * markers : (type_code + 1) * markers] *= 8
    profiles /= profiles.sum(axis=1, keepdims=True)
    type_codes = np.repeat(range(len(sizes)), sizes)
    depth = np.broadcast_to(depths, len(sizes))[type_codes] * rng.lognormal(
        0, depth_sd, len(type_codes)
    )
    data = ad.AnnData(sp.csr_matrix(rng.poisson(profiles[type_codes] * depth[:, None]), dtype="f4"))
    data.obs["true_type"] = pd.Categorical(type_codes.astype(str))
    return data


def compute_correlations(data):
    sums = ml.aggregate(data, "metacell").X.toarray()
    values = np.log1p(1e4 * sums / sums.sum(axis=1, keepdims=True))
    return np.corrcoef(values.T)[np.triu_indices(data.n_vars, 1)]


@pytest.mark.parametrize("gamma", [20, 50])
def test_depth_is_even_and_types_stay_apart_where_they_differ_in_depth(gamma):
    data = simulate_cell_types([1200, 700, 600, 500], depths=[600, 1500, 2500, 6000])
    table = ml.partition(data, gamma=gamma).table
    assert len(table) == 3000 / gamma
    assert compute_cv(table["library_size"]) <= 0.07
    assert compute_purity(data.obs["metacell"], data.obs["true_type"]) > 0.995


@pytest.mark.parametrize("gamma", [20, 75])
def test_a_rare_population_keeps_a_metacell_flagged_as_shallow(gamma):
    data = simulate_cell_types([1500, 900, 585, 15], depths=[1500, 1500, 1500, 800], seed=1)
    table = ml.partition(data, gamma=gamma).table
    is_rare = data.obs["true_type"] == "3"
    (rare_label,) = data.obs.loc[is_rare, "metacell"].unique()
    assert table.loc[rare_label, "size"] == 15
    assert list(table.index[table["shallow"]]) == [rare_label]
    assert compute_cv(table["library_size"].drop(rare_label)) <= 0.07


def test_a_rare_population_is_found_among_more_cells_than_the_microcluster_sample():
    data = simulate_cell_types(
        [9000, 6000, 4900, 100], depths=[800, 800, 800, 500], genes=200, seed=3
    )
    ml.partition(data, gamma=100)
    rare_label = data.obs.loc[data.obs["true_type"] == "3", "metacell"]
    assert rare_label.nunique() == 1
    assert (data.obs["metacell"] == rare_label.iloc[0]).sum() == 100


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_type_stays_apart_among_states_of_one_or_two_metacells(seed):
    data = ml.simulate(cells=3000, genes=800, min_state_size=100, max_state_size=140, seed=seed)
    is_rare = (data.obs["cell_type"] == "Monocyte").to_numpy()
    data = data[~is_rare | (is_rare.cumsum() <= 12)].copy()
    ml.partition(data, gamma=75, seed=seed)
    (rare_label,) = data.obs.loc[data.obs["cell_type"] == "Monocyte", "metacell"].unique()
    assert (data.obs["metacell"] == rare_label).sum() == 12


def test_distinct_states_of_one_or_two_metacells_stay_pure_at_a_moderate_depth_cv():
    sizes = {"min_state_size": 60, "max_state_size": 300}
    data = ml.simulate(cells=3000, genes=800, depth=6000, cell_types=8, **sizes, seed=4)
    assert compute_cv(ml.partition(data, gamma=50).table["library_size"]) <= 0.13
    assert compute_purity(data.obs["metacell"], data.obs["state"]) >= 0.995


def test_planted_states_are_not_mixed_to_even_the_depth():
    data = read_dataset("planted_13k")
    ml.partition(data)
    assert compute_purity(data.obs["metacell"], data.obs["state"]) >= 0.97


def test_rare_nk_cells_next_to_cytotoxic_t_cells_keep_a_metacell():
    data = read_dataset("pbmc_facs_zheng")
    data = data[data.obs["celltype"] != "CD34+"]
    is_nk = (data.obs["celltype"] == "CD56+ NK").to_numpy()
    is_retained = ~is_nk | (is_nk.cumsum() <= 0.005 * (~is_nk).sum())
    data, is_nk = data[is_retained].copy(), is_nk[is_retained]
    ml.partition(data, gamma=50)
    nk_fractions = pd.Series(is_nk).groupby(data.obs["metacell"].to_numpy()).transform("mean")
    assert (nk_fractions[is_nk] >= 0.8).mean() >= 0.75


def test_shallow_states_are_kept_purer_than_by_seacells():
    data = ml.simulate(cells=3000, depth=800, depth_spread=0.6, state_spread=0.2, seed=5)

    def measure_purity(method):
        ml.partition(data, method)
        return compute_purity(data.obs["metacell"], data.obs["state"])

    assert measure_purity("balanced") > measure_purity("seacells")


def test_types_confounded_with_depth_are_not_regressed_out():
    data = simulate_cell_types([800, 800], depths=[500, 4000], depth_sd=0.1, markers=8)
    ml.partition(data)
    assert compute_purity(data.obs["metacell"], data.obs["true_type"]) > 0.99


def test_depth_is_even_across_groups():
    data = simulate_cell_types([1000, 1000], depths=[1000, 3000])
    table = ml.partition(data, groupby="true_type").table
    assert len(table) == 100
    assert compute_cv(table["library_size"]) <= 0.07


def test_small_groups_do_not_mix_cell_types_to_even_the_depth():
    sizes = [700, 400, 200, 150, 150]
    data = simulate_cell_types(sizes, depths=[600, 2500, 700, 500, 1200], markers=12, seed=7)
    data.obs["donor"] = np.random.default_rng(0).integers(10, size=data.n_obs).astype(str)
    result = ml.partition(data, groupby="donor")
    assert compute_purity(data.obs["metacell"], data.obs["true_type"]) > 0.97
    assert result.gamma_reached == pytest.approx(20, rel=0.05)
    assert result.table["size"].min() >= 5


def test_kang_by_donor_and_condition_is_pure_without_reading_the_labels():
    data = read_dataset("pbmc_ifnb_kang_8donors")
    truth = data.obs.pop("cell_type")
    result = ml.partition(data, groupby=["donor", "condition"])
    assert compute_purity(data.obs["metacell"], truth) >= 0.84
    assert result.gamma_reached == pytest.approx(20, rel=0.05)


def test_a_group_of_low_depth_is_shallow_relative_to_the_study():
    data = simulate_cell_types([500, 20], depths=[2000, 300])
    table = ml.partition(data, groupby="true_type").table
    assert table["shallow"].tolist() == (table["group"] == "1").tolist()


@pytest.mark.parametrize(("genes", "group_count"), [(150, 1), (600, 1), (150, 16)])
def test_uneven_depth_creates_no_false_correlation(genes, group_count):
    data = simulate_cell_types([3000], depth_sd=0.7, genes=genes, seed=2)
    data.obs["donor"] = (np.arange(data.n_obs) % group_count).astype(str)

    def measure_false_positive_rate(method):
        degrees_of_freedom = len(ml.partition(data, method, groupby="donor").table) - 2
        r = compute_correlations(data)
        return np.mean(
            2 * stats.t.sf(np.abs(r) * np.sqrt(degrees_of_freedom / (1 - r**2)), degrees_of_freedom)
            < 0.05
        )

    assert measure_false_positive_rate("balanced") <= 0.06
    assert measure_false_positive_rate("supercell") > 0.12


def test_a_few_abundant_genes_that_vary_create_no_false_correlation():
    rng = np.random.default_rng(6)
    fractions = rng.gamma(4, 1, (3000, 400)) * rng.gamma(2, 1, 400)
    fractions[:, :3] = rng.gamma(0.5, 600, (3000, 3))
    depths = 5000 * rng.lognormal(0, 0.4, (3000, 1)) / fractions.sum(axis=1).mean()
    data = ad.AnnData(sp.csr_matrix(rng.poisson(fractions * depths), dtype="f4"))
    ml.partition(data)
    actual = np.nanmean(compute_correlations(data))
    data.obs["metacell"] = pd.Categorical(rng.permutation(data.obs["metacell"]))
    assert actual < np.nanmean(compute_correlations(data)) + 0.03


def test_correlations_are_closer_to_known_networks_than_the_peers():
    def measure_errors(seed):
        data = ml.simulate("network", cells=2000, genes=400, depth_spread=0.6, seed=seed)
        truth = data.varp["true_correlation"][np.triu_indices(400, 1)]
        for method in ["balanced", "supercell", "seacells", "lsmetacell"]:
            ml.partition(data, method, one_population=method == "lsmetacell")
            yield np.sqrt(np.mean((compute_correlations(data) - truth) ** 2))

    # SEACells' error varies twofold between seeds, and is the lowest for seed 5.
    actual, *peers = np.mean([list(measure_errors(seed)) for seed in [5, 6, 7]], axis=0)
    assert actual < min(peers)


def test_on_sorted_cells_the_score_exceeds_that_of_the_original_supercell():
    data = read_dataset("pbmc_facs_zheng")
    peer = pd.read_csv(
        get_shared_path("reference/partitions/pbmc_facs_zheng.supercell.csv"), index_col=0
    )
    data.obs["peer"] = peer["20"]
    assert compute_cv(ml.partition(data).table["library_size"]) <= 0.1
    actual, reference = (ml.detect(data, key, rule="mcrigor") for key in ["metacell", "peer"])
    assert actual.score > max(reference.score, 0.6)
    assert actual.dub_rate < 0.75 * reference.dub_rate
    truth = data.obs["celltype"]
    assert compute_purity(data.obs["metacell"], truth) >= compute_purity(data.obs["peer"], truth)
