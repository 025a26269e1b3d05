"""The plan of `ml.network`: the choice of method, and the engine's input."""

import math

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError
from ..io.counts import find_counts
from ..io.design import StudyDesign, resolve_design
from ..io.factors import Factor
from ..io.genes import get_gene_names, resolve_gene_indices
from ..io.labels import read_factor
from ..io.limits import get_available_memory
from ..io.objects import get_obs
from ..io.origin import get_metacell_sizes
from ..options import get_job_specs
from ..plan import Options, Plan
from ..recording import unwrap
from .network_writes import create_writes

WGCNA_OPTIONS = (
    "power",
    "normalize",
    "network_type",
    "correlation",
    "deep_split",
    "merge_height",
    "min_kme",
    "pam",
    "pam_respects_tree",
    "cut_height",
    "keep_tom",
)
_MAX_GROUPS = 200


def _resolve_method(options: Options) -> str:
    specs = get_job_specs()["network"]["options"]
    changed = [name for name in (*WGCNA_OPTIONS, "fdr") if options[name] != specs[name]["default"]]
    if options["keep_tom"] and options["groupby"] is not None:
        raise MetacellError("keep_tom=True cannot be combined with groupby. Pass one group.")
    method = options["method"] or ("wgcna" if set(changed) - {"fdr"} else "calibrated")
    for name in changed:
        if (required := "calibrated" if name == "fdr" else "wgcna") != method:
            raise MetacellError(
                f"{name}={options[name]!r} applies only to method={required!r}, and this call "
                f"uses method={method!r}. Omit {name}."
            )
    return method


def _read_groups(adata: AnnData, column: object, notes: list[str]) -> Factor:
    groups = read_factor(adata, column, "groupby", notes)
    if not 0 < (count := len(groups["levels"])) <= _MAX_GROUPS:
        raise MetacellError(
            f"groupby has {count:,} levels; expected 1 to {_MAX_GROUPS}, such as cell types."
        )
    if missing_count := np.count_nonzero(groups["codes"] < 0):
        notes.append(f"Rows without a groupby label are in no network: {missing_count:,}.")
    return groups


def _has_several_cell_types(adata: AnnData, design: StudyDesign) -> bool:
    # Only a flag depends on this column, so a new annotation does not make the network stale.
    cell_types = design.read_factor(unwrap(adata), "cell_type")
    return cell_types is not None and len(cell_types["levels"]) > 1


def _measure_row_redundancy(adata: AnnData) -> float:
    """Return the number of neighbourhoods that hold a member cell, on average over all members."""
    if "members" not in adata.obsm:
        return 1
    members = np.asarray(adata.obsm["members"]).ravel()
    return float(np.bincount(members)[members].mean())


def _get_library_sizes(obs: pd.DataFrame) -> NDArray[np.float64] | None:
    for name in ("library_size", "total_counts", "n_counts"):
        if name in obs and obs[name].dtype.kind in "iuf":
            return obs[name].to_numpy(np.float64, na_value=np.nan)
    return None


def create_network_plan(adata: AnnData, options: Options) -> Plan:
    method = _resolve_method(options)
    counts = find_counts(
        adata, options["layer"], options["modality"], as_is=not options["normalize"]
    )
    notes = list(counts.notes)
    design = resolve_design(adata, options, notes)
    genes, groupby = options["genes"], options["groupby"]
    is_calibrated = method == "calibrated"
    cell_counts = get_metacell_sizes(get_obs(adata))
    sample_columns = (design.donor, design.batch, design.condition)
    is_by_cell_type = groupby is not None and not (
        isinstance(groupby, str) and groupby in sample_columns
    )
    available_bytes = get_available_memory()
    return Plan(
        input={
            "method": method,
            "genes": genes and resolve_gene_indices(counts.var, genes, "genes", notes),
            "geneNames": get_gene_names(counts.var),
            "metacells": list(map(str, adata.obs_names)),
            "groupby": None if groupby is None else _read_groups(adata, groupby, notes),
            "isGroupedByCellType": is_by_cell_type,
            "mixesCellTypes": not is_by_cell_type and _has_several_cell_types(adata, design),
            "donor": design.read_factor(adata, "donor"),
            "batch": design.read_factor(adata, "batch") if is_calibrated else None,
            "condition": design.read_factor(adata, "condition") if is_calibrated else None,
            "cellCounts": cell_counts,
            "rowRedundancy": 1 if cell_counts is None else _measure_row_redundancy(adata),
            "fullLibrarySizes": None if cell_counts is None else _get_library_sizes(get_obs(adata)),
            "librarySizes": None if options["normalize"] else _get_library_sizes(get_obs(adata)),
            "availableBytes": available_bytes if math.isfinite(available_bytes) else None,
        },
        counts=counts,
        notes=notes,
        design=design,
        writes=lambda output: create_writes(adata, counts.var, options["key_added"], output),
    )
