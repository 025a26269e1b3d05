"""Replication between halves of the donors, and pathway enrichment, beside WGCNA."""

import numpy as np
import pandas as pd

import metacell_lab as ml

from ..common import SHARED
from .planted_modules import load_cells

REAL_SETS = ("Kang PBMC", "Velmeshev microglia", "Velmeshev astrocytes")
GENE_SET_FILES = ("hallmark_v7.0.gmt", "reactome_human_2020-11-17.gmt")
MIN_JACCARD = 0.25
WGCNA_GENE_COUNT = 5000


def build_networks(cells):
    """Yield each method's name, the object that holds its network, and the result."""
    cells = cells.copy()
    ml.partition(cells, groupby=[name for name in ("donor", "condition") if name in cells.obs])
    metacells = ml.aggregate(cells)
    yield "Calibrated, cells", cells, ml.network(cells)
    yield "Calibrated, metacells", metacells, ml.network(metacells)
    yield "WGCNA", metacells, ml.network(metacells, method="wgcna", n_genes=WGCNA_GENE_COUNT)


def find_best_jaccards(first, second):
    """Return each module's best Jaccard index with the other network, among their shared genes."""
    shared = first.index.intersection(second.index)
    table = pd.crosstab(first[shared].astype(str), second[shared].astype(str))
    unions = table.sum(axis=1).to_numpy()[:, None] + table.sum(axis=0).to_numpy() - table
    jaccards = (table / unions).drop(index="grey", columns="grey", errors="ignore")
    return pd.concat([jaccards.max(axis=1), jaccards.max(axis=0)]).fillna(0)


def count_enriched_modules(data):
    tables = [ml.enrichment(data, SHARED / "data" / name).table for name in GENE_SET_FILES]
    return pd.concat(tables).query("q_value < 0.05")["module"].nunique()


def compare_with_wgcna(options):
    rows = {}
    for name in REAL_SETS:
        cells = load_cells(name)
        donors = np.random.default_rng(0).permutation(np.unique(cells.obs["donor"]))
        is_first = cells.obs["donor"].isin(donors[::2]).to_numpy()
        halves = [
            {method: result.modules for method, _, result in build_networks(cells[mask])}
            for mask in (is_first, ~is_first)
        ]
        for method, data, result in build_networks(cells):
            sizes = result.table["size"].drop("grey", errors="ignore")
            jaccards = find_best_jaccards(*(half[method] for half in halves))
            rows[name, method] = {
                "Modules": len(sizes),
                "Largest, % of genes": 100 * sizes.max() / len(result.modules),
                "Median Jaccard between halves": jaccards.median(),
                "Replicated, %": 100 * (jaccards >= MIN_JACCARD).mean(),
                "Enriched, %": 100 * count_enriched_modules(data) / len(sizes),
            }
    table = pd.DataFrame.from_dict(rows, orient="index")
    yield "Real studies", table.rename_axis(["Cells", "Method"])
