import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.cluster.hierarchy import average, fcluster
from scipy.spatial.distance import squareform
from shared_data import get_shared_path, read_dataset

import metacell_lab as ml

GENES = [f"{module}_{i}" for i in (1, 2, 3, 4) for module in ("TCELL", "IFN", "MONO")]


@pytest.fixture(scope="module")
def tested_cells(_demo):
    adata = _demo.copy()
    ml.detect(adata)
    return adata


@pytest.fixture
def adata(tested_cells):
    return tested_cells.copy()


def normalize_counts(adata, genes, by=None):
    counts = pd.DataFrame(adata.X.toarray(), columns=adata.var_names, dtype=float)
    if by is not None:
        counts = counts.groupby(adata.obs[by].astype(str).to_numpy()).sum()
    return np.log1p(1e4 * counts[genes].div(counts.sum(axis=1), axis=0))


def drop_dubious(adata):
    return adata[adata.obs["metacell_verdict"] != "dubious"]


def compute_pair_correlations(adata, genes):
    return squareform(normalize_counts(adata, genes, "metacell").corr(), checks=False)


def assert_matches_pandas(adata, cells, metacells, trustworthy):
    genes = list(cells.index)
    expected = [
        normalize_counts(adata, genes),
        normalize_counts(adata, genes, "metacell"),
        normalize_counts(drop_dubious(adata), genes, "metacell"),
    ]
    for actual, values in zip([cells, metacells, trustworthy], expected, strict=True):
        pd.testing.assert_frame_equal(actual, values.corr(), atol=1e-5, check_names=False)


def has_note(result, text):
    return any(text in note for note in result.notes)


def test_three_matrices_match_pandas_in_one_order(adata):
    result = ml.coexpression(adata, "metacell", GENES)
    assert sorted(result.genes) == sorted(GENES)
    assert_matches_pandas(adata, result.cells, result.all, result.trustworthy)
    expected = normalize_counts(adata, result.genes, "metacell").loc[result.expression.index]
    np.testing.assert_allclose(result.expression, expected, atol=1e-5)


def test_scipy_clusters_are_contiguous_in_the_gene_order(adata):
    tree = average(squareform(1 - ml.coexpression(adata).all.to_numpy(), checks=False))
    for clusters in range(2, 20):
        labels = fcluster(tree, clusters, "maxclust")
        assert np.count_nonzero(np.diff(labels)) == clusters - 1


def test_unassigned_cells_are_excluded(adata):
    selected = adata.obs["donor"] != adata.obs["donor"].iloc[0]
    adata.obs["metacell"] = adata.obs["metacell"].where(selected)
    result = ml.coexpression(adata, genes=GENES)
    assert_matches_pandas(adata[selected], result.cells, result.all, result.trustworthy)
    assert has_note(result, f"{(~selected).sum():,} cells")


@pytest.mark.parametrize("stale", [False, True])
def test_missing_or_stale_verdicts_are_recomputed_and_not_written(adata, stale):
    expected = ml.coexpression(adata)
    verdicts = adata.obs.pop("metacell_verdict")
    if stale:
        adata.obs["metacell_verdict"] = np.random.default_rng(0).permutation(verdicts)
    before = adata.obs.copy()
    result = ml.coexpression(adata)
    pd.testing.assert_frame_equal(result.trustworthy, expected.trustworthy)
    pd.testing.assert_frame_equal(adata.obs, before)
    assert has_note(result, "tested here")
    assert not has_note(expected, "tested here")


def test_matrices_are_equal_without_dubious_metacells(adata):
    adata.obs["metacell_verdict"] = "trustworthy"
    result = ml.coexpression(adata)
    assert result.all.shape == (40, 40)
    assert result.trustworthy.equals(result.all)
    assert result.pairs.empty
    assert has_note(result, "No metacell is dubious")


def test_trustworthy_matrix_is_nan_if_all_metacells_are_dubious(adata):
    adata.obs["metacell_verdict"] = "dubious"
    result = ml.coexpression(adata, condition="condition", donor="donor")
    assert result.trustworthy["control"].isna().all(axis=None)
    assert result.all["control"].notna().all(axis=None)
    assert result.tests["p_value"].isna().tolist() == [True, False]
    assert has_note(result, "ml.refine")
    assert has_note(result, "On trustworthy metacells, the donor test excludes 16 of 16")


def test_too_few_donors_adds_a_note(adata):
    selected = adata[adata.obs["donor"].cat.codes < 3].copy()
    result = ml.coexpression(selected, condition="condition", donor="donor")
    assert has_note(result, "cannot give p below 0.25")


def test_too_few_metacells_gives_nan_correlations(adata):
    adata.obs["condition_verdict"] = "untested"
    result = ml.coexpression(adata, "condition")
    assert result.all.isna().all(axis=None)
    assert result.cells.notna().all(axis=None)
    assert has_note(result, "smaller gamma")


def test_a_constant_gene_is_nan_and_last(adata):
    adata.X.data[adata.X.indices == adata.var_names.get_loc("IFN_1")] = 0
    result = ml.coexpression(adata, genes=GENES)
    assert result.genes[-1] == "IFN_1"
    for matrix in (result.cells, result.all, result.trustworthy):
        assert matrix["IFN_1"].isna().all()
        assert matrix.iloc[:-1, :-1].notna().all(axis=None)
    assert has_note(result, "IFN_1")


