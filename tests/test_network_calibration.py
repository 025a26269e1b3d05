"""What the calibrated method reports as a module, and what it does not."""

import anndata as ad
import numpy as np
import pytest
import scipy.sparse as sp
from network_data import (
    CELL_COUNT,
    GENE_COUNT,
    find_module,
    list_genes,
    list_modules,
    plant_module,
    sample_activity,
    simulate_cells,
)

import metacell_lab as ml

DONORS = np.arange(CELL_COUNT) * 12 // CELL_COUNT
DONOR_NAMES = [f"d{donor}" for donor in DONORS]


def sample_effects(codes, scale, seed=1):
    return np.random.default_rng(seed).normal(0, scale, (codes.max() + 1, GENE_COUNT))[codes]


def test_noise_has_no_module_in_cells_metacells_or_neighbourhoods():
    cells = simulate_cells()
    ml.partition(cells)
    for data in (ml.aggregate(cells), ml.neighbourhoods(cells), cells, cells[:30].copy()):
        result = ml.network(data)
        assert list(result.table.index) == ["grey"] and "No module among" in result.summary
        assert data.obsm["eigengenes"].shape == (data.n_obs, 0)


def test_modules_of_different_size_and_strength_are_recovered():
    planted = [(0, 12, 0.7), (20, 50, 0.35), (100, 220, 0.4)]
    log_folds = sum(plant_module(a, b, sample_activity(effect, a)) for a, b, effect in planted)
    result = ml.network(simulate_cells(log_folds))
    assert {find_module(result, a, b) for a, b, _ in planted} == set(list_modules(result))
    assert ((result.genes["q_value"] < 0.05) == (result.modules != "grey")).all()
    assert (result.modules.filter(list_genes(220, GENE_COUNT)) != "grey").mean() <= 0.01


def test_correlated_modules_stay_separate():
    first, other = sample_activity(0.6, 1), sample_activity(0.6, 2)
    second = 0.6 * first + 0.8 * other
    result = ml.network(simulate_cells(plant_module(0, 40, first) + plant_module(40, 80, second)))
    assert find_module(result, 0, 40) != find_module(result, 40, 80)


def test_depth_dependent_genes_form_no_module():
    log_depths = sample_activity(0.6, 1)[:, None]
    exponents = np.random.default_rng(2).normal(1, 0.2, GENE_COUNT)
    assert not list_modules(ml.network(simulate_cells(log_depths * exponents, depth_scale=0)))


@pytest.mark.parametrize("role", ["donor", "batch"])
def test_design_effects_form_modules_only_if_the_role_is_disabled(role):
    cells = simulate_cells(sample_effects(DONORS // 3, 0.4), **{role: (DONORS // 3).astype(str)})
    assert not list_modules(ml.network(cells))
    assert list_modules(ml.network(cells, **{role: False}))


@pytest.mark.parametrize("is_treated", [np.arange(CELL_COUNT) % 2 == 1, DONORS >= 6])
def test_condition_forms_a_module_within_and_between_donors(is_treated):
    log_folds = sample_effects(DONORS, 0.2) + plant_module(0, 40, 1.2 * is_treated)
    condition = np.where(is_treated, "treated", "control")
    result = ml.network(simulate_cells(log_folds, donor=DONOR_NAMES, condition=condition))
    assert list(list_modules(result)) == [module := find_module(result, 0, 40)]
    assert np.corrcoef(result.eigengenes[module], is_treated)[0, 1] > 0.8


def test_arbitrary_split_of_donors_forms_no_module():
    condition = np.where(DONORS >= 6, "treated", "control")
    cells = simulate_cells(sample_effects(DONORS, 0.4), donor=DONOR_NAMES, condition=condition)
    assert not list_modules(ml.network(cells))


@pytest.mark.parametrize("label", ["batch", None])
def test_outer_join_forms_no_module(label):
    cells = simulate_cells(plant_module(0, 40, sample_activity(0.6, 1)))
    joined = ad.concat([cells[:700], cells[700:, :450]], join="outer", label=label)
    result = ml.network(joined)
    assert list(list_modules(result)) == [find_module(result, 0, 40)]


def test_outlying_cell_forms_no_module():
    activity = np.zeros(100)
    activity[0] = 4
    assert not list_modules(
        ml.network(simulate_cells(plant_module(0, 80, activity), cell_count=100))
    )


def test_module_of_one_donor_is_flagged_and_unstable():
    private = plant_module(0, 40, sample_activity(1.2, 1) * (DONORS == 3))
    result = ml.network(
        simulate_cells(private + plant_module(40, 80, sample_activity(0.6, 2)), donor=DONOR_NAMES)
    )
    flagged, shared = (result.table.loc[find_module(result, a, a + 40)] for a in (0, 40))
    assert flagged["one_donor"] and flagged["top_donor"] == "d3" and flagged["stability"] < 0.65
    assert not shared["one_donor"] and shared["stability"] > 0.9


def test_ambient_counts_are_flagged():
    cells = simulate_cells(plant_module(0, 40, sample_activity(0.6, 1)))
    counts = cells.X.toarray()
    ambient_means = 0.4 * np.exp(sample_activity(0.6, 2))[:, None].repeat(40, axis=1)
    counts[:, 40:80] = np.random.default_rng(3).poisson(ambient_means)
    cells.X = sp.csr_matrix(counts)
    result = ml.network(cells)
    assert list(result.table.index[result.table["ambient"]]) == [find_module(result, 40, 80)]


def test_gene_with_a_larger_response_in_one_cell_type_stays_with_its_module():
    is_treated, is_myeloid = np.arange(CELL_COUNT) % 2, np.arange(CELL_COUNT) % 6 < 2
    log_folds = plant_module(0, 30, 4 * is_treated) + plant_module(30, 60, 3 * is_myeloid)
    log_folds += plant_module(60, 90, 3 * is_treated * is_myeloid)
    log_folds[:, :5] += 1.5 * (is_treated * is_myeloid)[:, None]
    assert ml.network(simulate_cells(log_folds)).modules[list_genes(0, 30)].nunique() == 1


def test_genes_are_tested_in_all_rows_beyond_the_discovery_sample():
    cell_count = 17_000
    activity = sample_activity(0.3, 1, cell_count)
    cells = simulate_cells(plant_module(0, 20, activity), cell_count=cell_count)[:, :120].copy()
    result = ml.network(cells)
    assert list(list_modules(result)) == [module := find_module(result, 0, 20)]
    assert np.corrcoef(result.eigengenes[module][-500:], activity[-500:])[0, 1] > 0.6
