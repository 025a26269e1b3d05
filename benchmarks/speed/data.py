"""The benchmark datasets, written to files so that any kernel can read them."""

import secrets

import anndata as ad
import numpy as np
import pandas as pd

import metacell_lab as ml

from ..common import assign_random_positions, load_dataset

SIMULATED_CELL_COUNTS = {"1k": 1_000, "13k": 13_000, "130k": 130_000}
REAL_DATASETS = {
    "pbmc": "pbmc_facs_zheng",
    "kang": "pbmc_ifnb_kang_8donors",
    "planted": "planted_13k",
}
DATASETS = ["demo", *SIMULATED_CELL_COUNTS, *REAL_DATASETS]
DESIGN_LEVEL_COUNTS = {"donor": 8, "condition": 2, "cell_type": 4}
DEPTH = 1200


def create_design(obs, rng):
    """Return the design columns of `obs`, with random labels for the absent ones and for time."""
    design = pd.DataFrame({"time": rng.integers(4, size=len(obs))}, obs.index)
    for column, level_count in DESIGN_LEVEL_COUNTS.items():
        levels = [f"{column}{index}" for index in range(level_count)]
        design[column] = obs[column] if column in obs else rng.choice(levels, len(obs))
    return design


class InputFiles:
    """Writes each file on first use. A `dataset` is one of `DATASETS`, or a cell count."""

    def __init__(self, directory, seed):
        self.directory = directory
        self.seed = secrets.randbelow(2**31) if seed is None else seed

    def get_cells_path(self, dataset):
        """Return the h5ad path, or None if `dataset` is a real dataset that is absent.

        The design columns are in `obsm["design"]`. In `obs`, the panel would propose them as
        options, and would then request different work than Python's defaults.
        """
        dataset = SIMULATED_CELL_COUNTS.get(dataset, dataset)
        path = self.directory / f"{dataset}.h5ad"
        if not path.exists():
            if (cells := self._load_cells(dataset)) is None:
                return None
            rng = np.random.default_rng(self.seed)
            ages = rng.uniform(20, 80, cells.n_obs)
            cells.obsm["design"] = create_design(cells.obs, rng)
            cells.obs, cells.var, cells.uns = cells.obs[[]].assign(age=ages), cells.var[[]], {}
            cells.write_h5ad(path)
        return path

    def get_gene_sets_path(self, dataset):
        """Return the path of a GMT file of 500 random sets of 200 genes."""
        path = self.directory / f"{dataset}.gmt"
        if not path.exists():
            rng, gene_names = np.random.default_rng(self.seed), self._open_cells(dataset).var_names
            rows = [[f"set{i}", "", *rng.choice(gene_names, 200, False)] for i in range(500)]
            path.write_text("\n".join(map("\t".join, rows)))
        return path

    def get_multiome_paths(self, dataset):
        """Return the paths of simulated peaks for the same barcodes, and of a BED file of genes."""
        peaks_path, genes_path = (
            self.directory / f"{dataset}-{name}" for name in ("peaks.h5ad", "genes.bed")
        )
        if not peaks_path.exists():
            rng, cells = np.random.default_rng(self.seed), self._open_cells(dataset)
            peaks = ml.simulate(cells=cells.n_obs, depth=DEPTH, modality="atac", seed=self.seed)
            peaks = ad.AnnData(peaks.X, cells.obs[[]], assign_random_positions(peaks.var, rng))
            peaks.write_h5ad(peaks_path)
            genes = assign_random_positions(cells.var, rng).assign(name=cells.var_names, score=0)
            columns = ["chrom", "start", "end", "name", "score", "strand"]
            genes[columns].to_csv(genes_path, sep="\t", header=False, index=False)
        return peaks_path, genes_path

    def _open_cells(self, dataset):
        return ad.read_h5ad(self.get_cells_path(dataset), backed="r")

    def _load_cells(self, dataset):
        if isinstance(dataset, int):
            return ml.simulate(cells=dataset, genes=10_000, depth=DEPTH, seed=self.seed)
        return ml.datasets.demo() if dataset == "demo" else load_dataset(REAL_DATASETS[dataset])


def format_load_code(cells_path, include_design=False):
    """Return the code that imports the package and reads `cells_path` into `adata`."""
    code = f"import anndata, metacell_lab as ml\nadata = anndata.read_h5ad({str(cells_path)!r})\n"
    if include_design:
        return code + 'adata.obs = adata.obsm.pop("design")\n'
    return code + 'adata.obsm.pop("design", None);\n'
