"""Recovery of modules planted in real cells, beside the prototype, cNMF and Hotspot."""

import json
import os
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import metacell_lab as ml

from ..common import CHECKOUT, load_baseline, load_dataset

CELL_SETS = {
    "Zheng PBMC": ("pbmc_facs_zheng", None, None),
    "Zheng T cells": ("pbmc_facs_zheng", "subpop", "T cell"),
    "Kang PBMC": ("pbmc_ifnb_kang_8donors", None, None),
    "Velmeshev microglia": ("brain_asd_velmeshev", "cell_type", "Microglia"),
    "Velmeshev astrocytes": ("brain_asd_velmeshev", "cell_type", "AST-FB"),
}
HELD_OUT_SETS = {
    "Mouse cortex (SNARE-seq)": ("snare_cortex_rna", None, None),
    "Kang CD14 monocytes": ("pbmc_ifnb_kang_8donors", "cell_type", "CD14 Mono"),
    "CITE-seq PBMC": ("citeseq_pbmc_mimitou", None, None),
}
PEER_SETS = ("Zheng T cells", "Velmeshev microglia", "Velmeshev astrocytes")
CACHE_DIRECTORY = CHECKOUT / "build/module-benchmark"


@cache
def load_cells(name):
    dataset, column, level = (CELL_SETS | HELD_OUT_SETS)[name]
    cells = load_dataset(dataset)
    if "feature_types" in cells.var:
        cells = cells[:, cells.var["feature_types"] == "Gene Expression"]
    return (cells if column is None else cells[cells.obs[column] == level]).copy()


def plant_modules(name, seed, **options):
    return load_baseline("modules_numpy").plant_modules(load_cells(name), seed, **options)


def score_modules(modules, cells):
    """Return the planted modules' mean best Jaccard index, and the percent of decoys assigned."""
    jaccard, decoy_rate = load_baseline("modules_numpy").score_modules(modules, cells.var["truth"])
    return jaccard.mean(), 100 * decoy_rate


def run_cached(key, compute):
    """Return the JSON result of `compute`, which runs once for each `key`."""
    path = CACHE_DIRECTORY / f"{key}.json"
    if not path.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def run_prototype(name, seed):
    def compute():
        cells = plant_modules(name, seed)
        start = time.process_time()
        modules = load_baseline("modules_numpy").find_modules(cells)
        seconds = time.process_time() - start
        return dict(zip(("jaccard", "decoys"), score_modules(modules, cells), strict=True)) | {
            "cpu_seconds": seconds
        }

    return run_cached(f"{name}.{seed}.prototype", compute)


def run_peer(name, method):
    """Run cNMF or Hotspot on seed 0, with the interpreter that $MODULE_PEERS_PYTHON names."""

    def compute():
        script = CHECKOUT / "benchmarks/peers/module_finders.py"
        with tempfile.TemporaryDirectory() as directory:
            path, output = Path(directory) / "input.h5ad", Path(directory) / "output.json"
            plant_modules(name, 0).write_h5ad(path)
            command = [os.environ["MODULE_PEERS_PYTHON"], script, method, path, output]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            return json.loads(output.read_text())

    return run_cached(f"{name}.0.{method}", compute)


def score_gene_sets(gene_sets, truth):
    """Like `score_modules`, for gene sets that may overlap."""
    groups = {label: set(genes) for label, genes in truth.groupby(truth).groups.items()}
    jaccard = [
        max(len(genes & set(other)) / len(genes | set(other)) for other in gene_sets)
        for label, genes in groups.items()
        if label.startswith("planted")
    ]
    return np.mean(jaccard), 100 * len(groups["decoy"] & set().union(*gene_sets)) / len(
        groups["decoy"]
    )


def measure_recovery(options):
    rows = []
    for name in CELL_SETS:
        for seed in range(options.seeds):
            cells, prototype = plant_modules(name, seed), run_prototype(name, seed)
            jaccard, decoys = score_modules(ml.network(cells).modules, cells)
            rows.append((name, jaccard, decoys, prototype["jaccard"], prototype["decoys"]))
    columns = ["Cells", "Jaccard", "Decoys, %", "Prototype Jaccard", "Prototype decoys, %"]
    runs = pd.DataFrame(rows, columns=columns).groupby("Cells", sort=False)
    yield "Planted modules", runs.mean().assign(**{"Most decoys, %": runs["Decoys, %"].max()})


def measure_recovery_on_metacells(options):
    rows = {}
    for name in CELL_SETS:
        cells = plant_modules(name, 0)
        ml.partition(cells, gamma=20, groupby="donor" if "donor" in cells.obs else None)
        scores = score_modules(ml.network(ml.aggregate(cells)).modules, cells)
        rows[name] = dict(zip(("Jaccard", "Decoys, %"), scores, strict=True))
    yield "Planted modules, in metacells", pd.DataFrame(rows).T.rename_axis("Cells")


def measure_other_designs(options):
    rows = {}
    for name in HELD_OUT_SETS:
        for size in (15, 40, 120):
            cells = plant_modules(name, 100 + size, module_size=size)
            prototype = load_baseline("modules_numpy").find_modules(cells)
            scores = (
                *score_modules(ml.network(cells).modules, cells),
                *score_modules(prototype, cells),
            )
            rows[name, size] = scores
    columns = ["Jaccard", "Decoys, %", "Prototype Jaccard", "Prototype decoys, %"]
    table = pd.DataFrame(rows, columns).T
    yield "Other tissues and module sizes", table.rename_axis(["Cells", "Genes in a module"])


def compare_with_peers(options):
    rows = {}
    for name in PEER_SETS:
        cells = plant_modules(name, 0)
        rows[name, "Metacell Lab"] = (*score_modules(ml.network(cells).modules, cells), np.nan)
        for method in ("cnmf", "hotspot"):
            result = run_peer(name, method)
            scores = score_gene_sets(result["modules"], cells.var["truth"])
            rows[name, method] = (*scores, result["cpu_seconds"])
    table = pd.DataFrame(rows, ["Jaccard", "Decoys, %", "CPU seconds"]).T
    yield "Beside cNMF and Hotspot", table.rename_axis(["Cells", "Method"])
