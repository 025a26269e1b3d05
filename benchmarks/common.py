"""Datasets, baselines and table formatting for all benchmarks."""

import importlib.util
import time
from functools import cache
from pathlib import Path

import anndata as ad

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = CHECKOUT.parent / "shared"


def load_dataset(name):
    """Read the real dataset `name` from `SHARED`. Return None if its file is absent."""
    path = SHARED / f"data/{name}.h5ad"
    return ad.read_h5ad(path) if path.exists() else None


@cache
def load_baseline(name):
    """Import the NumPy baseline `name` from `SHARED`. Requires the benchmark dependency group."""
    spec = importlib.util.spec_from_file_location(name, SHARED / f"baseline/{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def import_numpy_baseline():
    return load_baseline("mcrigor_numpy")


def measure_baseline_seconds():
    """Return B, the time of one NumPy detect on planted_13k, or None if that file is absent."""
    if (planted := load_dataset("planted_13k")) is None:
        return None
    baseline = import_numpy_baseline()
    start = time.perf_counter()
    baseline.detect(planted, planted.obs["planted"])
    return time.perf_counter() - start


def assign_random_positions(var, rng):
    """Return the index of `var` with uniform 500 bp intervals on 20 chromosomes of 150 Mb."""
    starts = rng.integers(150_000_000, size=len(var))
    chromosomes = rng.integers(20, size=len(var))
    return var[[]].assign(chrom=chromosomes, start=starts, end=starts + 500, strand="+")


def format_markdown(table, digits=3):
    cells = table.map(lambda value: f"{value:.{digits}f}" if isinstance(value, float) else value)
    cells = cells.mask(table.isna(), "").reset_index().astype(str)
    rows = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
