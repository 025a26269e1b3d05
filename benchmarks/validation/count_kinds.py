"""Simulated metacells in each kind of count. NumPy draws them, independently of the engine."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData
from numpy.typing import NDArray

type Modality = Literal["rna", "atac"]
type Conversion = Callable[[sp.csr_matrix, np.random.Generator], sp.csr_matrix]

FEATURE_COUNTS = {"rna": 4000, "atac": 10_000}
LOG_ABUNDANCE_SDS = {"rna": 1.8, "atac": 1.0}
TYPE_COUNT = 6


def simulate_metacells(
    sizes: NDArray[np.int64],
    is_mixed: NDArray[np.bool_],
    depth: float,
    log_depth_sd: float,
    modality: Modality,
    rng: np.random.Generator,
) -> AnnData:
    """Draw molecule counts. A pure metacell has one cell type, and a mixed one two in equal parts.

    In each type, 20% of the features have a log2 fold change drawn from N(0, 2²).
    """
    shape = (TYPE_COUNT, FEATURE_COUNTS[modality])
    profiles = rng.lognormal(0, LOG_ABUNDANCE_SDS[modality], shape[1]) * 2 ** (
        rng.normal(0, 2, shape) * (rng.random(shape) < 0.2)
    )
    profiles /= profiles.sum(axis=1, keepdims=True)
    blocks = []
    for size, type_count in zip(sizes, 1 + is_mixed, strict=True):
        types = np.resize(rng.choice(TYPE_COUNT, type_count, replace=False), size)
        depths = depth * rng.lognormal(0, log_depth_sd, (size, 1))
        blocks.append(sp.csr_matrix(rng.poisson(depths * profiles[types]), dtype=np.float32))
    obs = pd.DataFrame({"metacell": np.repeat(np.arange(len(sizes)), sizes)}).rename(index=str)
    # With an embedding, `detect` skips the PCA for its figure.
    obsm = {"X_umap": np.zeros((len(obs), 2))}
    return AnnData(sp.vstack(blocks, format="csr"), obs, obsm=obsm)


def _replace_values(counts: sp.csr_matrix, values: NDArray[np.floating]) -> sp.csr_matrix:
    return sp.csr_matrix((values.astype(np.float32), counts.indices, counts.indptr), counts.shape)


def amplify_reads(counts: sp.csr_matrix, rng: np.random.Generator) -> sp.csr_matrix:
    """Give each molecule a geometric number of reads, with mean 10."""
    return _replace_values(counts, counts.data + rng.negative_binomial(counts.data, 0.1))


def scale_by_length(counts: sp.csr_matrix, rng: np.random.Generator) -> sp.csr_matrix:
    """Divide reads by log-normal gene lengths, as length-scaled estimates are."""
    rates = amplify_reads(counts, rng).multiply(rng.lognormal(0, 0.7, counts.shape[1])).tocsr()
    return sp.csr_matrix(rates, dtype=np.float32)


def correct_depth(counts: sp.csr_matrix, rng: np.random.Generator) -> sp.csr_matrix:
    """Map Pearson residuals back to counts at the median depth, as SCTransform does (theta 100)."""
    dense = counts.toarray()
    depths = dense.sum(axis=1, keepdims=True)
    fractions = (dense.sum(axis=0) + 1e-6) / depths.sum()
    means, target = depths * fractions, np.median(depths) * fractions
    scales = np.sqrt((target + target**2 / 100) / (means + means**2 / 100))
    return sp.csr_matrix(np.maximum(np.round(target + (dense - means) * scales), 0))


def subtract_ambient(counts: sp.csr_matrix, rng: np.random.Generator) -> sp.csr_matrix:
    """Subtract 10% of each cell's depth times the mean profile, as SoupX does, without rounding."""
    depths, totals = np.ravel(counts.sum(axis=1)), np.ravel(counts.sum(axis=0))
    ambient = np.repeat(depths, np.diff(counts.indptr)) * totals[counts.indices] / totals.sum()
    corrected = _replace_values(counts, np.maximum(counts.data - 0.1 * ambient, 0)).copy()
    corrected.eliminate_zeros()
    return corrected


def count_cut_sites(counts: sp.csr_matrix, rng: np.random.Generator) -> sp.csr_matrix:
    """Count both ends of 85% of the fragments."""
    return _replace_values(counts, counts.data + rng.binomial(counts.data.astype(int), 0.85))


def binarize(counts: sp.csr_matrix, rng: np.random.Generator) -> sp.csr_matrix:
    return _replace_values(counts, np.ones(counts.nnz))


class CountKind(NamedTuple):
    modality: Modality
    convert: Conversion


COUNT_KINDS = {
    "UMIs": CountKind("rna", lambda counts, rng: counts),
    "Reads": CountKind("rna", amplify_reads),
    "SCTransform": CountKind("rna", correct_depth),
    "Fragments": CountKind("atac", lambda counts, rng: counts),
    "Cut sites": CountKind("atac", count_cut_sites),
    "Binarized peaks": CountKind("atac", binarize),
    "Fractional reads": CountKind("rna", scale_by_length),
    "Ambient-corrected": CountKind("rna", subtract_ambient),
}
