"""The recall of a population that has 0.5% of the cells."""

import numpy as np
import pandas as pd

import metacell_lab as ml

from ..common import load_dataset
from .measures import EXPENSIVE_MEASURES, compare_methods

RARE_FRACTION = 0.005


def subsample_label(data, column, label, seed):
    """Subsample `label` to `RARE_FRACTION` of the cells. Return the data and their mask."""
    has_label = (data.obs[column] == label).to_numpy()
    count = round(RARE_FRACTION / (1 - RARE_FRACTION) * (~has_label).sum())
    selected = np.random.default_rng(seed).choice(np.flatnonzero(has_label), count, replace=False)
    cells = np.union1d(np.flatnonzero(~has_label), selected)
    return data[cells].copy(), has_label[cells]


def load_cases():
    states = {"cells": 5000, "min_state_size": 100, "max_state_size": 300, "state_spread": 0.1}
    yield "Simulated monocytes", ml.simulate(**states, seed=103), "cell_type", "Monocyte"
    if (data := load_dataset("celllines_5cl_10x_500genes")) is not None:
        yield "Cell line H2228", data, "cell_line", "H2228"
    if (data := load_dataset("pbmc_facs_zheng")) is not None:
        # The CD34+ sort contains some mature B cells and monocytes, under its own label.
        sorted_cleanly = data[data.obs["celltype"] != "CD34+"]
        yield "Sorted B cells", sorted_cleanly, "celltype", "CD19+ B"
        yield "Sorted monocytes", sorted_cleanly, "celltype", "CD14+ Monocyte"
        yield "Sorted NK cells", sorted_cleanly, "celltype", "CD56+ NK"


def measure_rare_populations(options):
    rows = []
    for title, full_data, column, label in load_cases():
        for seed in range(options.seeds):
            data, is_rare = subsample_label(full_data, column, label, seed)
            arguments = {"truth": is_rare, "n_seeds": 1, "skip": ["score", *EXPENSIVE_MEASURES]}
            for gamma in [20, 50]:
                table = compare_methods(data, options, gamma=gamma, seed=seed, **arguments)
                rows.append({"Population": title, "Gamma": gamma, **table["rare_recall"]})
    table = pd.DataFrame(rows).groupby(["Population", "Gamma"], sort=False).mean()
    yield "Rare cells in metacells with a purity of at least 80%", table
