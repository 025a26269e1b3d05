"""The accuracy of gene-gene correlations on simulations with known true values."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import stats

import metacell_lab as ml

from ..common import load_dataset
from .measures import average_rows, build_labels

GAMMA = 20
GENES = 500
GROUP_COUNT = 16
VARIANCE_FACTORS = [0, 0.1, 0.5, 1, 2, 10]


def load_references():
    """Yield a title and the options of `ml.simulate` for each reference."""
    yield "Simulated, 2,000 UMIs", {"cells": 3000, "depth_spread": 0.6}
    yield "Simulated, 20,000 UMIs", {"cells": 3000, "depth_spread": 0.6, "depth": 20_000}
    if (data := load_dataset("pbmc_facs_zheng")) is not None:
        yield "Sorted PBMC", {"reference": data}


def aggregate_by_method(data, seed, methods, groupby=None):
    """Yield the single-cell counts, and then the summed counts of each method's metacells."""
    yield "Cells", sp.csr_matrix(data.X)
    for name in methods:
        arguments = {"groupby": groupby, "seed": seed, "one_population": name == "lsmetacell"}
        labels = build_labels(data, method=name, gamma=GAMMA, **arguments)
        codes = labels.cat.codes.to_numpy()
        cells = np.flatnonzero(codes >= 0)
        shape = (codes.max() + 1, data.n_obs)
        yield name, sp.csr_matrix((np.ones(len(cells)), (codes[cells], cells)), shape) @ data.X


def select_top_genes(data):
    return np.argsort(-np.asarray(data.X.sum(axis=0)).ravel(), kind="stable")[:GENES]


def compute_pair_correlations(counts, genes):
    """Return Pearson's r of log-normalised values, for each pair of `genes`."""
    totals = np.maximum(np.asarray(counts.sum(axis=1)), 1)
    values = np.log1p(1e4 * counts[:, genes].toarray() / totals)
    return np.corrcoef(values.T)[np.triu_indices(len(genes), 1)]


def compute_significant_fraction(r, sample_count):
    t = np.abs(r) * np.sqrt((sample_count - 2) / (1 - r**2))
    return np.mean(2 * stats.t.sf(t, sample_count - 2) < 0.05)


def measure_null_rates(simulation_options, seed, methods):
    data = ml.simulate("null", genes=2000, seed=seed, **simulation_options)
    genes = select_top_genes(data)
    return {
        name: compute_significant_fraction(
            compute_pair_correlations(counts, genes), counts.shape[0]
        )
        for name, counts in aggregate_by_method(data, seed, methods)
    }


def measure_network_errors(simulation_options, seed, methods):
    data = ml.simulate("network", genes=GENES, seed=seed, **simulation_options)
    truth = np.asarray(data.varp["true_correlation"])[np.triu_indices(GENES, 1)]
    errors = {}
    for name, counts in aggregate_by_method(data, seed, methods):
        r = np.nan_to_num(compute_pair_correlations(counts, np.arange(GENES)))
        errors[name] = {
            "RMS error": np.sqrt(np.mean((r - truth) ** 2)),
            "Mean error": np.mean(np.abs(r - truth)),
            "Mean error in modules": np.mean(np.abs(r - truth)[truth != 0]),
            "r with the truth": np.corrcoef(r, truth)[0, 1],
        }
    return pd.DataFrame(errors)


def average_over_seeds(measure, simulation_options, options, *arguments):
    return average_rows(
        measure(simulation_options, 200 + seed, *arguments) for seed in range(options.seeds)
    )


def measure_grouped_null_rate(simulation_options, seed):
    data = ml.simulate("null", genes=2000, seed=seed, **simulation_options)
    data.obs["random"] = pd.Categorical(np.arange(data.n_obs) % GROUP_COUNT)
    _, (_, counts) = aggregate_by_method(data, seed, ["balanced"], groupby="random")
    r = compute_pair_correlations(counts, select_top_genes(data))
    return {f"Balanced, {GROUP_COUNT} groups": compute_significant_fraction(r, counts.shape[0])}


def measure_grouped_false_positives(options):
    rows = {
        title: average_over_seeds(measure_grouped_null_rate, simulation_options, options)
        for title, simulation_options in load_references()
    }
    yield "Null data in small groups", pd.DataFrame(rows).T.rename_axis("Reference")


def measure_false_positives(options):
    rows = {
        title: average_over_seeds(measure_null_rates, simulation_options, options, options.methods)
        for title, simulation_options in load_references()
    }
    yield "Null data: gene pairs with p < 0.05", pd.DataFrame(rows).T.rename_axis("Reference")


def measure_known_networks(options):
    tables = {
        title: sum(
            measure_network_errors(simulation_options, 200 + seed, options.methods)
            for seed in range(options.seeds)
        )
        for title, simulation_options in load_references()
    }
    yield "Known networks", pd.concat(tables, names=["Reference", "Measure"]) / options.seeds


def measure_null_bias(simulation_options, seed):
    data = ml.simulate("null", genes=2000, seed=seed, **simulation_options)
    genes = select_top_genes(data)
    row = {"CV of cell depth": data.obs["depth"].std() / data.obs["depth"].mean()}
    for name, counts in aggregate_by_method(data, seed, ["supercell", "balanced"]):
        r = compute_pair_correlations(counts, genes)
        row |= {
            f"{name}, mean r": r.mean(),
            f"{name}, p < 0.05": compute_significant_fraction(r, counts.shape[0]),
        }
    return row


def measure_bias_by_depth_variance(options):
    """Reproduce LSMetacell's finding that bias increases with the library-size variance."""
    *_, (title, simulation_options) = load_references()
    rows = {
        str(factor): average_over_seeds(
            measure_null_bias, simulation_options | {"variance_factor": factor}, options
        )
        for factor in VARIANCE_FACTORS
    }
    yield (
        f"Bias on null data, with reference: {title}",
        pd.DataFrame(rows).T.rename_axis("Variance factor"),
    )
