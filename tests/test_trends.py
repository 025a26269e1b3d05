"""Trends in time, on simulated studies and on the Deng embryo stages."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from shared_data import read_dataset

import metacell_lab as ml

PLANTED = [f"g{gene}" for gene in range(30)]
TIMES = np.array([12, 24, 36])


def simulate_study(*, slope=0.5, donor_sd=0.0, depth_slope=0.0, paired=False):
    """Twelve donors. The first 20 genes increase with time, and the next 10 decrease."""
    random = np.random.default_rng(0)
    donors = np.repeat(range(12), 90)
    ranks = np.arange(len(donors)) % 3 if paired else donors % 3
    slopes = np.repeat([slope, -slope, 0], [20, 10, 370])
    log_rates = np.outer(ranks, slopes) + donor_sd * random.normal(size=(12, 400))[donors]
    log_rates += np.linspace(2, -2, 400) + depth_slope * ranks[:, None]
    obs = pd.DataFrame({"hours": TIMES[ranks], "donor": donors}).rename(index="c{}".format)
    obs["label"] = obs.hours.map("{}h".format)
    obs["metacell"] = obs.groupby(["donor", "hours"]).ngroup() * 10 + np.arange(len(obs)) % 2
    counts = sp.csr_matrix(random.poisson(np.exp(log_rates)).astype("float32"))
    return ad.AnnData(counts, obs, pd.DataFrame(index=[f"g{gene}" for gene in range(400)]))


def get_significant(result):
    return set(result.table.gene[result.table.q_value < 0.05])


@pytest.mark.parametrize(
    ("design", "options", "unit"),
    [
        ({"donor_sd": 0.15}, {}, "donors"),
        ({"donor_sd": 0.5, "paired": True}, {}, "within donors"),
        ({"depth_slope": -0.7}, {"donor": False}, "cells"),
    ],
)
def test_planted_trends_are_recovered(design, options, unit):
    result = ml.trends(simulate_study(**design), "hours", permutations=200, **options)
    significant = get_significant(result)
    assert result.output["unit"] == unit
    assert significant >= set(PLANTED) and len(significant) <= 34
    signs = np.repeat([1, -1], [20, 10])
    assert (np.sign(result.table.set_index("gene").correlation[PLANTED]) == signs).all()
    curves = result.smoothed.loc[PLANTED]
    assert (np.sign(curves.iloc[:, -1] - curves.iloc[:, 0]) == signs).all()


def test_donor_effects_are_not_trends():
    cells = simulate_study(slope=0, donor_sd=0.3)
    assert not get_significant(ml.trends(cells, "hours"))
    assert len(get_significant(ml.trends(cells, "hours", donor=False))) > 50


def test_ctet_and_correlation_follow_their_definitions():
    cells = simulate_study(paired=True)[60:].copy()
    cells.obs["metacell"] = np.random.default_rng(1).integers(0, 30, cells.n_obs) + cells.obs.hours
    result = ml.trends(cells, "hours", permutations=20)
    labels = cells.obs.metacell.astype(str)
    shares = pd.crosstab(labels, cells.obs.hours, normalize="columns")
    cumulative = shares.div(shares.sum(axis=1), axis=0).cumsum(axis=1)
    ctet = 1 - (24 * cumulative[12] + 12 * cumulative[24]) / 36
    assert_allclose(result.metacells.ctet, ctet[result.metacells.index], atol=1e-12)
    sums = cells.to_df().groupby(labels).sum()
    expression = sums.div(sums.sum(axis=1), axis=0)[PLANTED]
    expected = expression.corrwith(result.metacells.ctet, method="spearman")
    assert_allclose(result.table.set_index("gene").correlation[PLANTED], expected, atol=1e-3)


def test_metacells_give_the_result_of_their_cells():
    cells = simulate_study(donor_sd=0.1)
    expected = ml.trends(cells, "hours", permutations=20)
    metacells = ml.aggregate(cells)
    with_cells = ml.trends(metacells, "label", permutations=20)
    cells.X.data[0] += 1
    without_cells = ml.trends(metacells, "label", permutations=20)
    for result in (with_cells, without_cells):
        pd.testing.assert_frame_equal(result.table, expected.table)
        assert sorted(result.metacells.ctet.round(9).unique()) == pytest.approx([0, 2 / 3, 1])
    assert ml.load(metacells, "trends").smoothed.equals(without_cells.smoothed)


def test_order_ranks_the_labels():
    cells = simulate_study()
    forward, backward = (
        ml.trends(cells, "label", order, permutations=20).table.set_index("gene").time_correlation
        for order in (["12h", "24h", "36h"], ["36h", "24h", "12h"])
    )
    assert_allclose(forward, -backward[forward.index], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "stage"}, "labels without an order"),
        ({"time": "stage", "order": ["early", "lait"]}, "late"),
        ({"time": "constant"}, "1 distinct value"),
        ({"time": "hours", "key": "metacel"}, "not a column"),
    ],
)
def test_errors_name_the_cause(options, message):
    cells = simulate_study()
    cells.obs = cells.obs.assign(stage=np.where(cells.obs.hours > 12, "late", "early"), constant=1)
    with pytest.raises(ml.MetacellError, match=message):
        ml.trends(cells, **options)


def test_deng_stages_give_known_genes_and_shuffled_stages_give_none():
    cells = read_dataset("smartseq_embryo_deng")
    order = ["early2cell", "mid2cell", "late2cell", "earlyblast", "midblast"]
    ml.partition(cells, gamma=5)
    table = ml.trends(cells, "stage", order, permutations=100).table.set_index("gene")
    maternal, blastocyst = table.loc[["Zp3", "Oosp1", "Btg4"]], table.loc[["Krt8", "Krt18"]]
    assert (maternal.correlation < 0).all() and (blastocyst.correlation > 0).all()
    assert (pd.concat([maternal, blastocyst]).q_value < 0.01).all()
    cells.obs["stage"] = np.random.default_rng(0).permutation(cells.obs["stage"])
    assert not get_significant(ml.trends(cells, "stage", order, permutations=100))
