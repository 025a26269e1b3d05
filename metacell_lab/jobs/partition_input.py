"""The inputs shared by the jobs that embed or partition cells."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import ArrayLike, NDArray

from ..errors import MetacellError
from ..io.counts import Counts
from ..io.embeddings import read_embedding
from ..io.factors import Factor
from ..io.genes import resolve_gene_indices
from ..io.labels import read_groups, read_label_table
from ..io.metacell_labels import to_metacell_factor
from ..plan import Options

type MethodFunction = Callable[[AnnData, float], ArrayLike]
"""A custom partition method. It takes an AnnData and gamma, and returns one label per cell."""


def read_partition_input(
    adata: AnnData, counts: Counts, options: Options, notes: list[str]
) -> Options:
    """Resolve `groupby`, `use_rep` and `exclude_genes` for the engine's `PartitionOptions`."""
    use_rep, requested_genes = options["use_rep"], options["exclude_genes"]
    if use_rep and requested_genes:
        raise MetacellError(
            f"exclude_genes has no effect on use_rep={use_rep!r}. Omit use_rep, or compute that "
            "embedding without those genes."
        )
    excluded_genes: NDArray[np.int32] = np.empty(0, np.int32)
    if requested_genes:
        excluded_genes = resolve_gene_indices(counts.var, requested_genes, "exclude_genes", notes)
    return {
        "groups": read_groups(adata, options["groupby"]),
        "embedding": read_embedding(adata, use_rep) if use_rep else None,
        "excludedGenes": excluded_genes,
    }


def require_cell_types(groupby: object, alternative: str = "") -> None:
    """Reject LSMetacell without `groupby`. `alternative` is appended to the error message."""
    if not groupby:
        raise MetacellError(
            "LSMetacell pools cells almost at random, so it would mix cell types. Set groupby= "
            f"to the cell type column{alternative}."
        )


def get_method_name(method: str | MethodFunction) -> str:
    return method if isinstance(method, str) else getattr(method, "__name__", type(method).__name__)


def call_method(adata: AnnData, method: MethodFunction, gamma: float, groups: Factor) -> Factor:
    """Call `method` on a copy of each group, and combine the labels into one factor."""
    codes = np.full(adata.n_obs, -1, np.int32)
    metacell_count = 0
    order = np.argsort(groups["codes"], kind="stable")
    order = order[groups["codes"][order] >= 0]
    for cells in np.split(order, np.flatnonzero(np.diff(groups["codes"][order])) + 1):
        group_labels = _label_group(adata, cells, method, gamma)
        codes[cells] = np.where(group_labels < 0, -1, group_labels + metacell_count)
        metacell_count += int(group_labels.max(initial=-1)) + 1
    return {"codes": codes, "levels": [f"mc{code + 1}" for code in range(metacell_count)]}


def _label_group(
    adata: AnnData, cells: NDArray[np.intp], method: MethodFunction, gamma: float
) -> NDArray[np.int32]:
    # Other tools fail if the requested metacell count is 1.
    if len(cells) < 1.5 * gamma:
        return np.zeros(len(cells), np.int32)
    view = adata[cells]
    group = view.to_memory() if adata.isbacked else view.copy()
    option = f"The result of {get_method_name(method)}"
    labels = method(group, gamma)
    if not pd.api.types.is_list_like(labels) or len(getattr(labels, "shape", [])) > 1:
        raise MetacellError(
            f"{get_method_name(method)} must return one label for each cell, such as "
            f'adata.obs["SEACell"], not {type(labels).__name__}.'
        )
    values = read_label_table(group, labels, option, []).iloc[:, 0].rename("labels")
    return to_metacell_factor(values, read_groups(group, None), option)["codes"]
