"""MetaCell, MetaCell2 and MetaQ through the Python interface."""

import numpy as np
import pytest

import metacell_lab as ml

METHODS = ["metacell", "metacell2", "metaq"]


@pytest.fixture(scope="module")
def simulated():
    return ml.simulate(cells=120, genes=40, seed=1)


@pytest.mark.parametrize("method", METHODS)
def test_small_groups_form_one_metacell_each(simulated, method):
    cells = simulated.copy()
    cells.obs["sample"] = ["one", *["two"] * 2, *["ten"] * 10, *["rest"] * (cells.n_obs - 13)]

    result = ml.partition(cells, method, 10, groupby="sample")

    groups = result.groups.loc[["one", "two", "ten"]]
    assert groups["n_cells"].tolist() == [1, 2, 10]
    assert groups["n_metacells"].tolist() == [1, 1, 1]
    assert result.groups.loc["rest", "gamma_reached"] == pytest.approx(10, rel=0.3)
    assert result.unassigned["n_cells"].sum() == cells.obs["metacell"].isna().sum()


@pytest.mark.parametrize("method", METHODS)
def test_unsupported_inputs_are_rejected(simulated, method):
    cells = simulated.copy()
    cells.obsm["X_latent"] = np.random.default_rng(0).normal(size=(cells.n_obs, 3))

    with pytest.raises(ml.MetacellError, match=f'method="{method}" .* cannot use use_rep'):
        ml.partition(cells, method, use_rep="X_latent")
    with pytest.raises(ml.MetacellError, match='does not support modality="atac"'):
        ml.partition(cells, method, modality="atac")
    assert "metacell" not in cells.obs


def test_refine_unassigns_the_outliers_of_its_method():
    cells = ml.simulate(cells=300, genes=300, seed=1)
    counts = cells.X.tolil()
    counts[5, int(np.argmin(cells.X.sum(axis=0)))] = 300
    cells.X = counts.tocsr()
    ml.partition(cells, "random", 30)

    result = ml.refine(cells, "metacell", method="metacell2", gammas=[15], draws=10)

    unassigned = np.flatnonzero(result.output["membership"] < 0)
    assert 5 in unassigned
    assert len(unassigned) < 30
    assert "Unassigned because a gene separates them" in str(result)
