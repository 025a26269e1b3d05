"""Simulated counts with planted gene modules."""

import anndata as ad
import numpy as np
import pandas as pd
import scipy.sparse as sp

GENE_COUNT = 600
CELL_COUNT = 1200


def simulate_cells(log_folds=0.0, seed=0, cell_count=CELL_COUNT, depth_scale=0.4, **obs):
    """Return counts of one state. Only `log_folds` (cells by genes) adds structure."""
    random = np.random.default_rng(seed)
    means = np.random.default_rng(0).lognormal(-0.5, 0.8, GENE_COUNT)
    means = means * random.lognormal(0, depth_scale, (cell_count, 1)) * np.exp(log_folds)
    counts = random.poisson(means * random.gamma(8, 1 / 8, means.shape))
    return ad.AnnData(
        sp.csr_matrix(counts.astype("float32")),
        pd.DataFrame(obs, index=[f"c{index}" for index in range(cell_count)]),
        pd.DataFrame(index=list_genes(0, GENE_COUNT)),
    )


def plant_module(start, end, activity):
    """Return log fold changes in which genes `start` to `end - 1` follow `activity`."""
    log_folds = np.zeros((len(activity), GENE_COUNT))
    log_folds[:, start:end] = np.asarray(activity)[:, None]
    return log_folds


def sample_activity(effect_size, seed, cell_count=CELL_COUNT):
    return np.random.default_rng([seed, 1]).normal(0, effect_size, cell_count)


def list_genes(start, end):
    return [f"g{index}" for index in range(start, end)]


def list_modules(network):
    members = network.modules[network.modules != "grey"]
    return {
        name: set(genes) for name, genes in members.groupby(members).groups.items() if len(genes)
    }


def find_module(network, start, end, min_jaccard=0.8):
    """Return the name of the module that matches genes `start` to `end - 1`."""
    expected = set(list_genes(start, end))
    scores = {
        name: len(genes & expected) / len(genes | expected)
        for name, genes in list_modules(network).items()
    }
    assert max(scores.values(), default=0) >= min_jaccard, scores
    return max(scores, key=scores.get)
