"""Runs cNMF or Hotspot on the counts in an h5ad file, and writes its gene sets as JSON.

    python module_finders.py {cnmf,hotspot} INPUT.h5ad OUTPUT.json

It runs in an environment that has `cnmf`, `hotspotsc` and `pandas<3`, which Hotspot needs.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import anndata as ad
import numpy as np
import scanpy as sc

MIN_DETECTION = 0.04
PROGRAM_COUNT = 20
RUN_COUNT = 20
PROGRAM_SIZE = 40
"""cNMF ranks genes and does not assign them, so it is given the size of the planted modules."""
MAX_HOTSPOT_GENES = 1500


def run_cnmf(cells: ad.AnnData) -> list[list[str]]:
    from cnmf import cNMF

    with tempfile.TemporaryDirectory() as directory:
        path = str(Path(directory) / "counts.h5ad")
        cells.write_h5ad(path)
        model = cNMF(output_dir=directory, name="run")
        model.prepare(path, components=[PROGRAM_COUNT], n_iter=RUN_COUNT, seed=0)
        model.factorize()
        model.combine()
        model.consensus(PROGRAM_COUNT, density_threshold=2.0, show_clustering=False)
        top_genes = model.load_results(PROGRAM_COUNT, 2.0, n_top_genes=PROGRAM_SIZE)[3]
    return [list(top_genes[program]) for program in top_genes]


def run_hotspot(cells: ad.AnnData) -> list[list[str]]:
    from hotspot import Hotspot

    scaled = cells.copy()
    sc.pp.normalize_total(scaled)
    sc.pp.log1p(scaled)
    sc.pp.scale(scaled, max_value=10)
    sc.pp.pca(scaled, n_comps=20)
    cells.obsm["X_pca"] = scaled.obsm["X_pca"]
    cells.X = cells.X.tocsc()
    model = Hotspot(cells, model="danb", latent_obsm_key="X_pca")
    model.create_knn_graph(weighted_graph=False, n_neighbors=30)
    tests = model.compute_autocorrelations()
    model.compute_local_correlations(tests.index[tests["FDR"] < 0.05][:MAX_HOTSPOT_GENES])
    modules = model.create_modules(min_gene_threshold=15, core_only=True, fdr_threshold=0.05)
    return [list(genes.index) for label, genes in modules.groupby(modules) if label >= 0]


if __name__ == "__main__":
    method, input_path, output_path = sys.argv[1:]
    cells = ad.read_h5ad(input_path)
    cells = cells[:, np.asarray((cells.X > 0).mean(axis=0)).ravel() > MIN_DETECTION].copy()
    run = {"cnmf": run_cnmf, "hotspot": run_hotspot}[method]
    __import__(method)
    start = time.process_time()
    modules = run(cells)
    result = {"modules": modules, "cpu_seconds": time.process_time() - start}
    Path(output_path).write_text(json.dumps(result))
