"""The fingerprint of a job's inputs: one digest for each element that its plan read.

A digest does not depend on how the element is stored, so it survives a save and a read.
"""

from typing import Literal, NotRequired, TypedDict

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..io.hashing import compute_digest, compute_fast_digest
from ..io.reader import Counts
from ..location import Slot
from .records import hash_names, hash_values


class Scope(TypedDict, total=False):
    """Identifies the object that holds an input. It is empty for the job's first argument."""

    option: str
    """The option whose value is the object."""

    modality: str
    """The modality, if the object is part of a MuData."""


class MatrixDigest(TypedDict):
    arguments: dict[str, object]
    """The arguments of `find_counts` that select the matrix."""

    features: str
    sampled_cells: str
    sample: str
    first_row: str
    """Compared instead of `sample` if `sampled_cells` differs, as between memory and a file."""

    layout: str
    """Two `checksum`s are comparable only if their layouts are equal."""

    checksum: str | None
    """Covers every value. None for a matrix that is on disk or too large for the check."""


class Read(TypedDict):
    """One input. `slot` and `key` locate it in the object that `scope` identifies."""

    scope: Scope
    slot: Slot | Literal["index", "counts", "result", "value", "writer"]
    """The slot "value" is a Series or DataFrame option. The slot "writer" is an input of a migrated
    result, whose digest is the id of the result that wrote it."""

    key: str
    digest: str
    matrix: NotRequired[MatrixDigest]
    is_external: NotRequired[bool]
    """The element belongs to the enclosing MuData, or to another modality."""


type Fingerprint = dict[str, Read]
"""The reads by their labels, such as `obs['metacell']`."""


def format_label(scope: Scope, name: str) -> str:
    """Return the expression that names an element of the object in `scope`."""
    modality = f"mod[{scope['modality']!r}]" if "modality" in scope else None
    return ".".join(filter(None, [scope.get("option"), modality, name]))


def compute_index_digest(index: pd.Index) -> str:
    return compute_digest([hash_names(index)])


def compute_element_digest(value: object) -> str:
    """Return the digest of a column, a DataFrame, an array or a sparse matrix."""
    if isinstance(value, pd.Series):
        is_ordered = isinstance(value.dtype, pd.CategoricalDtype) and value.dtype.ordered
        order = [hash_names(value.cat.categories.astype(str))] if is_ordered else []
        return compute_digest([hash_values(value), *order])
    if isinstance(value, pd.DataFrame):
        return compute_digest([hash_values(value), hash_names(value.columns.astype(str))])
    if isinstance(value, sp.csr_matrix | sp.csc_matrix | sp.csr_array | sp.csc_array):
        return _compute_sparse_digest(sp.csr_matrix(value.astype(np.float32)))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return compute_fast_digest([np.asarray(value)])
    return str(getattr(value, "shape", None))


def _compute_sparse_digest(matrix: sp.csr_matrix) -> str:
    """Return a digest that ignores the order of entries and stored zeros. It modifies `matrix`."""
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return compute_fast_digest(
        [matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data]
    )


def compute_matrix_digest(
    counts: Counts, arguments: dict[str, object], max_checksum_values: float
) -> MatrixDigest:
    """Digest a sample of rows, and all of an in-memory matrix of up to `max_checksum_values`."""
    source = counts.source
    indptr, indices, values = source.sample
    sample = sp.csr_matrix(
        (values.astype(np.float32), indices.copy(), indptr.copy()),
        (len(indptr) - 1, source.shape[1]),
    )
    matrix = counts.matrix
    has_checksum = source.in_memory and source.count_non_zeros() <= max_checksum_values
    layout = [
        type(source).__name__,
        getattr(matrix, "format", None),
        matrix.dtype.str,
        getattr(getattr(matrix, "flags", None), "f_contiguous", None),
        # Sorting the indices in place changes the checksum, but not the counts.
        compute_digest([indptr, indices]),
    ]
    return {
        "arguments": arguments,
        "features": compute_index_digest(counts.var.index),
        "sampled_cells": compute_digest([source.get_sample_cells()]),
        "first_row": _compute_sparse_digest(sample[:1]),
        "sample": _compute_sparse_digest(sample),
        "layout": compute_digest([repr(layout).encode()]),
        "checksum": counts.get_fingerprint() if has_checksum else None,
    }


def have_equal_values(first: MatrixDigest, second: MatrixDigest) -> bool:
    """Compare two matrices of equal shape by the most complete digest that both have."""
    if first["checksum"] and second["checksum"] and first["layout"] == second["layout"]:
        return first["checksum"] == second["checksum"]
    if first["sampled_cells"] == second["sampled_cells"]:
        return first["sample"] == second["sample"]
    return first["first_row"] == second["first_row"]
