"""Simulated genes and peaks of the same cells, with planted links."""

import anndata as ad
import numpy as np
import pandas as pd
import scipy.sparse as sp

CHROMOSOME_COUNT = 10
PEAKS_PER_GENE = 6
GENE_SPACING = 1_000_000


def simulate_multiome(
    gene_count=300, metacell_count=120, gamma=10, link_fraction=0.3, covariation="within", seed=0
):
    """Return RNA and ATAC objects, and the set of linked (gene, peak) pairs.

    Every feature follows five cell types and a depth that the modalities share. A linked peak has
    its gene's variation within the types ("within") or its gene's type profile ("between").
    """
    rng = np.random.default_rng(seed)
    peak_count = gene_count * PEAKS_PER_GENE
    types = rng.integers(5, size=metacell_count)
    gene_types, peak_types = (rng.normal(0, 0.7, (5, n)) for n in (gene_count, peak_count))
    gene_noise, peak_noise = (
        rng.normal(0, 0.4, (metacell_count, n)) for n in (gene_count, peak_count)
    )
    linked_genes = np.flatnonzero(rng.random(gene_count) < link_fraction)
    linked_peaks = linked_genes * PEAKS_PER_GENE + rng.integers(
        PEAKS_PER_GENE, size=len(linked_genes)
    )
    if covariation == "within":
        peak_noise[:, linked_peaks] = gene_noise[:, linked_genes]
    else:
        states = rng.normal(0, 0.25, (metacell_count, 12))
        gene_loadings, peak_loadings = (rng.normal(size=(12, n)) for n in (gene_count, peak_count))
        peak_loadings[:, linked_peaks] = gene_loadings[:, linked_genes]
        peak_types[:, linked_peaks] = gene_types[:, linked_genes]
        gene_noise, peak_noise = states @ gene_loadings, states @ peak_loadings

    metacells = np.repeat(np.arange(metacell_count), gamma)
    depths = rng.lognormal(0, 0.4, metacell_count)[metacells] * rng.lognormal(
        0, 0.2, len(metacells)
    )
    obs = pd.DataFrame(
        {"metacell": metacells.astype(str)}, [f"cell{i}" for i in range(len(metacells))]
    )

    def sample_counts(log_rates, mean, var):
        rates = np.exp(log_rates) * rng.lognormal(np.log(mean), 0.7, len(var))
        counts = rng.poisson(rates[metacells] * depths[:, None]).astype(np.float32)
        return ad.AnnData(sp.csr_matrix(counts), obs.copy(), var)

    genes = np.arange(gene_count)
    var = pd.DataFrame(
        {
            "chrom": [f"chr{gene % CHROMOSOME_COUNT + 1}" for gene in genes],
            "tss": (genes // CHROMOSOME_COUNT + 1) * GENE_SPACING,
            "strand": np.where(genes % 3 == 0, "-", "+"),
        },
        [f"Gene{gene}" for gene in genes],
    )
    offsets = np.tile(np.linspace(-75_000, 75_000, PEAKS_PER_GENE, dtype=int), gene_count)
    centers = np.repeat(var["tss"].to_numpy(), PEAKS_PER_GENE) + offsets
    chromosomes = np.repeat(var["chrom"].to_numpy(), PEAKS_PER_GENE)
    peaks = [f"{name}:{at - 250}-{at + 250}" for name, at in zip(chromosomes, centers, strict=True)]
    rna = sample_counts(gene_types[types] + gene_noise, 0.6, var)
    atac = sample_counts(peak_types[types] + peak_noise, 0.5, pd.DataFrame(index=peaks))
    return rna, atac, set(zip(var.index[linked_genes], atac.var_names[linked_peaks], strict=True))
