"""Splitting dubious metacells."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from anndata import AnnData

from ..io.counts import find_counts
from ..io.embeddings import read_cell_map
from ..io.feature_types import Modality
from ..io.labels import Factor, LabelSource, read_factor
from ..io.metacell_labels import read_metacells
from ..io.objects import MultimodalData
from ..plan import Options, Plan, register_job
from ..runtime.run import run_job
from .detect import (
    Detection,
    NullModel,
    Rule,
    create_feature_input,
    create_partition_writes,
    get_labels_key,
    get_partition_locations,
    read_cell_annotations,
)
from .partition_input import read_partition_input


def _is_constant_within(labels: Factor, metacells: Factor) -> bool:
    is_assigned = metacells["codes"] >= 0
    members, codes = metacells["codes"][is_assigned], labels["codes"][is_assigned]
    representatives = np.empty(len(metacells["levels"]), np.int32)
    representatives[members] = codes
    return np.array_equal(representatives[members], codes)


def _read_boundaries(
    adata: AnnData, key: LabelSource, metacells: Factor
) -> list[dict[str, object]]:
    """Read the categorical columns that no metacell crosses, and record them as inputs."""
    return [
        {"column": column, "labels": read_factor(adata, column, column)}
        for column, labels in read_cell_annotations(adata, key).items()
        if len(labels["levels"]) > 1 and _is_constant_within(labels, metacells)
    ]


def _plan(adata: AnnData, options: Options) -> Plan:
    counts = find_counts(adata, options["layer"], options["modality"])
    notes = [*counts.notes]
    key, groupby = options["key"], options["groupby"]
    metacells = read_metacells(adata, key, groupby, notes)
    return Plan(
        input={
            "key": options["key_added"],
            "metacells": metacells,
            "boundaries": [] if groupby else _read_boundaries(adata, key, metacells),
            "cellMap": read_cell_map(adata),
            **create_feature_input(counts, options, notes),
            **read_partition_input(adata, counts, options, notes),
        },
        counts=counts,
        notes=notes,
        writes=create_partition_writes,
    )


def refine(
    adata: MultimodalData,
    key: LabelSource = "metacell",
    *,
    key_added: str | None = None,
    overwrite: bool = False,
    method: Literal[
        "seacells", "supercell", "balanced", "metacell", "metacell2", "metaq"
    ] = "seacells",
    gammas: Sequence[float] | None = None,
    relaxed_cutoff: float = 0.15,
    dissolve: bool = False,
    rule: Rule = "calibrated",
    cutoff: float | None = None,
    min_effect: float | None = None,
    null_model: NullModel = "auto",
    weight: float = 0.5,
    draws: int | None = None,
    features: Sequence[str] | None = None,
    n_features: int = 2000,
    correlation: Literal["pearson", "spearman"] = "pearson",
    groupby: str | Sequence[str] | None = None,
    use_rep: str | None = None,
    exclude_genes: Sequence[str] | None = None,
    layer: str | None = None,
    modality: Modality = "rna",
    seed: int = 0,
) -> Detection:
    """Split dubious metacells into smaller ones, and test again. No cell is dropped.

    Writes the new labels to `obs[key_added]`, their verdicts to `obs[f"{key_added}_verdict"]`, and
    the parameters and table to `uns["metacell_lab"]`.

    Parameters
    ----------
    adata
        Cells, with raw counts in `X`, a layer or `raw`.
    key
        The `obs` column of metacell labels.
    key_added
        The `obs` column for the new labels. By default, `f"{key}_refined"`.
    overwrite
        Replace output columns that Metacell Lab did not write, or that were edited since.
    method
        The method that partitions the pooled cells again. SEACells mixes the fewest cells.
        The outlier cells of "metacell" and "metacell2" become unassigned.
    gammas
        Up to 50 gammas, of which the best Score is used. By default, up to five below the mean
        size of the flagged metacells. New metacells of fewer than 4 cells are merged.
    relaxed_cutoff
        Metacells that are dubious at this cutoff are split.
    dissolve
        Replace the metacells that remain dubious by their single cells.
    groupby
        `obs` columns whose groups no new metacell crosses. By default, every column of categories
        that none of the old metacells crosses.
    use_rep, exclude_genes
        As in `partition`.
    rule, cutoff, min_effect, null_model, weight, draws
        As in `detect`.
    features, n_features, correlation, layer, modality, seed
        As in `detect`.
    """
    return run_job("refine", locals())


register_job(
    refine,
    _plan,
    Detection,
    default_key=lambda adata, options: f"{get_labels_key(adata, options)}_refined",
    locations=get_partition_locations,
)
