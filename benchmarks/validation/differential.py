"""Differential expression against PyDESeq2, on null splits and against bulk samples.

Run `python -m benchmarks.validation.differential [peer] [null] [bulk]`. `peer` needs pydeseq2.
"""

import sys
import time
import warnings

import anndata as ad
import numpy as np
import pandas as pd

import metacell_lab as ml

from ..common import format_markdown, load_dataset

SPLIT_COUNT = 20


def select_cell_type(name, cell_type):
    cells = load_dataset(name)
    return cells[cells.obs["cell_type"] == cell_type].copy()


def compute_f_score(found, expected):
    return 2 * len(found & expected) / (len(found) + len(expected)) if found or expected else np.nan


def get_significant_genes(result):
    return set(result.significant["gene"])


def run_pydeseq2(result):
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    sums, contrast = result.pseudobulk, result.contrasts.iloc[0]
    with warnings.catch_warnings(action="ignore"):
        model = DeseqDataSet(
            counts=sums.to_df().astype(int),
            metadata=sums.obs[["replicate", "level"]].astype(object),
            design="~replicate + level" if contrast["paired"] else "~level",
            n_cpus=ml.settings.workers,
            quiet=True,
        )
        model.deseq2()
        levels = ["level", contrast["level"], result.output["reference"]]
        test = DeseqStats(model, levels, n_cpus=ml.settings.workers, quiet=True)
        test.summary()
    return test.results_df


def time_call(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def compare_with_peer():
    """The brain set has no significant gene between diagnoses, so cell types are compared too."""
    brain = load_dataset("brain_asd_velmeshev")
    is_even = brain.obs["donor"].rank(method="dense") % 2 == 0
    types = brain[brain.obs["cell_type"] == np.where(is_even, "Microglia", "AST-FB")].copy()
    cases = {
        "Kang monocytes, paired": (
            select_cell_type("pbmc_ifnb_kang_8donors", "CD14 Mono"),
            "condition",
        ),
        "Microglia, by diagnosis": (
            select_cell_type("brain_asd_velmeshev", "Microglia"),
            "diagnosis",
        ),
        "Microglia and astrocytes, unpaired": (types, "cell_type"),
    }
    rows = {}
    for name, arguments in cases.items():
        result, seconds = time_call(ml.differential, *arguments)
        peer, peer_seconds = time_call(run_pydeseq2, result)
        expected = set(peer.index[peer["padj"] < 0.05])
        changes = result.table.set_index("gene")["log2_fold_change"]
        rows[name] = {
            "genes": len(result.significant),
            "PyDESeq2's genes": len(expected),
            "F": compute_f_score(get_significant_genes(result), expected),
            "r of log fold changes": changes.corr(peer["log2FoldChange"]),
            "seconds": seconds,
            "speed-up": peer_seconds / seconds,
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def count_null_discoveries():
    rows = {}
    for cell_type in ("Microglia", "AST-FB", "Endothelial"):
        cells = select_cell_type("brain_asd_velmeshev", cell_type)
        rng, donors = np.random.default_rng(0), cells.obs["donor"].unique()
        counts = []
        for _ in range(SPLIT_COUNT):
            selected = rng.choice(donors, len(donors) // 2, replace=False)
            cells.obs["arm"] = np.where(cells.obs["donor"].isin(selected), "a", "b")
            counts.append(len(ml.differential(cells, "arm").significant))
        rows[cell_type] = {
            "median": np.median(counts),
            "maximum": max(counts),
            "splits with any": np.count_nonzero(counts),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def compare_with_bulk():
    """The mcRigor paper's experiment, in which each cell or metacell is a replicate."""
    cells = load_dataset("hesc_bulk_matched_chu")
    samples = cells.varm["bulk"].T
    labels = pd.DataFrame(
        {"cell_type": samples.index.str[:2], "donor": samples.index}, samples.index
    )
    bulk = ad.AnnData(samples.to_numpy(np.float32), labels, cells.var[[]])
    expected = get_significant_genes(ml.differential(bulk, "cell_type", donor="donor", layer="X"))
    gammas = [2, 3, 5, 7, 10, 13, 17]
    sweep = ml.optimize(cells, gammas=gammas, layer="X")
    chosen = sweep.scores["gamma"].iloc[sweep.output["bestRow"]]
    rows = {}
    for gamma in [1, *gammas]:
        if gamma > 1:
            ml.partition(cells, gamma=gamma, layer="X")
        key = "metacell" if gamma > 1 else cells.obs_names.to_series()
        result = ml.differential(cells, "cell_type", unit="metacell", key=key, layer="X")
        found = get_significant_genes(result)
        rows[f"{gamma}{' (chosen)' * int(gamma == chosen)}"] = {
            "replicates": result.pseudobulk.n_obs,
            "genes": len(found),
            "precision": len(found & expected) / len(found),
            "recall": len(found & expected) / len(expected),
            "F": compute_f_score(found, expected),
        }
    print(f"The bulk samples have {len(expected):,} significant genes.")
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("gamma")


if __name__ == "__main__":
    ml.settings.progress = False
    tables = {"peer": compare_with_peer, "null": count_null_discoveries, "bulk": compare_with_bulk}
    for name in sys.argv[1:] or tables:
        print(f"### {name}\n\n{format_markdown(tables[name]())}\n", flush=True)
