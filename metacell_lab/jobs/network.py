"""Modules of co-expressed genes."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Literal

from anndata import AnnData

from ..io.design import DesignOption
from ..plan import register_job
from ..runtime.run import run_job
from .network_input import WGCNA_OPTIONS, create_network_plan
from .network_result import NetworkResult
from .network_writes import get_network_locations


def _select_wgcna_by_options[**P](
    function: Callable[P, NetworkResult],
) -> Callable[P, NetworkResult]:
    """Select WGCNA if one of its options is passed. The plan sees only non-default values."""

    @wraps(function)
    def call_with_method(*args: P.args, **kwargs: P.kwargs) -> NetworkResult:
        # normalize=True describes both methods.
        names = [name for name in WGCNA_OPTIONS if name != "normalize"]
        if kwargs.get("method") is None and any(kwargs.get(name) is not None for name in names):
            kwargs["method"] = "wgcna"
        return function(*args, **kwargs)

    return call_with_method


@_select_wgcna_by_options
def network(
    metacells: AnnData,
    power: int | None = None,
    genes: Iterable[str] | None = None,
    *,
    method: Literal["calibrated", "wgcna"] | None = None,
    groupby: str | None = None,
    donor: DesignOption = None,
    batch: DesignOption = None,
    condition: DesignOption = None,
    fdr: float = 0.05,
    min_detection: float | None = None,
    n_genes: int | None = None,
    min_module_size: int | None = None,
    normalize: bool = True,
    network_type: Literal["signed", "unsigned", "hybrid"] = "signed",
    correlation: Literal["pearson", "spearman", "bicor"] = "pearson",
    deep_split: int = 2,
    merge_height: float = 0.2,
    min_kme: float = 0,
    pam: bool = True,
    pam_respects_tree: bool = True,
    cut_height: float | None = None,
    edges_per_gene: int = 10,
    keep_tom: bool = False,
    key_added: str = "network",
    overwrite: bool = False,
    layer: str | None = None,
    modality: Literal["rna", "atac"] = "rna",
    client: object = None,
    seed: int = 0,
) -> NetworkResult:
    """Find modules of co-expressed genes in cells or metacells.

    The default method removes depth, donor and batch effects, and tests each module and each gene
    against sampling noise, so it can return no module. It finds weaker modules in cells than in
    metacells. WGCNA has no null model, and returns modules for any data.

    Parameters
    ----------
    metacells
        An AnnData of cells, or of metacells as from `ml.aggregate`.
    power
        WGCNA only. The soft power. By default, the lowest with a scale-free fit of R² > 0.85, a
        negative slope and a mean connectivity of at most 100.
    genes
        The genes of the network, instead of those that pass `min_detection`.
    method
        "calibrated" by default. Passing any WGCNA-only option selects "wgcna".
    groupby
        An `obs` column, such as the cell type. Each of its levels gets a network.
    donor
        The `obs` column of donors. By default it is proposed from `obs`; False disables it.
    batch
        The `obs` column of batches, with the same default.
    condition
        The `obs` column of the condition, whose effect is kept, with the same default.
    fdr
        Calibrated method only. The false discovery rate among the genes of each module.
    min_detection
        Keep the genes that are detected in at least this fraction of rows. By default 0.03,
        decreasing to 0.01 between 10,000 and 30,000 rows; in WGCNA 0.1.
    n_genes
        Keep only this number of the most variable genes. WGCNA takes at most 20,000.
    min_module_size
        The minimum number of genes in a module. By default 10; in WGCNA 20.
    normalize
        WGCNA only. With False, X or `layer` is used as it is, instead of log-normalized counts.
    network_type
        WGCNA only. Adjacency is a power of (1 + r) / 2 if signed, of |r| if unsigned, and of
        max(r, 0) if hybrid.
    correlation
        WGCNA only. Spearman and the biweight midcorrelation (bicor) are robust to outliers.
    deep_split
        WGCNA only. From 0 (few large modules) to 4 (many small modules).
    merge_height
        WGCNA only. Modules merge if 1 - r of their eigengenes is below this. 0 merges none.
    min_kme
        WGCNA only. Genes with a lower kME leave their module. 0 keeps all; 0.3 is usual.
    pam
        WGCNA only. Assign genes outside the branches to the nearest module.
    pam_respects_tree
        WGCNA only. Such genes may join only a module on their own branch of the tree.
    cut_height
        WGCNA only. Merges above this height are ignored. By default, 99% of the height range.
    edges_per_gene
        The number of strongest edges of each gene in `.edges`.
    keep_tom
        WGCNA only. Return the topological overlap matrix as `.tom`. It is not stored.
    key_added
        The key of the result. Any other value than "network" is also a prefix of the written keys,
        as in `var[f"{key_added}_module"]`.
    overwrite
        Replace output columns that Metacell Lab did not write, or that were edited since.
    layer
        The location of the counts: a layer, "X" or "raw". By default they are found by value.
    modality
        Whether the columns are genes or chromatin peaks.
    client
        A Dask client, whose workers run the tasks. The result is the same.
    seed
        The seed of the row samples, the eigensolver, the resamples and the gene map.

    Returns
    -------
    `.modules`, `.table`, `.genes`, `.eigengenes`, `.kme`, `.hubs()`, `.edges` and `.export()`. With
    `groupby`, `result[level]` is one level's network and `.matches` pairs their modules. Too few
    rows, or no module, give an empty result with a hint in `.notes`.

    Writes
    ------
    `var["module"]` ("grey" for no module, missing outside the network), `obsm["eigengenes"]`,
    `varm["kME"]` and `uns["metacell_lab"]`. With `groupby`, `var[f"module_{level}"]` replaces
    `var["module"]`, and the columns of the two tables are named `f"{level}:{module}"`.
    """
    return run_job("network", locals())


register_job(network, create_network_plan, NetworkResult, locations=get_network_locations)