def test_pairs_list_the_correlations_that_mixed_metacells_created(adata):
    result = ml.coexpression(adata)
    pair = result.pairs.iloc[0]
    assert {pair.gene_a.split("_")[0], pair.gene_b.split("_")[0]} == {"BCELL", "NK"}
    assert pair.r_all == result.all.loc[pair.gene_a, pair.gene_b] > 0.3
    assert pair.r_trustworthy == result.trustworthy.loc[pair.gene_a, pair.gene_b] < 0.1
    assert pair.r_cells == result.cells.loc[pair.gene_a, pair.gene_b] < 0.1


def test_each_condition_is_correlated_on_its_own_cells(adata):
    result = ml.coexpression(adata, genes=GENES, condition="condition", donor=False)
    assert list(result.cells) == ["control", "stimulated"]
    for level in result.cells:
        matrices = result.cells[level], result.all[level], result.trustworthy[level]
        assert_matches_pandas(adata[adata.obs["condition"] == level], *matrices)
    assert result.tests["p_value"].isna().all()
    assert has_note(result, "Pass donor=")


def test_a_metacell_that_mixes_conditions_is_split(adata):
    adata.obs["half"] = np.where(adata.obs.groupby("metacell", observed=True).cumcount() % 2, *"ab")
    result = ml.coexpression(adata, genes=GENES, condition="half")
    matrices = result.cells["a"], result.all["a"], result.trustworthy["a"]
    assert_matches_pandas(adata[adata.obs["half"] == "a"], *matrices)
    assert has_note(result, "Split by condition")


@pytest.mark.parametrize("paired", [True, False])
def test_module_tests_match_scipy(adata, paired):
    if not paired:
        adata.obs["donor"] = adata.obs["donor"].astype(str) + adata.obs["condition"].astype(str)
    genes = [f"CYCLE_{i}" for i in range(1, 9)]
    options = {"condition": "condition", "donor": "donor", "modules": {"cycle": genes}}
    tests = ml.coexpression(adata, **options).tests.set_index("metacells")
    for name, cells in (("all", adata), ("trustworthy", drop_dubious(adata))):
        sides = [cells[cells.obs["condition"] == level] for level in ("stimulated", "control")]
        pairs = [compute_pair_correlations(side, genes) for side in sides]
        means = [
            [
                compute_pair_correlations(side[side.obs["donor"] == donor], genes).mean()
                for donor in sorted(side.obs["donor"].unique())
            ]
            for side in sides
        ]
        permutation = stats.permutation_test(
            means,
            lambda x, y, axis: x.mean(axis) - y.mean(axis),
            permutation_type="samples" if paired else "independent",
            n_resamples=np.inf,
        )
        wilcoxon = stats.mannwhitneyu(*pairs, alternative="greater", method="asymptotic")
        actual = tests.loc[name]
        assert actual.difference == pytest.approx(permutation.statistic, abs=1e-5)
        assert actual.p_value == pytest.approx(permutation.pvalue)
        assert actual.wilcoxon_p == pytest.approx(wilcoxon.pvalue)
        assert actual.r_condition == pytest.approx(pairs[0].mean(), abs=1e-5)


def test_modules_come_from_a_series_or_an_anndata(adata):
    adata.var["module"] = adata.var["true_module"].cat.add_categories("grey").fillna("grey")
    options = {"condition": "condition", "reference": "stimulated"}
    tests = ml.coexpression(adata, modules=adata, **options).tests
    assert tests.equals(ml.coexpression(adata, modules=adata.var["true_module"], **options).tests)
    leading = tests.loc[tests["difference"].idxmin()]
    assert (leading.module, leading.condition, leading.p_value) == ("IFN", "control", 2 / 2**8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"genes": ["IFN_1", "IFN_1"]}, "from 2 to 2,000"),
        ({"condition": "metacell"}, "at most 24"),
        ({"condition": "condition", "reference": "contrl"}, "control"),
        (
            {"condition": "condition", "modules": {"mouse": ["Cd3e"]}},
            "names none of the object's genes",
        ),
    ],
)
def test_errors_name_the_cause(adata, options, message):
    with pytest.raises(ml.MetacellError, match=message):
        ml.coexpression(adata, **options)


def test_shuffled_conditions_reject_at_the_nominal_rate():
    adata = read_dataset("pbmc_ifnb_kang_8donors")
    adata = adata[:, np.argsort(-adata.X.getnnz(0), kind="stable")[:1000]].copy()
    ml.partition(adata, method="supercell", gamma=10, groupby=["donor", "condition"])
    adata.obs["metacell_verdict"] = "trustworthy"
    options = {
        "condition": "shuffled",
        "donor": "donor",
        "modules": get_shared_path("data/hallmark_v7.0.gmt"),
    }
    by_metacell = adata.obs.groupby("metacell", observed=True)[["donor", "condition"]].first()
    random = np.random.default_rng(0)
    tests = []
    for _ in range(20):
        shuffled = by_metacell.groupby("donor", observed=True)["condition"].transform(
            random.permutation
        )
        adata.obs["shuffled"] = shuffled[adata.obs["metacell"]].to_numpy()
        tests.append(ml.coexpression(adata, genes=adata.var_names[:2], **options).tests)
    rejected = (pd.concat(tests)["p_value"] <= 0.05).mean()
    assert 0.02 < rejected < 0.08
