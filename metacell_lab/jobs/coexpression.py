"""Gene correlations on single cells, all metacells and the trustworthy ones."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError, format_suggestion
from ..io.counts import find_counts
from ..io.design import DesignOption, StudyDesign, resolve_design
from ..io.factors import Factor
from ..io.gene_groups import GeneGroup, match_gene_groups
from ..io.gene_sets import read_gene_sets
from ..io.genes import get_gene_names, resolve_gene_indices
from ..io.labels import LabelSource, read_factor
from ..io.metacell_labels import read_metacells
from ..io.verdicts import read_verdicts
from ..plan import Options, Plan, register_job
from ..runtime.run import run_job
from .coexpression_result import Coexpression
from .network_result import GREY, NetworkResult
from .stored_network import get_modules

MAX_GENES = 2000
MAX_CONDITIONS = 24

type ModuleSource = (
    NetworkResult | AnnData | pd.Series | Mapping[str, Iterable[str]] | str | os.PathLike[str]
)


def _group_genes_by_module(source: ModuleSource) -> dict[str, list[str]]:
    if isinstance(source, NetworkResult):
        source = source.modules
    elif isinstance(source, AnnData):
        source = get_modules(source)
    if isinstance(source, pd.Series):
        assigned = source[source != GREY].dropna()
        if assigned.empty:
            raise MetacellError("modules: no gene is in a module. Omit modules=.")
        groups = assigned.groupby(assigned, observed=True).groups
        source = {str(name): list(genes) for name, genes in groups.items()}
    return read_gene_sets(source, "modules")


def _resolve_modules(var: pd.DataFrame, source: ModuleSource, notes: list[str]) -> list[GeneGroup]:
    named = _group_genes_by_module(source)
    modules = match_gene_groups(var, named, "modules")
    absent = sum(map(len, named.values())) - sum(len(module["genes"]) for module in modules)
    if absent:
        notes.append(f"The object lacks {absent:,} of the genes in the modules.")
    return modules


def _find_gene_columns(
    var: pd.DataFrame, requested: list[str], notes: list[str]
) -> NDArray[np.int32]:
    columns = resolve_gene_indices(var, requested, "genes", notes)
    if not 2 <= len(columns) <= MAX_GENES:
        raise MetacellError(
            f"genes names {len(columns):,} genes of the object; expected from 2 to {MAX_GENES:,}. "
            "For more, use ml.network."
        )
    return columns


def _read_verdicts(
    adata: AnnData, key: LabelSource, metacells: Factor, notes: list[str]
) -> list[str] | None:
    """Return None if any verdict is missing or stale, so that the engine tests the metacells."""
    stale: list[str] = []
    written = read_verdicts(adata, key, metacells, stale)
    if written and not stale:
        return written
    cause = "The verdicts in obs are for other cells" if stale else "obs has no verdicts"
    notes.append(
        f"{cause}, so the metacells were tested here with the defaults. Nothing was written: "
        "run ml.detect to keep the verdicts or to choose the rule."
    )
    return None


def _resolve_study(
    adata: AnnData, var: pd.DataFrame, options: Options, design: StudyDesign, notes: list[str]
) -> dict[str, object]:
    """Return the part of the engine's input that concerns conditions."""
    study: dict[str, object] = dict.fromkeys(["conditions", "donors", "modules", "reference"])
    if options["condition"] is None:
        unused = [name for name in ("donor", "modules", "reference") if options[name] is not None]
        notes += [f"{name}= has no effect without condition=." for name in unused]
        return study
    conditions = study["conditions"] = read_factor(adata, options["condition"], "condition", notes)
    levels = conditions["levels"]
    if len(levels) > MAX_CONDITIONS:
        raise MetacellError(
            f"condition has {len(levels):,} levels, and at most {MAX_CONDITIONS} can be compared. "
            "Name a column of categories, such as treated and control."
        )
    reference = study["reference"] = options["reference"]
    if reference is not None and reference not in levels:
        raise MetacellError(
            f"reference={reference!r} is not one of the conditions, {', '.join(levels)}."
            + format_suggestion(reference, levels)
        )
    study["donors"] = design.read_factor(adata, "donor")
    if options["modules"] is not None:
        study["modules"] = _resolve_modules(var, options["modules"], notes)
    return study


def _create_plan(adata: AnnData, options: Options) -> Plan:
    counts = find_counts(adata, options["layer"], options["modality"])
    notes = [*counts.notes]
    key, genes = options["key"], options["genes"]
    metacells = read_metacells(adata, key, options["groupby"], notes)
    roles = {name: options[name] for name in ("donor", "modality")}
    condition = options["condition"]
    design = resolve_design(
        adata, roles | {"condition": False if condition is None else condition}, []
    )
    return Plan(
        input={
            "metacells": metacells,
            "verdicts": _read_verdicts(adata, key, metacells, notes),
            "geneColumns": None if genes is None else _find_gene_columns(counts.var, genes, notes),
            "geneNames": get_gene_names(counts.var),
            **_resolve_study(adata, counts.var, options, design, notes),
        },
        counts=counts,
        notes=notes,
        design=design,
    )


def coexpression(
    adata: AnnData,
    key: LabelSource = "metacell",
    genes: Sequence[str] | None = None,
    condition: str | None = None,
    donor: DesignOption = None,
    *,
    modules: ModuleSource | None = None,
    reference: str | None = None,
    n_genes: int = 40,
    groupby: str | Sequence[str] | None = None,
    key_added: str | None = None,
    layer: str | None = None,
    modality: Literal["rna", "atac"] = "rna",
    seed: int = 0,
) -> Coexpression:
    """Compare gene correlations on single cells, all metacells and the trustworthy ones.

    Writes nothing. Verdicts are read from `obs[f"{key}_verdict"]`. Without that column, the
    metacells are tested as `detect` would at its defaults.

    Parameters
    ----------
    adata
        Cells by genes, with raw counts in `X`, a layer or `raw`.
    key
        The `obs` column of metacell labels, from any tool, or the labels themselves.
    genes
        From 2 to 2,000 genes. By default, those whose correlations dubious metacells change most,
        plus the most variable.
    condition
        An `obs` column. Each level gets its own matrices, and modules are compared between levels.
    donor
        The `obs` column of donors, which the test between conditions permutes. By default it is
        proposed from `obs`; False disables it.
    modules
        The modules to compare between conditions: the result of `network`, a Series of modules by
        gene, a dict of gene lists or a GMT file. By default the genes are one module.
    reference
        The condition that the others are compared with. By default, the first.
    n_genes
        How many genes to choose when none are given.
    groupby
        `obs` columns whose groups keep equal labels apart, as after one run for each sample.
    key_added
        If given, the result is stored under this key in `uns["metacell_lab"]`.
    layer
        The location of the raw counts: a layer, "X" or "raw". By default they are found by value.
    modality
        "atac" normalizes peaks by TF-IDF.
    seed
        The same seed gives the same numbers on any host and any number of workers.

    Returns
    -------
    Coexpression
        `.cells`, `.all` and `.trustworthy` are gene-by-gene DataFrames, or dicts of them by
        condition, and so are the references `.cscore`, `.cscore_p_value` and `.random`.
        `.pairs` lists the correlations that dubious metacells created, and `.tests`
        compares the conditions.
    """
    return run_job("coexpression", locals())


register_job(coexpression, _create_plan, Coexpression)
