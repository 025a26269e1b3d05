"""Networks against the outputs of R's WGCNA, and on real data."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from shared_data import get_shared_path, read_dataset

import metacell_lab as ml

CUT = {"normalize": False, "deep_split": 2, "min_module_size": 20, "pam_respects_tree": False}
PAM = {
    "nopam": {"pam": False},
    "pam_dendro": {"pam_respects_tree": True},
    "pam_free": {"pam_respects_tree": False},
}


def read_reference(name):
    return pd.read_csv(get_shared_path(f"reference/wgcna/{name}"), index_col=0)


def get_module_numbers(result):
    """Modules as R numbers them: by size from 1, and 0 for grey."""
    return np.where(result.modules == "grey", 0, result.modules.cat.codes + 1)


@pytest.fixture(scope="module")
def values():
    return ad.AnnData(read_reference("expr_ref.csv.gz"))


@pytest.fixture(scope="module")
def merged(values):
    return ml.network(values, **CUT, merge_height=0.35, keep_tom=True)


def test_soft_threshold_matches_r(merged):
    expected = read_reference("soft_threshold.csv").drop(columns="truncated.R.sq").reset_index()
    assert merged.power == 12
    assert_allclose(merged.soft_threshold, expected, rtol=1e-4)


def test_tom_and_tree_match_r(merged):
    assert_allclose(merged.tom.iloc[:100, :100], read_reference("tom_first100.csv.gz"), 0, 1e-6)
    assert_allclose(
        merged.output["tree"]["height"], read_reference("dendrogram.csv").height, 0, 1e-6
    )
    assert_allclose(merged.genes.connectivity, read_reference("modules.csv").connectivity, 1e-5)


def test_colors_eigengenes_and_kme_match_r(merged):
    assert list(merged.modules) == list(read_reference("modules.csv").merged_colour)
    grey_last = [1, 2, 3, 4, 5, 6, 0]
    assert_allclose(merged.eigengenes, read_reference("eigengenes.csv").iloc[:, grey_last], 0, 1e-5)
    assert_allclose(merged.kme, read_reference("kme.csv.gz").iloc[:, grey_last], 0, 1e-5)


@pytest.mark.parametrize("pam", PAM)
@pytest.mark.parametrize("deep_split", range(5))
def test_cut_variants_match_r(values, deep_split, pam):
    result = ml.network(values, **CUT | PAM[pam] | {"deep_split": deep_split}, merge_height=0)
    assert_array_equal(
        get_module_numbers(result), read_reference("cutree_variants.csv")[f"ds{deep_split}_{pam}"]
    )


@pytest.mark.parametrize("height", [0.25, 0.3, 0.35, 0.4, 0.5, 0.7])
def test_merge_variants_match_r(values, height):
    result = ml.network(values, **CUT, merge_height=height)
    assert_array_equal(
        get_module_numbers(result), read_reference("merge_variants.csv")[f"h{height}"]
    )


def test_preservation_matches_r(values):
    ml.network(values, **CUT, merge_height=0)
    table = ml.preservation(values, ad.AnnData(read_reference("expr_test.csv.gz"))).table
    names = {
        "variance_explained": "propVarExplained.pres",
        "mean_kme": "meanSignAwareKME.pres",
        "mean_cor": "meanSignAwareCorDat.pres",
        "mean_adjacency": "meanAdj.pres",
        "cor_k": "cor.kIM",
        "cor_kme": "cor.kME",
        "cor_cor": "cor.cor",
    }
    observed = read_reference("preservation_observed.csv").iloc[2:]
    assert_allclose(table[list(names)], observed[list(names.values())], 0, 1e-5)
    first, second = (
        read_reference(f"preservation_{name}.csv")["Zsummary.pres"].iloc[2:]
        for name in ("z", "z_seed1")
    )
    assert_allclose(table.z_summary, (first + second) / 2, 0, (first - second).abs().max())


@pytest.fixture(scope="module")
def kang():
    cells = read_dataset("pbmc_ifnb_kang_8donors")
    ml.partition(cells, groupby=["donor", "condition"])
    metacells = ml.aggregate(cells)
    ml.network(metacells)
    return metacells


def test_an_interferon_module_follows_stimulation(kang):
    module = kang.var["module"]["ISG15"]
    sets = ml.enrichment(kang, get_shared_path("data/hallmark_v7.0.gmt")).table
    assert "INTERFERON" in sets[sets.module == module].sort_values("p_value").gene_set.iloc[0]
    row = ml.traits(kang, "condition", donor="donor").table.set_index("module").loc[module]
    assert (row.unit, row.n) == ("within donors", 8)
    assert row.correlation > 0.9 and row.q_value < 1e-4


def test_shuffled_conditions_reject_at_the_nominal_rate(kang):
    """Every way to swap the two conditions within donors, and as many shuffles of metacells."""
    metacells = kang.copy()
    donors = pd.factorize(kang.obs.donor)[0]
    is_first = kang.obs.condition == kang.obs.condition.iloc[0]
    random = np.random.default_rng(0)
    by_donor = is_first.groupby(donors)
    swaps = {f"swap{i}": is_first ^ ((i >> donors) & 1).astype(bool) for i in range(128)}
    shuffles = {f"shuffle{i}": by_donor.transform(random.permutation) for i in range(128)}
    metacells.obs = pd.concat([kang.obs, pd.DataFrame(swaps | shuffles)], axis=1)
    for names in (swaps, shuffles):
        rate = (ml.traits(metacells, list(names), donor="donor").table.p_value < 0.05).mean()
        assert 0.025 < rate < 0.075
