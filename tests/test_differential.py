import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.sparse as sp
import scipy.stats

import metacell_lab as ml

GENE_COUNT = 400
CHANGED = [f"g{gene}" for gene in range(30)]


def simulate_study(donor_count=8, is_paired=False, levels=("ctrl", "stim"), fold=4.0, seed=0):
    """Return 20 cells per sample. Genes vary by sample, and `CHANGED` follow the last level."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"d{donor}", level)
        for donor in range(donor_count)
        for level in (levels if is_paired else [levels[donor % len(levels)]])
    ]
    samples = pd.DataFrame(rows, columns=["donor", "condition"])
    rates = rng.lognormal(0, 1, GENE_COUNT) * rng.gamma(25, 1 / 25, (len(samples), GENE_COUNT))
    if is_paired:
        rates *= rng.lognormal(0, 0.8, (donor_count, GENE_COUNT)).repeat(len(levels), axis=0)
    rates[samples["condition"] == levels[-1], : len(CHANGED)] *= fold
    codes = np.arange(len(samples)).repeat(20)
    obs = samples.iloc[codes].set_axis([f"c{i}" for i in range(len(codes))])
    obs["metacell"] = (np.arange(len(codes)) // 5).astype(str)
    counts = rng.poisson(rates[codes] * rng.lognormal(0, 0.3, (len(codes), 1)))
    var = pd.DataFrame(index=[f"g{gene}" for gene in range(GENE_COUNT)])
    return ad.AnnData(sp.csr_matrix(counts.astype(np.float32)), obs, var)


def assert_recovers_changed_genes(table):
    found = set(table.query("q_value < 0.05")["gene"])
    assert len(found & set(CHANGED)) >= 28 and len(found - set(CHANGED)) <= 5
    changes = table.set_index("gene")["log2_fold_change"][CHANGED]
    assert changes.median() == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("is_paired", [False, True])
def test_planted_genes_are_found_and_pairing_is_detected(is_paired):
    result = ml.differential(simulate_study(is_paired=is_paired))
    assert_recovers_changed_genes(result.table)
    assert result.contrasts["paired"].tolist() == [is_paired]


def test_variation_between_donors_is_not_reported_unless_metacells_are_replicates():
    studies = [simulate_study(fold=1, seed=seed) for seed in range(5)]
    assert np.median([len(ml.differential(cells).significant) for cells in studies]) <= 1
    ranking = ml.differential(studies[0], unit="metacell")
    assert len(ranking.significant) > 10 and ranking.summary.startswith("A ranking")


def test_coefficients_and_errors_match_a_direct_likelihood_fit():
    result = ml.differential(simulate_study(is_paired=True, donor_count=4))
    sums = result.pseudobulk
    design = pd.get_dummies(sums.obs["replicate"]).assign(stim=sums.obs["level"] == "stim")
    design, offsets = design.to_numpy(float), np.log(sums.obs["size_factor"].to_numpy())
    for row in result.table.query("base_mean > 20").iloc[::40].itertuples():
        counts, shape = sums.to_df()[row.gene].to_numpy(), 1 / row.dispersion

        def compute_loss(beta, counts=counts, shape=shape):
            means = np.exp(design @ beta + offsets)
            return -scipy.stats.nbinom.logpmf(counts, shape, shape / (shape + means)).sum()

        beta = scipy.optimize.minimize(compute_loss, np.full(design.shape[1], 2.0)).x
        weights = 1 / (np.exp(-design @ beta - offsets) + row.dispersion)
        error = np.sqrt(np.linalg.inv(design.T * weights @ design)[-1, -1])
        assert row.log2_fold_change == pytest.approx(beta[-1] / np.log(2), abs=1e-3)
        assert row.lfc_se == pytest.approx(error / np.log(2), rel=1e-3)


def test_each_level_is_compared_with_the_reference():
    cells = simulate_study(12, levels=("drug", "healthy", "tumor"))
    table = ml.differential(cells).table
    assert_recovers_changed_genes(table.query("level == 'tumor'"))
    assert len(table.query("level == 'drug' and q_value < 0.05")) <= 1
    reversed_table = ml.differential(cells, reference="tumor").table
    assert set(reversed_table["level"]) == {"drug", "healthy"}
    assert reversed_table["log2_fold_change"][0] < -1


@pytest.mark.parametrize("column", ["age", "batch"])
def test_a_covariate_or_batch_explains_an_apparent_effect(column):
    cells = simulate_study(16, levels=("low", "high"))
    donors = cells.obs["donor"].str[1:].astype(int)
    is_high = cells.obs.pop("condition") == "high"
    cells.obs["arm"] = np.where(is_high ^ (donors < 2), "b", "a")
    assert len(ml.differential(cells, "arm").significant) > 10
    cells.obs[column] = is_high * 30.5 if column == "age" else is_high.astype(int)
    result = ml.differential(cells, "arm", covariates="age" if column == "age" else None)
    assert len(result.significant) <= 1 and result.contrasts["adjusted_for"][0] == column


@pytest.mark.parametrize(("donor_count", "is_replaced"), [(8, False), (16, True)])
def test_one_outlying_donor_gives_no_discovery(donor_count, is_replaced):
    cells = simulate_study(donor_count, fold=1)
    counts = cells.X.toarray()
    counts[cells.obs["donor"] == "d1", 0] += 500
    cells.X = counts
    row = ml.differential(cells).table.set_index("gene").loc["g0"]
    assert row["p_value"] > 0.05 if is_replaced else np.isnan(row["p_value"])


def test_groups_are_tested_separately_and_small_ones_are_skipped():
    cells = simulate_study()
    cells.obs["cell_type"] = np.where(np.arange(cells.n_obs) < 3, "rare", ["A", "B/C"] * 80)
    result = ml.differential(cells, groupby="cell_type")
    alone = ml.differential(cells[cells.obs["cell_type"] == "B/C"].copy()).table
    grouped = result.table.query("group == 'B/C'").drop(columns="group").reset_index(drop=True)
    pd.testing.assert_frame_equal(grouped, alone)
    assert result.skipped["group"].tolist() == ["rare"]


def test_metacells_give_the_result_of_their_cells():
    cells = simulate_study()
    expected = ml.differential(cells).table
    pd.testing.assert_frame_equal(ml.differential(ml.aggregate(cells)).table, expected)
    cells.obs["metacell"] = (np.arange(cells.n_obs) // 32).astype(str)
    mixed = ml.aggregate(cells, groupby=False)
    pd.testing.assert_frame_equal(ml.differential(mixed).table, expected)
    cells.X = cells.X * 2
    with pytest.raises(ml.MetacellError, match="mix donors"):
        ml.differential(mixed)


def test_dropping_dubious_metacells_is_compared_with_dropping_random_ones():
    cells = simulate_study()
    is_dubious = cells.obs["metacell"].astype(int) % 4 == 0
    cells.obs["metacell_verdict"] = np.where(is_dubious, "dubious", "trustworthy")
    result = ml.differential(cells, dubious="drop")
    subset = ml.differential(cells[~is_dubious].copy()).table
    pd.testing.assert_frame_equal(result.table[subset.columns], subset)
    assert result.comparison["metacells"].tolist() == ["all", "without dubious", "without random"]
    assert result.loss.query("column == 'condition'")["fraction_dropped"].tolist() == [0.25, 0.25]
    assert result.comparison["n_significant"][0] == len(ml.differential(cells).significant)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"batch": "condition"}, {}, "'condition' is confounded with batch 'batch'.*batch=False"),
        ({"sex": "condition"}, {"covariates": "sex"}, "confounded with covariate 'sex'"),
        ({"donor": "condition"}, {"donor": "donor"}, 'at least 2 donors.*unit="metacell"'),
        ({}, {"donor": False}, 'biological replicates.*unit="metacell"'),
        ({}, {"reference": "control"}, "not a level"),
        ({}, {"dubious": "drop"}, "needs verdicts"),
    ],
)
def test_untestable_designs_are_rejected(columns, options, message):
    cells = simulate_study()
    for name, source in columns.items():
        cells.obs[name] = cells.obs[source]
    with pytest.raises(ml.MetacellError, match=message):
        ml.differential(cells, "condition", **options)
    assert "metacell_lab" not in cells.uns


def test_enrichment_figures_and_storage(tmp_path):
    cells = simulate_study(is_paired=True)
    sets = {"planted": CHANGED, "other": [f"g{gene}" for gene in range(100, 140)]}
    result = ml.differential(cells, gene_sets=sets)
    enriched = result.enrichment.query("q_value < 0.05")
    assert enriched[["gene_list", "gene_set"]].to_numpy().tolist() == [["stim up", "planted"]]
    result.select(gene="g77").save_figure(tmp_path / "gene.svg")
    assert "g77 in each replicate" in (tmp_path / "gene.svg").read_text()
    cells.write_h5ad(tmp_path / "cells.h5ad")
    loaded = ml.load(ad.read_h5ad(tmp_path / "cells.h5ad"), "differential")
    pd.testing.assert_frame_equal(loaded.table, result.table)
