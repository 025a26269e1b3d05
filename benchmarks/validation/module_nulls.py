"""Modules found in independent genes that have the means, depths and donors of real cells."""

import anndata as ad
import numpy as np
import pandas as pd
import scipy.sparse as sp

import metacell_lab as ml

from .planted_modules import load_cells

NULL_SETS = ("Zheng T cells", "Kang PBMC", "Velmeshev microglia")
GENE_COUNT = 4000


def simulate_null_cells(name, seed):
    """Draw negative binomial counts with gene-specific dispersions and donor effects."""
    cells, random = load_cells(name), np.random.default_rng(seed)
    totals = np.sort(np.asarray(cells.X.sum(axis=0)).ravel())[-GENE_COUNT:]
    means = np.outer(np.asarray(cells.X.sum(axis=1)).ravel(), totals / totals.sum())
    obs = cells.obs[[column for column in ["donor"] if column in cells.obs]].astype("category")
    if "donor" in obs:
        codes = obs["donor"].cat.codes
        means *= random.lognormal(0, 0.3, (codes.max() + 1, GENE_COUNT))[codes]
    dispersions = random.lognormal(np.log(0.2), 0.8, GENE_COUNT)
    counts = random.poisson(means * random.gamma(1 / dispersions, dispersions, means.shape))
    return ad.AnnData(sp.csr_matrix(counts.astype("float32")), obs)


def list_inputs(cells):
    groupby = list(cells.obs) or None
    yield "Cells", cells.copy()
    yield "200 cells", cells[:200].copy()
    for label, options in {
        "Balanced metacells": {"groupby": groupby},
        "Balanced metacells, gamma 8, across donors": {"gamma": 8},
        "SuperCell metacells": {"method": "supercell", "groupby": groupby},
    }.items():
        ml.partition(cells, **options)
        yield label, ml.aggregate(cells)
    yield "Overlapping neighbourhoods", ml.neighbourhoods(cells, groupby=groupby)


def count_false_modules(options):
    rows = [
        (label, (ml.network(data).table.index != "grey").sum())
        for name in NULL_SETS
        for seed in range(options.seeds)
        for label, data in list_inputs(simulate_null_cells(name, seed))
    ]
    counts = pd.DataFrame(rows, columns=["Input", "count"]).groupby("Input", sort=False)["count"]
    yield (
        "Modules in null data",
        counts.agg(**{"Runs": "size", "Runs with a module": np.count_nonzero, "Modules": "sum"}),
    )
