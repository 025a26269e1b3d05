"""CS-CORE and random removal in `ml.coexpression`."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import metacell_lab as ml

GENES = [f"g{gene}" for gene in range(40)]


@pytest.fixture(scope="module")
def cells():
    """Uneven depth, and independent genes except for g0 and g1, which have correlation 0.5."""
    random = np.random.default_rng(0)
    levels = random.gamma(2, 0.5, (3000, 400))
    levels[:, :2] = random.gamma(1, 0.5, (3000, 2)) + random.gamma(1, 0.5, (3000, 1))
    levels[:, 30:40] = 1
    counts = random.poisson(levels * random.lognormal(0, 0.7, (3000, 1))).astype("float32")
    obs = pd.DataFrame({"metacell": np.arange(3000) // 50}).rename(index=str)
    obs["metacell_verdict"] = np.where(obs.metacell < 20, "dubious", "trustworthy")
    return ad.AnnData(counts, obs, pd.DataFrame(index=[f"g{gene}" for gene in range(400)]))


@pytest.fixture(scope="module")
def result(cells):
    return ml.coexpression(cells, genes=GENES)


def fit_cscore(x, s):
    """Return the estimates and p-values for counts `x` and a column of library sizes `s`."""

    def fit_moments(w):
        mu = (s * x / w).sum(0) / (s**2 / w).sum(0)
        v = (s**2 * ((x - s * mu) ** 2 - s * mu) / w**2).sum(0) / (s**4 / w**2).sum(0)
        theta = np.where(v > 0, mu**2 / v, np.nan)
        return mu, v, theta, s * mu + (s * mu) ** 2 / np.nanmedian(theta)

    def sum_pairs(w):
        a, b = s * (x - s * mu) / w, s**2 / w
        return a.T @ a, b.T @ b

    mu, v, theta, w = fit_moments(1)
    for _ in range(10):
        previous = theta
        mu, v, theta, w = fit_moments(w)
        if np.nanmax(abs(np.log(theta / previous))) <= 0.05:
            break
    scale = 1 / np.sqrt(np.where(v > 0, v, np.inf))
    estimate = np.divide(*sum_pairs(w)) * np.outer(scale, scale)
    numerator, denominator = sum_pairs(s * mu + s**2 * v.clip(0))
    return estimate.clip(-1, 1), 2 * stats.norm.sf(abs(numerator) / np.sqrt(denominator))


def test_cscore_matches_its_formulas(cells, result):
    counts = cells.to_df().astype(float)
    expected = fit_cscore(counts[result.genes].to_numpy(), counts.to_numpy().sum(1, keepdims=True))
    pairs = np.triu_indices(len(GENES), 1)
    assert_allclose(result.cscore.to_numpy()[pairs], expected[0][pairs], atol=1e-4)
    assert_allclose(result.cscore_p_value.to_numpy()[pairs], expected[1][pairs], rtol=1e-3)


def test_cscore_recovers_the_planted_pair_and_is_calibrated(result):
    assert result.cscore.g0.g1 == pytest.approx(0.5, abs=0.1)
    assert result.cells.g0.g1 < 0.25 and result.cscore_p_value.g0.g1 < 1e-10
    null = result.cscore_p_value.loc[GENES[1:], GENES[1:]].to_numpy()[np.triu_indices(39, 1)]
    assert 0.03 < (null < 0.05).mean() < 0.08


def test_random_removal_keeps_as_many_metacells_as_are_not_dubious(result):
    order = result.output["correlations"][0]["profiles"]["random_order"]
    assert sorted(order) == list(range(60)) and set(order[:40]) != set(range(20, 60))
    assert_allclose(result.random, result.expression.iloc[order[:40]].corr(), atol=1e-5)
    assert "by removing as many at random" in result.summary
