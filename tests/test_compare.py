"""The comparison of partition methods, checked against the individual jobs and NumPy."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import metacell_lab as ml

EXPENSIVE = ["score", "compactness", "false_correlation_rate", "preservation"]
EDGES = pd.DataFrame([(f"g{a}", f"g{b}") for a in range(25) for b in range(a)])
OPTIONS = {"gamma": 10, "n_seeds": 2, "n_pairs": 300, "seed": 5}


def simulate_study():
    """Four donors, two common types and one rare type. Genes 0 to 24 are co-expressed."""
    random = np.random.default_rng(0)
    types = np.repeat([0, 1, 2], [300, 288, 12])
    log_rates = np.zeros((600, 200))
    log_rates[:, :25] += 0.8 * random.normal(size=(600, 1))
    log_rates[types == 1, 25:45] += 0.6
    log_rates[types == 2, 45:75] += 2.5
    counts = random.poisson(np.exp(log_rates + 0.6 * random.normal(size=(600, 1))))
    obs = pd.DataFrame({"type": types.astype(str), "donor": (np.arange(600) % 4).astype(str)})
    var = pd.DataFrame(index=[f"g{gene}" for gene in range(200)])
    return ad.AnnData(sp.csr_matrix(counts.astype("float32")), obs.rename(index=str), var)


@pytest.fixture(scope="module")
def compared():
    cells = simulate_study()
    cells.obs["mixed"] = np.arange(600) // 10
    cells.obs["by_donor"] = cells.obs["donor"] + "-" + (cells.obs["mixed"] // 4).astype(str)
    methods = ["balanced", "supercell", "lsmetacell"]
    partitions = ["mixed", "by_donor"]
    return cells, ml.compare(
        cells, methods, truth="type", interactions=EDGES, partitions=partitions, **OPTIONS
    )


def test_a_run_equals_the_individual_jobs(compared):
    cells, result = compared[0].copy(), compared[1]
    run = result.runs.query("method == 'balanced' and seed == 6").iloc[0]
    depths = ml.partition(cells, gamma=10, seed=6).table.library_size
    detection = ml.detect(cells, seed=6)
    assert (run.score, run.dub_rate) == (detection.score, detection.dub_rate)
    assert_allclose(run.library_size_cv, depths.std(ddof=0) / depths.mean())
    assert_allclose(run.compactness, ml.compactness(cells, seed=5).table.compactness.median())
    votes = pd.crosstab(cells.obs["metacell"], cells.obs["type"])
    assert_allclose(run.purity, votes.max(axis=1).sum() / 600)
    assert run.rare_recall == votes["2"][votes["2"] >= 0.8 * votes.sum(axis=1)].sum() / 12 > 0.5

    sums = pd.DataFrame(cells.X.toarray()).groupby(cells.obs["metacell"].to_numpy()).sum()
    correlations = np.log1p(1e4 * sums.div(sums.sum(axis=1), axis=0)).corr().to_numpy()
    rows, columns = np.tril_indices(200, -1)
    top_pairs = np.argsort(-correlations[rows, columns])[:300]
    assert run.interactions == np.count_nonzero(rows[top_pairs] < 25)
    assert_allclose(run.expected_interactions, 300 * len(EDGES) / len(rows))


def test_the_table_summarizes_the_runs(compared):
    result = compared[1]
    table, scores = result.table, result.runs.groupby("method", sort=False).score
    expected = ["balanced", "supercell", "lsmetacell", "mixed", "by_donor", "random"]
    assert list(table.index) == expected
    assert_allclose(table.score.dropna(), scores.mean())
    assert_allclose(table.score_sd.dropna(), scores.std())
    assert table.score["balanced"] > table.score["random"]
    null_rates = table.false_correlation_rate
    assert null_rates["random"] == pytest.approx(0.05, abs=0.01)
    assert null_rates["supercell"] > 2 * null_rates["balanced"]
    assert table.preservation["balanced"] > 5
    ties = result.ranks.set_index(["measure", "method"]).tied_with_best
    assert ties["n_unassigned"].all() and not ties["purity", "random"]


def test_unsupported_values_are_missing_with_a_note(compared):
    table, notes = compared[1].table, "\n".join(compared[1].notes)
    assert "groupby=" in table.reason["lsmetacell"] and "lsmetacell did not run" in notes
    assert table.loc["lsmetacell"].drop("reason").isna().all()
    assert table.loc["mixed", ["preservation", "false_correlation_rate", "seconds"]].isna().all()
    assert table.preservation["by_donor"] > 2
    assert "No preservation for mixed:" in notes
    assert "No false_correlation_rate for mixed, by_donor:" in notes


def test_the_result_is_stored(compared, tmp_path):
    cells, result = compared
    cells.write_h5ad(tmp_path / "cells.h5ad")
    loaded = ml.load(ad.read_h5ad(tmp_path / "cells.h5ad"), "compare")
    pd.testing.assert_frame_equal(loaded.table, result.table)
    assert "metacell" not in cells.obs


def test_functions_and_absent_inputs():
    def pool_consecutive(adata, gamma):
        return np.where(np.arange(adata.n_obs) < 7, -1, np.arange(adata.n_obs) // int(gamma))

    def raise_error(adata, gamma):
        raise ValueError("singular matrix")

    cells = simulate_study()
    result = ml.compare(
        cells,
        [pool_consecutive, raise_error, "random"],
        partitions={"random": "type"},
        donor=False,
        skip=EXPENSIVE[:3],
    )
    table = result.table
    assert list(table.index) == ["random (provided)", "pool_consecutive", "raise_error", "random"]
    assert table.n_unassigned["pool_consecutive"] == 7 and table.seconds["pool_consecutive"] > 0
    assert table.reason["raise_error"] == "ValueError: singular matrix"
    assert not {"score", "purity", "interactions", "preservation"} & set(table.columns)
    for text in ["truth=", "interactions=", "donor=", "random (provided) (200.0)"]:
        assert any(text in note for note in result.notes)


def test_an_engine_error_becomes_the_reason_of_one_row():
    cells = ad.concat([simulate_study()[:, :20]] * 9, index_unique="-")
    cells.obs["all"] = "one"
    table = ml.compare(cells, "random", partitions="all", n_seeds=1, skip=EXPENSIVE[1:]).table
    assert "the limit is 5,000 cells" in table.reason["all"]
    assert table.score.notna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["balance"]}, "balanced"),
        ({"truth": "absent"}, "absent"),
        ({"truth": np.linspace(0, 1, 600)}, "continuous"),
        ({"partitions": {f"tool {index}": "type" for index in range(40)}}, "the limit is 40"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(ml.MetacellError, match=message):
        ml.compare(simulate_study(), **options)
