"""Small AnnData objects and comparison helpers for the input tests."""

import anndata as ad
import numpy as np
import pandas as pd
import scipy.sparse as sp

from metacell_lab.io.counts import find_counts


def create_small_adata(cells=120, genes=60, seed=0):
    """Counts in X. Each run of ten cells is a metacell, and every third one mixes two states."""
    rng = np.random.default_rng(seed)
    cell = np.arange(cells)
    state = cell // 10 + (cell // 10 % 3 == 0) * (cell % 2)
    means = rng.gamma(0.8, 3, (state.max() + 1, genes))[state] * rng.uniform(0.5, 2, (cells, 1))
    obs = pd.DataFrame(
        {"mc": [f"m{i // 10}" for i in cell], "donor": [f"d{i // 60}" for i in cell]},
        [f"AAC{i}-1" for i in cell],
    )
    var = pd.DataFrame(index=[f"G{i}" for i in range(genes)])
    return ad.AnnData(sp.csr_matrix(rng.poisson(means).astype(np.float32)), obs, var)


def log_normalize(matrix, base=np.e):
    dense = matrix.toarray()
    return sp.csr_matrix(np.log1p(dense / dense.sum(1, keepdims=True) * 1e4) / np.log(base))


def scale_genes(matrix):
    dense = log_normalize(matrix).toarray()
    return (dense - dense.mean(0)) / (dense.std(0) + 1e-9)


def read_dense_rows(counts, cells):
    """Read rows as the engine receives them, and assert that they are canonical CSR."""
    block = counts.read_rows(np.asarray(cells, np.int32))
    parts = block["values"], block["indices"].astype(np.int32), block["indptr"]
    matrix = sp.csr_matrix(parts, (block["rows"], block["columns"]))
    assert matrix.has_canonical_format
    assert block["values"].all()
    return matrix.toarray()


def read_all(adata, layer=None):
    return read_dense_rows(find_counts(adata, layer), np.arange(adata.n_obs))


def is_equal(a, b):
    if isinstance(a, pd.DataFrame):
        return a.equals(b)
    if hasattr(a, "keys"):
        return list(a) == list(b) and all(is_equal(a[key], b[key]) for key in a)
    return (a != b).nnz == 0 if sp.issparse(a) else np.array_equal(a, b)


def assert_unchanged(adata, before):
    for part in ("X", "obs", "var", "obsm", "varm", "layers", "uns"):
        assert is_equal(getattr(adata, part), getattr(before, part)), part


def save_and_reload(adata, directory, kind):
    path = directory / f"saved.{kind}"
    getattr(adata, f"write_{kind}")(path)
    return getattr(ad, f"read_{kind}")(path)
