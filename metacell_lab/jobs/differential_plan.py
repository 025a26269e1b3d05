"""Reads the labels and counts of a differential expression test."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..io.contrast import find_reference_level
from ..io.counts import find_counts
from ..io.design import Role, StudyDesign, resolve_design
from ..io.factors import Factor, compose_indices, to_factor
from ..io.gene_groups import match_gene_groups
from ..io.gene_sets import read_gene_sets
from ..io.genes import get_gene_names
from ..io.labels import read_groups, read_labels
from ..io.objects import get_obs
from ..io.origin import get_metacell_sizes
from ..io.proposal import find_batch_column
from ..io.repeated_labels import RepeatedLabelsError
from ..io.source_cells import SourceCells, find_source_cells
from ..plan import Options, Plan
from ..recording import unwrap
from .metacell_input import read_row_metacells, read_row_verdicts

_MAX_LEVELS = 50

type LabelReader = Callable[[object, str], pd.Series]
"""Reads a column name or labels, and the name of their option, into one label per matrix row."""


def _validate_design(design: StudyDesign, unit: str) -> None:
    if design.condition is None:
        raise MetacellError("No obs column looks like a condition. Name one with condition=.")
    if design.donor is None and unit == "donor":
        raise MetacellError(
            f"A test of condition={design.condition!r} needs biological replicates, and no obs "
            'column of donors is set. Name one with donor=, or pass unit="metacell" for a ranking '
            "of genes without valid p-values."
        )


def _find_cells_if_mixed(
    adata: AnnData, design: StudyDesign, notes: list[str]
) -> SourceCells | None:
    """Return the source cells if metacells mix donors or conditions, and otherwise None."""
    mixed_count = max(design.count_mixed_rows(adata, role) for role in ("donor", "condition"))
    if not mixed_count:
        return None
    problem = f"{mixed_count:,} of {adata.n_obs:,} metacells mix donors or conditions"
    if (source := find_source_cells(adata)) is None:
        raise MetacellError(
            f"{problem}, and their cells are no longer available. Pass the cells instead, or build "
            f"metacells with groupby={[design.donor, design.condition]}."
        )
    notes.append(f"{problem}, so the test sums their cells.")
    return source


def _create_label_reader(
    adata: AnnData, source: SourceCells | None, notes: list[str]
) -> LabelReader:
    def read(column: object, option: str) -> pd.Series:
        if source is None:
            return read_labels(adata, column, option, notes)
        rows = source.metacells["codes"]
        if isinstance(column, str) and column in get_obs(source.adata).columns:
            return read_labels(source.adata, column, option, notes).where(rows >= 0)
        return read_labels(adata, column, option, notes).reset_index(drop=True).reindex(rows)

    return read


def _read_covariates(
    read: LabelReader, design: StudyDesign, options: Options
) -> list[dict[str, object]]:
    covariates: list[dict[str, object]] = []
    categorical = (design.batch, design.donor, design.cell_type)
    for index, column in enumerate(options["covariates"] or []):
        values = read(column, "covariates")
        name = column if isinstance(column, str) else f"covariate {index + 1}"
        is_numeric = values.dtype.kind in "iuf" and name not in categorical
        encoded = values.to_numpy(float, na_value=np.nan) if is_numeric else to_factor(values)
        covariates.append({"name": name, "values": encoded, "isBatch": False})
    names = [covariate["name"] for covariate in covariates]
    if design.batch is not None and design.batch not in names:
        batches = to_factor(read(design.provided.get("batch", design.batch), "batch"))
        covariates.append({"name": design.batch, "values": batches, "isBatch": True})
    return covariates


def _validate_condition(condition: Factor, design: StudyDesign) -> None:
    if not 2 <= len(condition["levels"]) <= _MAX_LEVELS:
        raise MetacellError(
            f"condition={design.condition!r} has {len(condition['levels']):,} levels; "
            f"expected 2 to {_MAX_LEVELS}. For a continuous variable such as time, use ml.trends."
        )


def _read_sample_metacells(adata: AnnData, key: object, notes: list[str]) -> Factor:
    """Return the metacells. Labels that repeat across per-sample runs are separated by sample."""
    try:
        return read_row_metacells(adata, key, None, notes)
    except RepeatedLabelsError as error:
        notes.append(
            f"Equal metacell labels in different levels of {error.columns} were kept apart."
        )
        return read_row_metacells(adata, key, error.columns, notes)


def plan_differential(adata: AnnData, options: Options) -> Plan:
    notes: list[str] = []
    design = resolve_design(adata, options, notes)
    _validate_design(design, options["unit"])
    if options["unit"] == "donor" and not design.batch and "batch" not in design.disabled:
        # The proposal omits a confounded batch, but a test must reject that design.
        taken = (design.donor, design.condition, design.cell_type, *(options["groupby"] or ()))
        names = [name for name in taken if isinstance(name, str)]
        design = replace(design, batch=find_batch_column(get_obs(unwrap(adata)), names))
    source = _find_cells_if_mixed(adata, design, notes) if options["unit"] == "donor" else None
    counts = source.counts if source else find_counts(adata, options["layer"], options["modality"])
    notes += counts.notes
    read = _create_label_reader(adata, source, notes)

    def expand_to_cells(factor: Factor) -> Factor:
        if source is None:
            return factor
        codes = compose_indices(factor["codes"], source.metacells["codes"])
        return {"codes": codes, "levels": factor["levels"]}

    metacells = verdicts = None
    if options["unit"] == "metacell" or options["dubious"] == "drop":
        metacells = _read_sample_metacells(adata, options["key"], notes)
        if options["dubious"] == "drop":
            verdicts = read_row_verdicts(adata, metacells, options, notes)
    groupby, gene_sets = options["groupby"], options["gene_sets"]
    labels = {
        role: to_factor(read(design.provided.get(role, column), role))
        for role in ("donor", "condition", "cell_type")
        if (column := design.get_column(role))
    }
    condition = labels["condition"]
    _validate_condition(condition, design)
    type_count = len(labels["cell_type"]["levels"]) if "cell_type" in labels else 0
    if type_count > 1 and not groupby and design.cell_type != design.condition:
        notes.append(
            "Cell types are summed together, so a change in their proportions counts as a change "
            f"in expression. Pass groupby={design.cell_type!r} to test each type."
        )
    resolved = {
        "condition": condition,
        "conditionName": design.condition,
        "referenceLevel": find_reference_level(condition["levels"], options["reference"]),
        "donor": labels.get("donor"),
        "donorName": design.donor,
        "covariates": _read_covariates(read, design, options),
        "groups": groupby and expand_to_cells(read_groups(adata, groupby)),
        "metacells": metacells and expand_to_cells(metacells),
        "verdicts": verdicts,
        "lossAnnotations": [
            {"column": design.get_column(cast("Role", role)), "labels": factor}
            for role, factor in labels.items()
            if verdicts
        ],
        "cellCounts": get_metacell_sizes(get_obs(source.adata if source else adata)),
        "geneNames": get_gene_names(counts.var),
        "sets": None
        if gene_sets is None
        else match_gene_groups(counts.var, read_gene_sets(gene_sets), "gene_sets"),
    }
    return Plan(resolved, counts, notes, design=design)
