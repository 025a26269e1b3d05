"""Simulated counts with a known ground truth."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import ArrayLike

from ..errors import MetacellError
from ..io.assemble import build_anndata, build_frame
from ..io.counts import Counts, find_counts
from ..io.genes import get_gene_names, match_genes
from ..io.objects import resolve_anndata
from ..options import get_job_specs
from ..plan import Options, Output, Plan, register_job
from ..runtime.run import run_job
from ..store.commit import register_columns

_STATE_OPTIONS = (
    *("depth", "depth_spread", "cell_types", "donors"),
    *("min_state_size", "max_state_size", "state_spread"),
)


def simulate(
    kind: Literal["states", "null", "network"] = "states",
    reference: AnnData | None = None,
    *,
    cells: int | None = None,
    genes: int | None = None,
    depth: float = 2000,
    depth_spread: float = 0.4,
    cell_types: int = 4,
    donors: int = 8,
    min_state_size: int = 20,
    max_state_size: int = 80,
    state_spread: float = 0.3,
    partitions: bool = False,
    variance_factor: float = 1,
    correlation: pd.DataFrame | ArrayLike | None = None,
    layer: str | None = None,
    modality: Literal["rna", "atac"] = "rna",
    seed: int = 0,
) -> AnnData:
    """Simulate counts with a known ground truth. No existing object is modified.

    Parameters
    ----------
    kind
        ``"states"`` draws cells from known states. ``"null"`` has no co-expression, and
        ``"network"`` has a known one.
    reference
        For ``"null"`` and ``"network"``, an AnnData whose gene means and depths are reproduced.
        By default it is drawn from known states, with the options from `depth` to `state_spread`.
    cells
        By default 2,000, or as many as the reference has.
    genes
        By default 2,500 genes or 20,000 peaks, all of a reference, or 1,000 for a network. Of a
        reference, the most expressed are taken.
    depth
        The median counts in a cell.
    depth_spread
        The SD of the natural logarithm of depth.
    cell_types
        How many cell types there are, each with its own markers.
    donors
        How many donors there are, each sampled in both conditions.
    min_state_size, max_state_size
        The minimum and maximum number of cells that share one expression profile.
    state_spread
        The CV of a gene's expression between the states of a cell type.
    partitions
        Also split the states into the metacells that `datasets.demo` has.
    variance_factor
        For ``"null"`` and ``"network"``, the variance of depth divided by that of the reference.
    correlation
        For ``"network"``, the correlation matrix of the copula. A DataFrame names its genes. By
        default, half the genes lie in five modules.
    layer
        Where the reference's raw counts are. By default they are found by value.
    modality
        Whether the columns are genes or chromatin peaks.
    seed
        The same seed gives the same counts, on any host and any number of workers.

    Returns
    -------
    AnnData
        Counts in ``X``, and each cell's expected counts in ``obs["depth"]``. Known states add
        ``state``, ``cell_type``, ``donor`` and ``condition`` to ``obs``, ``var["true_module"]``,
        and coordinates sampled from the ground truth as ``obsm["X_umap"]``. A network adds
        ``varp["true_correlation"]``, the marginals in ``var``, and by default ``true_module``.
    """
    return run_job("simulate", locals())


def _reject_unused_options(options: Options) -> None:
    """Raise an error for a non-default option that the selected simulator would ignore."""
    kind, has_reference = options["kind"], options["reference"] is not None
    reference_kinds = 'kind="null" or kind="network"'
    requirements = {
        "reference": reference_kinds if kind == "states" else None,
        "variance_factor": reference_kinds if kind == "states" else None,
        "correlation": 'kind="network"' if kind != "network" else None,
        "partitions": 'kind="states"' if kind != "states" else None,
        "layer": None if has_reference else "a reference",
    } | dict.fromkeys(_STATE_OPTIONS, "no reference" if has_reference else None)
    for name, requirement in requirements.items():
        default = get_job_specs()["simulate"]["options"][name]["default"]
        is_provided = options[name] is not None if default is None else options[name] != default
        if requirement and is_provided:
            raise MetacellError(
                f"{name} has no effect with these options. Omit it, or pass {requirement}."
            )


def _find_network_columns(names: pd.Index, counts: Counts) -> np.ndarray:
    columns = match_genes(counts.var, list(map(str, names)))
    if (is_invalid := (columns < 0) | pd.Index(columns).duplicated()).any():
        raise MetacellError(
            f"correlation: {list(names[is_invalid][:5])} are repeated or are not genes of the "
            "reference. Drop them, or pass an array for the most expressed genes."
        )
    return columns.astype(np.int32)


def _resolve_provided_network(
    correlation: pd.DataFrame | ArrayLike, genes: int | None, counts: Counts | None
) -> Options:
    """The engine's `ProvidedNetwork`, with the number of genes that it implies."""
    names = None
    if isinstance(correlation, pd.DataFrame) and not isinstance(correlation.index, pd.RangeIndex):
        names = correlation.index
        if names.is_unique and set(names) == set(correlation.columns):
            correlation = correlation[names]
    try:
        values = np.asarray(correlation, np.float64)
    except TypeError, ValueError:
        values = np.empty(0)
    if values.ndim != 2 or values.shape[0] != values.shape[1] or values.size == 0:
        raise MetacellError("correlation must be a square array or DataFrame of numbers.")
    if genes not in (None, len(values)):
        raise MetacellError(f"correlation has {len(values):,} genes, not {genes:,}. Omit genes=.")
    network = {
        "values": values,
        "columns": _find_network_columns(names, counts) if counts and names is not None else None,
        "names": None if counts or names is None else list(map(str, names)),
    }
    return {"correlation": network, "genes": len(values)}


def _plan(_: AnnData, options: Options) -> Plan:
    _reject_unused_options(options)
    counts, reference = None, options["reference"]
    notes: list[str] = []
    if reference is not None:
        if not hasattr(reference, "obs"):
            raise MetacellError(f"reference must be an AnnData, not {type(reference).__name__}.")
        counts = find_counts(
            resolve_anndata(reference, options["modality"], notes),
            options["layer"],
            options["modality"],
        )
        notes += counts.notes
    resolved = {"reference": get_gene_names(counts.var) if counts else None}
    if options["correlation"] is not None:
        resolved |= _resolve_provided_network(options["correlation"], options["genes"], counts)
    return Plan(resolved, counts, notes)


def _create_anndata(job: str, options: Options, output: Output) -> AnnData:
    cells = [f"cell{cell + 1}" for cell in range(sum(block["rows"] for block in output["blocks"]))]
    adata = build_anndata(job, options, output, cells, build_frame(output["var"], output["genes"]))
    if output["map"] is not None:
        adata.obsm["X_umap"] = output["map"].reshape(-1, 2).copy()
    if output["correlation"] is not None:
        adata.varp["true_correlation"] = output["correlation"].reshape(adata.n_vars, -1).copy()
    if "metacell" in adata.obs:
        register_columns(adata, ["metacell"])
    return adata


register_job(simulate, _plan, _create_anndata)
