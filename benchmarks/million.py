"""Time partition, detect and aggregate on a backed store of a million cells.

    python -m benchmarks.million DIR [--analyses] [--cells N] [--format zarr] [--scattered]
                                     [--workers N]

The first run writes the store to DIR, and later runs reuse it. A million cells take 8 GB as h5ad.
"""

import argparse
import multiprocessing
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import zarr

import metacell_lab as ml

from .common import format_markdown, measure_baseline_seconds
from .meter import Meter

GENE_COUNT = 20_000
CELLS_PER_DONOR = 10_000
DEPTH = 1_110  # Yields 1,000 non-zeros per cell.
GAMMA = 50
# Differential expression requires two donors in each of the two conditions.
MIN_ANALYSIS_DONORS = 4


def sample_donor_sizes(cell_count: int) -> np.ndarray:
    """Return each donor's cell count, uniform between 0.5 and 1.5 times the mean."""
    donor_count = max(round(cell_count / CELLS_PER_DONOR), 1)
    weights = np.random.default_rng(0).uniform(0.5, 1.5, donor_count)
    return np.diff((cell_count * weights.cumsum() / weights.sum()).round().astype(int), prepend=0)


def write_store(path: Path, cell_count: int) -> None:
    """Write float32 counts with int32 indices, in anndata's default chunks and compression."""
    warnings.filterwarnings("ignore", "zarr v3 autosharding")
    temporary_path = path.with_stem("incomplete")
    store = (
        zarr.open_group(temporary_path, mode="w")
        if path.suffix == ".zarr"
        else h5py.File(temporary_path, "w")
    )
    tables = []
    for number, size in enumerate(sample_donor_sizes(cell_count), 1):
        # With equal seeds, all donors have the same gene parameters.
        donor = ml.simulate(cells=size, genes=GENE_COUNT, depth=DEPTH, donors=1)
        tables.append(donor.obs[["cell_type"]].assign(donor=f"donor{number}"))
        if "X" in store:
            ad.io.sparse_dataset(store["X"]).append(donor.X)
        else:
            ad.io.write_elem(store, "X", donor.X, dataset_kwargs={"indptr_dtype": np.int64})
    obs = pd.concat(tables).astype("category").set_axis([f"cell{i}" for i in range(cell_count)])
    ad.io.write_elem(store, "obs", obs)
    ad.io.write_elem(store, "var", donor.var)
    store.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
    if isinstance(store, h5py.File):
        store.close()
    temporary_path.rename(path)


def open_store(path: Path) -> ad.AnnData:
    if path.suffix == ".h5ad":
        return ad.read_h5ad(path, backed="r")
    store = zarr.open_group(path, mode="r")
    obs, var = (ad.io.read_elem(store[name]) for name in ("obs", "var"))
    return ad.AnnData(ad.io.sparse_dataset(store["X"]), obs, var)


def measure_calls(calls: dict[str, Callable[[], object]], meter: Meter) -> pd.DataFrame:
    table = pd.DataFrame(columns=["Wall time, s", "CPU time, s", "Peak GB"], dtype=float)
    for name, call in calls.items():
        start, start_cpu_seconds = time.time(), meter.get_cpu_seconds()
        call()
        seconds, cpu_seconds = time.time() - start, meter.get_cpu_seconds() - start_cpu_seconds
        table.loc[name] = [seconds, cpu_seconds, meter.get_peak_megabytes(start) / 1000]
    return table


def compute_total(table: pd.DataFrame, name: str) -> pd.DataFrame:
    total = table.agg({"Wall time, s": "sum", "CPU time, s": "sum", "Peak GB": "max"})
    return total.to_frame(name).T


def measure_jobs(adata: ad.AnnData, include_analyses: bool) -> pd.DataFrame:
    metacell_calls = {
        "partition": lambda: print(ml.partition(adata, gamma=GAMMA, groupby="donor").summary),
        "detect": lambda: print(ml.detect(adata).summary),
        "aggregate": lambda: ml.aggregate(adata),
    }
    design = {"groupby": "cell_type", "donor": "donor", "condition": "condition"}
    analysis_calls = {
        "network": lambda: print(ml.network(adata, **design).summary),
        "differential": lambda: print(ml.differential(adata, **design).summary),
    }
    with Meter() as meter:
        metacell_rows = measure_calls(metacell_calls, meter)
        tables = [metacell_rows, compute_total(metacell_rows, "Total")]
        if include_analyses:
            # Alternate donors are cases: an unpaired design with no true effect.
            codes = pd.factorize(adata.obs["donor"])[0] % 2
            adata.obs["condition"] = pd.Categorical.from_codes(codes, ["control", "case"])
            analysis_rows = measure_calls(analysis_calls, meter)
            all_rows = pd.concat([metacell_rows, analysis_rows])
            tables += [analysis_rows, compute_total(all_rows, "Total with analyses")]
    return pd.concat(tables).rename_axis("Job")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path, metavar="DIR", help="the directory of the store")
    parser.add_argument(
        "--analyses", action="store_true", help="also time network and differential by cell type"
    )
    parser.add_argument("--cells", type=int, default=1_000_000)
    parser.add_argument("--format", choices=["h5ad", "zarr"], default="h5ad")
    parser.add_argument("--scattered", action="store_true", help="permute the donor labels")
    parser.add_argument("--workers", type=int, default=ml.settings.workers)
    arguments = parser.parse_args()
    if arguments.analyses and len(sample_donor_sizes(arguments.cells)) < MIN_ANALYSIS_DONORS:
        parser.error(f"--analyses requires --cells {MIN_ANALYSIS_DONORS * CELLS_PER_DONOR} or more")
    ml.settings.workers = arguments.workers

    path = arguments.directory / f"cells-{arguments.cells}.{arguments.format}"
    if not path.exists():
        arguments.directory.mkdir(parents=True, exist_ok=True)
        # A child process excludes the simulation's memory and warm engine from the measurement.
        writer = multiprocessing.get_context("spawn").Process(
            target=write_store, args=(path, arguments.cells)
        )
        writer.start()
        writer.join()
        if writer.exitcode:
            raise RuntimeError(f"Writing {path} failed with exit code {writer.exitcode}.")
    adata = open_store(path)
    if arguments.scattered:
        adata.obs["donor"] = np.random.default_rng(0).permutation(adata.obs["donor"])
    non_zeros = adata.X.group["data"].shape[0] / adata.n_obs
    print(f"{adata.n_obs:,} cells by {adata.n_vars:,} genes, {non_zeros:,.0f} non-zeros per cell")
    table = measure_jobs(adata, arguments.analyses)
    if unit_seconds := measure_baseline_seconds():
        print(f"B = {unit_seconds:.1f} s")
        table["Wall time / B"] = table["Wall time, s"] / unit_seconds
    print(format_markdown(table, digits=2))


if __name__ == "__main__":
    main()
