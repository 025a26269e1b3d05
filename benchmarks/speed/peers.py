"""Compares whole calls with the original packages that are installed."""

import json
import shutil
import subprocess
import sys
from itertools import chain

import anndata as ad
import numpy as np
import pandas as pd
import scipy.io

import metacell_lab as ml

from ..common import CHECKOUT, SHARED, load_dataset
from .data import REAL_DATASETS, format_load_code
from .kernel import measure_first_and_later

GAMMA = 20
WGCNA_OPTIONS = {"method": "wgcna", "normalize": False, "min_detection": 0}


def time_peer(program, script, *arguments):
    """Return the seconds that `script` in benchmarks/peers reports, or NaN if it cannot run."""
    if not shutil.which(program):
        print(f"{script} did not run: {program} is not on PATH", file=sys.stderr)
        return np.nan
    command = [program, CHECKOUT / "benchmarks/peers" / script, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        print(f"{script} did not run: {process.stderr[-200:]}", file=sys.stderr)
        return np.nan
    return json.loads(process.stdout.splitlines()[-1])["seconds"]


def time_peer_partitions(directory, seacells_python):
    """Yield each case's name, the peer's seconds, the h5ad path and the equivalent code."""
    pbmc_path, kang_path = (
        SHARED / f"data/{REAL_DATASETS[name]}.h5ad" for name in ("pbmc", "kang")
    )
    counts_path, groups_path, labels_path = (
        directory / name for name in ("counts.mtx", "groups.txt", "labels.txt")
    )
    scipy.io.mmwrite(counts_path, ad.read_h5ad(pbmc_path).X)
    seconds = time_peer("Rscript", "supercell.R", counts_path, GAMMA)
    yield "SuperCell, PBMC", seconds, pbmc_path, f'ml.partition(adata, "supercell", {GAMMA});'
    seconds = time_peer(seacells_python, "seacells.py", counts_path, GAMMA, labels_path)
    yield "SEACells, PBMC", seconds, pbmc_path, f'ml.partition(adata, "seacells", {GAMMA});'

    kang = ad.read_h5ad(kang_path)
    scipy.io.mmwrite(counts_path, kang.X)
    groups_path.write_text("\n".join(kang.obs["cell_type"]) + "\n")
    seconds = time_peer("Rscript", "lsmetacell.R", counts_path, groups_path, GAMMA)
    code = f'ml.partition(adata, "lsmetacell", {GAMMA}, groupby="cell_type");'
    yield "LSMetacell, Kang, by cell type", seconds, kang_path, code


def time_peer_networks(directory):
    """Yield cases in the format of `time_peer_partitions`."""
    import scanpy as sc

    cells = load_dataset(REAL_DATASETS["pbmc"])
    ml.partition(cells, "supercell", GAMMA)
    metacells = ml.aggregate(cells)
    sc.pp.normalize_total(metacells, target_sum=1e4)
    sc.pp.log1p(metacells)
    genes = metacells.to_df().var().nlargest(5000).index
    h5ad_path, values_path, test_path, modules_path = (
        directory / name for name in ("metacells.h5ad", "values.csv", "test.csv", "modules.csv")
    )

    subset = ad.AnnData(metacells.to_df()[genes])
    subset.write_h5ad(h5ad_path)
    subset.to_df().to_csv(values_path)
    seconds = time_peer("Rscript", "wgcna.R", "network", values_path)
    # Modifying one value invalidates the TOM that the engine cached in the previous call.
    code = f"adata.X[0, 0] += 1e-3; ml.network(adata, **{WGCNA_OPTIONS!r});"
    yield "WGCNA, 5,000 genes", seconds, h5ad_path, code

    subset = ad.AnnData(metacells.to_df()[genes[:1000]])
    ml.network(subset, **WGCNA_OPTIONS)
    subset.write_h5ad(h5ad_path)
    subset.to_df().to_csv(values_path)
    subset[::2].to_df().to_csv(test_path)
    subset.var[["module"]].to_csv(modules_path)
    seconds = time_peer("Rscript", "wgcna.R", "preservation", values_path, test_path, modules_path)
    code = "ml.preservation(adata, adata[::2].copy());"
    yield "Preservation, 1,000 genes", seconds, h5ad_path, code


def measure_peers(files, options):
    if not SHARED.exists():
        return
    # Later cases overwrite the files of earlier ones, so the generators are consumed lazily.
    cases = chain(
        time_peer_partitions(files.directory, options.seacells_python),
        time_peer_networks(files.directory),
    )
    rows = {}
    for name, peer_seconds, path, code in cases:
        first, later = measure_first_and_later(format_load_code(path), code, options.repeats or 3)
        rows[name] = {
            "Original, s": peer_seconds,
            "First call, s": first.seconds,
            "Later calls, s": later.seconds,
            "Speed-up, first": peer_seconds / first.seconds,
            "Speed-up, later": peer_seconds / later.seconds,
            "MB above the data": f"{max(first.megabytes, later.megabytes):.0f}",
        }
    yield "Comparison with the original packages", pd.DataFrame(rows).T.rename_axis("Job")
