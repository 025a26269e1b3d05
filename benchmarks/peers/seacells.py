"""Times an installed SEACells, from counts to labels. `timing.py` describes the command line."""

import anndata as ad
import numpy as np
import scanpy as sc
import SEACells
from timing import time_partition


def compute_labels(adata: ad.AnnData, gamma: float) -> np.ndarray:
    """Run the steps of the SEACells tutorial, with the package's default tolerance."""
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    sc.pp.highly_variable_genes(adata, n_top_genes=1500)
    sc.pp.pca(adata, n_comps=50)
    model = SEACells.core.SEACells(
        adata, build_kernel_on="X_pca", n_SEACells=round(adata.n_obs / gamma), verbose=False
    )
    model.construct_kernel_matrix()
    model.fit(min_iter=10, max_iter=100)
    return adata.obs["SEACell"].factorize()[0]


if __name__ == "__main__":
    time_partition(compute_labels)
