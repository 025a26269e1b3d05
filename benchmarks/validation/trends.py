"""False positive rates and power of `ml.trends`, on real cells."""

import time

import anndata as ad
import numpy as np
import pandas as pd
import scipy.sparse as sp

import metacell_lab as ml

from ..common import load_dataset

STAGES = ["early2cell", "mid2cell", "late2cell", "earlyblast", "midblast"]
KNOWN_GENES = ["Zp3", "Oosp1", "Btg4", "Gdf9", "Krt8", "Krt18", "Cdx2", "Gata3"]
PLANTED_COUNT = 200


def assign_times(cells, random, by_donor):
    """Return four time points, assigned at random to the donors or to the cells."""
    units = pd.factorize(cells.obs["donor"])[0] if by_donor else np.arange(cells.n_obs)
    return (random.permutation(units.max() + 1) % 4)[units]


def plant_trends(cells, times, fold_change, random):
    """Thin some of the 1,000 most abundant genes, so that half increase and half decrease."""
    counts = cells.X.toarray()
    genes = random.choice(np.argsort(-counts.sum(axis=0))[:1000], PLANTED_COUNT, replace=False)
    progress = np.where(np.arange(PLANTED_COUNT) % 2, times[:, None], 3 - times[:, None]) / 3
    counts[:, genes] = random.binomial(counts[:, genes].astype(int), fold_change**-progress)
    planted = ad.AnnData(sp.csr_matrix(counts), cells.obs.assign(time=times), cells.var)
    return planted, set(cells.var_names[genes])


def find_trending_genes(cells, *arguments, **options):
    table = ml.trends(cells, *arguments, **options).table
    return set(table["gene"][table["q_value"] < 0.05])


def measure_trends(options):
    random, rows = np.random.default_rng(0), {}
    brain = load_dataset("brain_asd_velmeshev")
    cells = brain[brain.obs["cell_type"] == "AST-FB"].copy()
    ml.partition(cells)
    designs = {
        "Between donors": (True, None),
        "Between donors, donor=False": (True, False),
        "Within donors": (False, None),
        "Between cells, donor=False": (False, False),
    }
    for label, (by_donor, donor) in designs.items():
        false_counts, recalls, false_fractions = [], [], []
        for _ in range(7 * options.seeds):
            cells.obs["time"] = assign_times(cells, random, by_donor)
            false_counts.append(len(find_trending_genes(cells, "time", donor=donor)))
        for _ in range(options.seeds):
            data, planted = plant_trends(cells, assign_times(cells, random, by_donor), 3.0, random)
            found = find_trending_genes(data, "time", donor=donor)
            recalls.append(len(found & planted) / len(planted))
            false_fractions.append(len(found - planted) / max(len(found), 1))
        rows[label] = {
            "null runs with a gene": f"{np.count_nonzero(false_counts)} of {len(false_counts)}",
            "recall": np.mean(recalls),
            "false discovery rate": np.mean(false_fractions),
        }
    yield "Random and planted time in astrocytes", pd.DataFrame(rows).T.rename_axis("time varies")

    embryos = load_dataset("smartseq_embryo_deng")
    ml.partition(embryos, gamma=5)
    start = time.perf_counter()
    result = ml.trends(embryos, "stage", STAGES)
    title = f"Deng stages, in {time.perf_counter() - start:.1f} s. {result.summary}"
    known = result.table.set_index("gene").reindex(KNOWN_GENES)
    yield title, known[["correlation"]].assign(q=known["q_value"].map("{:.1e}".format))
    shuffles = [random.permutation(embryos.obs["stage"]) for _ in range(7 * options.seeds)]
    counts = [len(find_trending_genes(embryos, labels, STAGES)) for labels in shuffles]
    yield "Shuffled Deng stages", pd.Series(counts, name="genes").value_counts().to_frame("runs")
