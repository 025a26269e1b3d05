"""Times an installed `metacells` 0.9.5, from counts to labels. See timing.py for the usage."""

import anndata as ad
import metacells as mc
import numpy as np
from timing import time_partition


def compute_labels(adata: ad.AnnData, gamma: float) -> np.ndarray:
    """Run the default pipeline, with the size targets that Metacell Lab derives from `gamma`."""
    mc.ut.set_processors_count(1)
    mc.pl.mark_lateral_genes(adata, lateral_gene_names=[])
    mc.pl.mark_noisy_genes(adata, noisy_gene_names=[])
    mc.pl.divide_and_conquer_pipeline(
        adata,
        target_metacell_size=round(gamma),
        min_metacell_size=min(12, int(gamma / 2)),
        target_metacell_umis=round(gamma * adata.X.sum() / adata.n_obs),
        random_seed=1,
    )
    return adata.obs["metacell"].to_numpy()


if __name__ == "__main__":
    time_partition(compute_labels)
