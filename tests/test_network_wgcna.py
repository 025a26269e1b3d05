"""WGCNA and the exports of a network, on simulated data."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import metacell_lab as ml
from metacell_lab.runtime.run import Run


def simulate_modules(metacells=60, modules=3, size=30, noise=60, seed=0):
    """Return normalized values, and the factor that each module follows."""
    random = np.random.default_rng(seed)
    factors = random.normal(size=(metacells, modules))
    signal = np.hstack([2 * factors.repeat(size, axis=1), np.zeros((metacells, noise))])
    table = pd.DataFrame(signal + random.normal(size=signal.shape))
    data = ad.AnnData(table.rename(index="mc{}".format, columns="g{}".format))
    data.X = data.X.copy()
    return data, factors


@pytest.fixture(scope="module")
def _metacells(_demo):
    cells = _demo.copy()
    metacells = ml.aggregate(cells)
    ml.network(metacells, method="wgcna")
    return metacells


@pytest.fixture
def metacells(_metacells):
    return _metacells.copy()


def compute_biweights(x):
    deviations = x - np.median(x, axis=0)
    u = deviations / (9 * np.median(abs(deviations), axis=0))
    return deviations * (1 - u**2) ** 2 * (abs(u) < 1)


def compute_tom(values, network_type, correlation, power):
    x = stats.rankdata(values, axis=0) if correlation == "spearman" else values
    x = compute_biweights(x) if correlation == "bicor" else x - x.mean(axis=0)
    x = x / np.linalg.norm(x, axis=0)
    r = x.T @ x
    a = {"signed": (1 + r) / 2, "unsigned": abs(r), "hybrid": r.clip(0)}[network_type] ** power
    np.fill_diagonal(a, 0)
    tom = (a @ a + a) / (np.minimum.outer(a.sum(0), a.sum(0)) + 1 - a)
    np.fill_diagonal(tom, 1)
    return tom


@pytest.mark.parametrize(
    ("network_type", "correlation", "power", "noise", "tolerance"),
    [
        ("signed", "bicor", 11, 211, 2e-6),
        ("unsigned", "spearman", 6, 1, 2e-6),
        ("hybrid", "pearson", 1, 167, 2e-6),
        ("signed", "pearson", 12, 2000, 1e-5),  # Large enough for 16-bit adjacencies.
    ],
)
def test_tom_follows_its_definition(network_type, correlation, power, noise, tolerance):
    data, _ = simulate_modules(metacells=41, noise=noise)
    kind = {"network_type": network_type, "correlation": correlation}
    result = ml.network(data, power, normalize=False, keep_tom=True, **kind)
    assert_allclose(result.tom, compute_tom(data.X, network_type, correlation, power), 0, tolerance)
    tom = result.tom.to_numpy() - np.eye(data.n_vars)
    ends = [data.var_names.get_indexer(result.edges[end]) for end in ("source", "target")]
    assert_allclose(result.edges.weight, tom[ends[0], ends[1]])
    assert result.edges.weight.iloc[0] == tom.max()


def test_number_of_workers_changes_nothing(monkeypatch):
    data, other = simulate_modules(noise=700)[0], simulate_modules(noise=700, seed=1)[0]
    results = []
    for workers in (1, 3):
        monkeypatch.setattr(ml.settings, "workers", workers)
        ml.network(simulate_modules()[0], normalize=False)  # Evicts the cached TOM.
        result = ml.network(data, normalize=False)
        results.append([result.genes, result.soft_threshold, ml.preservation(data, other).table])
    assert all(a.equals(b) for a, b in zip(*results, strict=True))


def test_cutting_again_does_not_recompute_tom():
    def list_stages(**options):
        reports = []
        run = Run("network", data, {"normalize": False, **options})
        run.execute(reports.append)
        return {report["stage"] for report in reports}

    data, _ = simulate_modules(seed=7)
    assert "Finding topological overlap" in list_stages()
    assert "Finding topological overlap" not in list_stages(deep_split=4, merge_height=0.5)
    data.X[0, 0] += 1
    assert "Finding topological overlap" in list_stages()


def test_counts_are_filtered_and_log_normalized(metacells):
    counts = metacells.X.toarray()
    counts[5:, 0] = 0
    counts[3] = 0
    data = ad.AnnData(counts, var=metacells.var[[]])
    result = ml.network(data, method="wgcna")
    assert pd.isna(data.var["module"].iloc[0]) and data.varm["kME"].iloc[0].isna().all()
    assert result.eigengenes.iloc[3].isna().all()
    non_empty = np.delete(counts, 3, axis=0)
    logged = ad.AnnData(
        np.log1p(1e4 * non_empty / non_empty.sum(axis=1, keepdims=True)), var=data.var[[]]
    )
    assert_allclose(ml.network(logged, normalize=False).kme, result.kme, atol=1e-4)


def test_results_survive_saving(metacells, tmp_path):
    ml.traits(metacells, "cell_type", donor="donor")
    ml.preservation(metacells, permutations=10)
    metacells.write_h5ad(tmp_path / "metacells.h5ad")
    again = ad.read_h5ad(tmp_path / "metacells.h5ad")
    assert ml.load(again, "network").kme.equals(ml.load(metacells, "network").kme)
    assert ml.network(again, deep_split=1).power == ml.load(metacells, "network").power


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"metacells": 3}, "No network: 3 metacells"),
        ({"metacells": 8}, "arise by chance"),
        ({"modules": 0, "noise": 2}, "only 2 genes"),
        ({"modules": 0, "noise": 15}, "No module among"),
        ({"modules": 1, "noise": 5}, "only one module"),
        ({"modules": 2, "noise": 0}, "No power reaches"),
    ],
)
def test_degenerate_cases_give_a_hint(shape, message):
    result = ml.network(simulate_modules(**shape)[0], normalize=False)
    assert message in repr(result)
    assert result.kme.shape == (len(result.modules), len(result.table))
    bundle = result._repr_mimebundle_()
    assert ("image/svg+xml" in bundle) == (len(result.modules) > 0)


def test_too_many_genes_are_rejected():
    data, _ = simulate_modules(metacells=5, modules=0, noise=20_001)
    with pytest.raises(ml.MetacellError, match=r"20,001 genes.*n_genes="):
        ml.network(data, normalize=False)
    assert len(ml.network(data, normalize=False, n_genes=100).modules) == 100


def test_depth_and_one_donor_are_reported():
    data, factors = simulate_modules()
    data.obs["library_size"] = np.exp(9 + factors[:, 0])
    data.obs["donor"] = list("abcdef") * 10
    data.X[data.obs.donor == "c", 30:60] += 12
    result = ml.network(data, 12, normalize=False)
    by_depth, by_donor, unaffected = (
        result.table.loc[result.modules[g]] for g in ("g0", "g30", "g60")
    )
    assert by_depth.depth_correlation > 0.95 > 0.4 > abs(unaffected.depth_correlation)
    assert (
        by_donor.top_donor == "c" and by_donor.donor_dependence > 0.7 > unaffected.donor_dependence
    )
    assert "library size" in repr(result) and "one donor" in repr(result)


def test_exports_keep_names_as_text(tmp_path):
    data, _ = simulate_modules()
    data.var_names = ["=1+1", *data.var_names[1:]]
    edges, genes, hubs = map(pd.read_csv, ml.network(data, normalize=False).export(tmp_path / "n"))
    assert {*edges.source, *edges.target} == set(genes.gene) >= {"'=1+1", *hubs.gene}
    assert (
        not pd.Series(map(frozenset, zip(edges.source, edges.target, strict=True)))
        .duplicated()
        .any()
    )
    assert (hubs.groupby("module").kme.diff().dropna() <= 0).all()


def test_map_keeps_modules_together():
    genes = ml.network(simulate_modules()[0], 12, normalize=False).genes[["x", "y"]].to_numpy()[:90]
    distances = np.linalg.norm(genes[:, None] - genes, axis=2) + 1e9 * np.eye(90)
    assert (distances.argmin(axis=1) // 30 == np.arange(90) // 30).mean() > 0.95


def test_min_kme_unassigns_weak_genes():
    data, _ = simulate_modules(noise=300)
    assert "min_kme=0.3" in repr(ml.network(data, 6, normalize=False))
    modules = ml.network(data, 6, normalize=False, min_kme=0.6).modules
    assert list(modules == "grey") == [False] * 90 + [True] * 300


def test_memory_is_checked_from_the_gene_count(monkeypatch):
    monkeypatch.setattr("metacell_lab.jobs.network_input.get_available_memory", lambda: 1e9)
    data, _ = simulate_modules(metacells=5, modules=0, noise=15_000)
    with pytest.raises(ml.MetacellError, match=r"15,000 genes .* GB of memory, and 1.0 GB is free"):
        ml.network(data, normalize=False)
