"""Time and peak memory of ml.network: python -m benchmarks.network_speed {first-call,scale} ..."""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import anndata as ad
import numpy as np
import pandas as pd
import scipy.sparse as sp

import metacell_lab as ml

from .common import CHECKOUT, format_markdown, load_baseline
from .meter import Meter
from .validation.planted_modules import CELL_SETS, plant_modules

GENE_COUNT = 10_000
MODULE_COUNT = 20
MODULE_SIZE = 50
DONOR_COUNT = 20
BLOCK_ROWS = 2500
LIBRARY_SIZE = 3000


def simulate_block(random, fractions, module_genes):
    """Draw counts whose modules have a log activity of standard deviation 0.5."""
    means = np.outer(random.lognormal(0, 0.4, BLOCK_ROWS), LIBRARY_SIZE * fractions)
    activities = random.lognormal(0, 0.5, (BLOCK_ROWS, MODULE_COUNT))
    means[:, module_genes] *= activities.repeat(MODULE_SIZE, axis=1)
    return sp.csr_matrix(random.poisson(means).astype("float32"))


def create_file(cell_count):
    """Return the path of a simulated h5ad file, and write it if it is absent."""
    path = CHECKOUT / f"build/network-{cell_count}.h5ad"
    if not path.exists():
        random = np.random.default_rng(0)
        fractions = random.lognormal(0, 1.2, GENE_COUNT)
        fractions /= fractions.sum()
        genes = random.choice(GENE_COUNT, MODULE_COUNT * MODULE_SIZE, replace=False)
        blocks = [simulate_block(random, fractions, genes) for _ in range(cell_count // BLOCK_ROWS)]
        counts = sp.vstack(blocks)
        donors = pd.Categorical(np.arange(counts.shape[0]) * DONOR_COUNT // counts.shape[0])
        ad.AnnData(counts, {"donor": donors}).write_h5ad(path)
    return path


def measure_call(cells):
    ml.settings.progress = False
    with Meter() as meter:
        start, start_cpu_seconds = time.time(), meter.get_cpu_seconds()
        result = ml.network(cells)
        seconds = time.time() - start
    return {
        "Seconds": seconds,
        "CPU seconds": meter.get_cpu_seconds() - start_cpu_seconds,
        "Peak MB": meter.get_peak_megabytes(start),
        "Modules": int((result.table.index != "grey").sum()),
    }


def measure_first_call(name):
    cells = plant_modules(name, 0)
    row = measure_call(cells)
    start = time.process_time()
    load_baseline("modules_numpy").find_modules(cells)
    return row | {"Prototype CPU seconds": time.process_time() - start}


def measure_backed_file(path):
    return measure_call(ad.read_h5ad(path, backed="r"))


def run_in_new_process(function, argument):
    """A new process makes each call a first call, and excludes earlier allocations."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(function, argument).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["first-call", "scale"])
    parser.add_argument("--cells", type=int, nargs="+", default=[25_000, 50_000, 100_000])
    options = parser.parse_args()
    if options.table == "first-call":
        rows = {name: run_in_new_process(measure_first_call, name) for name in CELL_SETS}
    else:
        paths = {count: run_in_new_process(create_file, count) for count in options.cells}
        rows = {count: run_in_new_process(measure_backed_file, paths[count]) for count in paths}
    print(format_markdown(pd.DataFrame.from_dict(rows, orient="index").rename_axis("Cells"), 1))
