"""The options, tables and writes of ml.network, and ml.module_scores."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from network_data import (
    CELL_COUNT,
    find_module,
    list_genes,
    list_modules,
    plant_module,
    sample_activity,
    simulate_cells,
)
from numpy.testing import assert_allclose
from scipy import stats

import metacell_lab as ml

IS_NEURON = np.arange(CELL_COUNT) % 2 == 0
SHARED_ACTIVITY = sample_activity(0.8, 1)


@pytest.fixture(scope="module")
def _cells():
    log_folds = plant_module(0, 40, SHARED_ACTIVITY)
    log_folds += plant_module(40, 70, sample_activity(0.8, 2) * IS_NEURON)
    cells = simulate_cells(log_folds, cell_type=np.where(IS_NEURON, "L2/3", "Astro"))
    ml.partition(cells, gamma=10)
    return cells


@pytest.fixture
def cells(_cells):
    return _cells.copy()


def test_tables_agree_with_the_planted_activity(cells):
    result = ml.network(cells)
    module = find_module(result, 0, 40)
    assert result.method == "calibrated" and result.power is None and result.soft_threshold.empty
    assert np.corrcoef(result.eigengenes[module], SHARED_ACTIVITY)[0, 1] > 0.85
    members = result.genes[result.modules == module].sort_values("rank")
    assert members["kme"].is_monotonic_decreasing
    assert_allclose(members["kme"], result.kme.loc[members.index, module])
    edges = result.edges
    assert edges["module"].notna().all() and edges["weight"].is_monotonic_decreasing
    assert len({frozenset(pair) for pair in zip(edges.source, edges.target, strict=True)}) == len(
        edges
    )
    assert {*edges.source, *edges.target} == set().union(*list_modules(result).values())


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({"power": 6}, "wgcna"),
        ({"deep_split": 2}, "wgcna"),
        ({"normalize": False}, "wgcna"),
        ({"normalize": True, "n_genes": 100}, "calibrated"),
    ],
)
def test_options_select_the_method(cells, options, method):
    assert ml.network(cells[:60, :150].copy(), **options).method == method


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "calibrated", "power": 6}, "power=6 applies only to method='wgcna'"),
        ({"method": "wgcna", "fdr": 0.01}, "fdr=0.01 applies only to method='calibrated'"),
        ({"groupby": "cell_type", "keep_tom": True}, "cannot be combined"),
        ({"groupby": np.arange(CELL_COUNT)}, "1,200 levels"),
    ],
)
def test_invalid_options_are_rejected(cells, options, message):
    with pytest.raises(ml.MetacellError, match=message):
        ml.network(cells, **options)
    assert "module" not in cells.var


def test_listed_genes_can_all_form_one_module(cells):
    result = ml.network(cells, genes=list_genes(0, 25))
    assert (
        list(list_modules(result).values()) == [set(list_genes(0, 25))] and len(result.genes) == 25
    )


def test_empty_rows_and_tiny_inputs(cells):
    cells.X = cells.X.multiply(np.arange(CELL_COUNT)[:, None] != 3).tocsr()
    assert list(np.flatnonzero(ml.network(cells).eigengenes.isna().any(axis=1))) == [3]
    assert "No network: 4 cells" in ml.network(cells[:5].copy()).summary


def test_worker_count_does_not_change_the_result(monkeypatch):
    activity = sample_activity(0.6, 1, 4200)
    cells = simulate_cells(plant_module(0, 30, activity), cell_count=4200)[:, :200].copy()
    results = []
    for worker_count in (1, 3):
        monkeypatch.setattr(ml.settings, "workers", worker_count)
        results.append(ml.network(cells))
    assert list_modules(results[0])
    for name in ("genes", "table", "eigengenes", "edges"):
        assert getattr(results[0], name).equals(getattr(results[1], name))


def test_groupby_gives_the_network_of_each_level(cells, tmp_path):
    result = ml.network(cells, groupby="cell_type")
    neurons, astrocytes = result["L2/3"], result["Astro"]
    assert neurons.genes.equals(ml.network(cells[IS_NEURON].copy()).genes)
    assert (len(list_modules(neurons)), len(list_modules(astrocytes))) == (2, 1)
    names = {f"L2_3:{find_module(neurons, 0, 40)}", f"Astro:{find_module(astrocytes, 0, 40)}"}
    (match,) = result.matches.itertuples()
    assert {match.module, match.other_module} == names and match.best_match
    assert list(cells.obsm["eigengenes"]["L2_3:blue"].notna()) == list(IS_NEURON)
    assert list(cells.var["module_Astro"].dropna()) == list(astrocytes.modules)
    assert list(ml.module_scores(cells, result).scores) == list(result.table.index)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    assert ml.load(ad.read_h5ad(tmp_path / "cells.h5ad"), "network")["L2/3"].kme.equals(neurons.kme)
    with pytest.raises(ml.MetacellError, match="'Astro'"):
        result["astrocyte"]


def test_groupby_works_with_wgcna_and_with_a_tiny_level(cells):
    metacells = ml.aggregate(cells)
    metacells.obs["part"] = ["tiny"] * 2 + ["large"] * (metacells.n_obs - 2)
    for method in ("wgcna", "calibrated"):
        result = ml.network(metacells, method=method, groupby="part")
        alone = ml.network(metacells[2:].copy(), method=method)
        assert list_modules(alone) and result["large"].eigengenes.equals(alone.eigengenes)
        assert result["tiny"].table.empty and result.matches.empty


def test_gene_subset_of_metacells_keeps_its_library_sizes(cells):
    metacells, genes = ml.aggregate(cells), list_genes(0, 90)
    full, subset = (ml.network(data.copy(), 8, genes) for data in (metacells, metacells[:, genes]))
    assert_allclose(subset.kme, full.kme, atol=1e-5)
    find_module(ml.network(metacells[:, :150].copy()), 0, 40)


def compute_scores(cells, weights):
    counts = cells.to_df()
    values = np.log1p(1e4 * counts[weights.index].div(counts.sum(axis=1), axis=0))
    return stats.zscore(values, ddof=1) @ weights / weights.abs().sum()


def test_module_scores_follow_edited_modules(cells):
    network = ml.network(cells)
    module = find_module(network, 0, 40)
    weights = network.kme[module][network.modules == module]
    scores = ml.module_scores(cells, network).scores
    pd.testing.assert_frame_equal(scores, cells.obsm["module_scores"])
    assert_allclose(scores[module], compute_scores(cells, weights), atol=1e-4)

    edited = cells.var["module"].astype("str")
    edited[weights.index] = ["renamed"] * 10 + ["grey"] * (len(weights) - 10)
    edited[["g500", "g501"]] = "custom"
    cells.var["module"] = edited
    scores = ml.module_scores(cells, cells).scores
    assert module not in scores
    assert_allclose(scores["renamed"], compute_scores(cells, weights[:10]), atol=1e-4)
    assert_allclose(
        scores["custom"], compute_scores(cells, pd.Series(1, ["g500", "g501"])), atol=1e-4
    )
