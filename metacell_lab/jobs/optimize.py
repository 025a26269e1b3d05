"""Selects the partition method and gamma."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import pandas as pd
from anndata import AnnData

from ..io.counts import find_counts
from ..io.embeddings import read_cell_map
from ..io.feature_types import Modality
from ..io.labels import Factor
from ..io.objects import MultimodalData
from ..io.partitions import ProvidedPartition, read_partitions
from ..plan import Options, Plan, register_job
from ..results import Result
from ..runtime.run import run_job
from .detect import (
    Detection,
    NullModel,
    Rule,
    create_feature_input,
    create_partition_writes,
    get_partition_locations,
)
from .partition_input import (
    MethodFunction,
    call_method,
    get_method_name,
    read_partition_input,
    require_cell_types,
)

Method = str | MethodFunction


class Sweep(Result):
    """The Scores of several partitions."""

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row for each method and gamma."""
        return self.get_table("scores")

    @property
    def best(self) -> pd.Series:
        """The best row of `scores`."""
        return self.scores.iloc[int(self.output["bestRow"])]

    @cached_property
    def detection(self) -> Detection:
        """The verdicts on the partition that was written: the picked one, or else the best."""
        return Detection("detect", self.options, self.output["best"])


def _resolve_methods(options: Options) -> list[Method]:
    methods = list(dict.fromkeys(options["methods"] or []))
    if "lsmetacell" in methods:
        require_cell_types(options["groupby"])
    return methods


def _call_custom_methods(
    adata: AnnData, methods: list[Method], gammas: list[float], groups: Factor
) -> list[ProvidedPartition]:
    """The partitions of the user's functions. Those of one name, such as lambdas, are numbered."""
    names = [get_method_name(method) for method in methods]
    return [
        {
            "method": f"{name} {i + 1}" if names.count(name) > 1 else name,
            "gamma": gamma,
            "metacells": call_method(adata, function, gamma, groups),
        }
        for i, (name, function) in enumerate(zip(names, methods, strict=True))
        if callable(function)
        for gamma in gammas
    ]


def _plan(adata: AnnData, options: Options) -> Plan:
    methods = _resolve_methods(options)
    gammas = sorted(set(options["gammas"]))
    counts = find_counts(adata, options["layer"], options["modality"])
    notes = [*counts.notes]
    features = create_feature_input(counts, options, notes)
    building = read_partition_input(adata, counts, options, notes)
    provided = []
    if options["partitions"] is not None:
        provided = read_partitions(adata, options["partitions"], options["groupby"], notes)
    provided += _call_custom_methods(adata, methods, gammas, building["groups"])
    built = [method for method in methods if not callable(method)]
    return Plan(
        input={
            "built": built if methods or options["partitions"] is not None else None,
            "gammas": gammas,
            "provided": provided,
            "cellMap": read_cell_map(adata),
            **features,
            **building,
        },
        counts=counts,
        notes=notes,
        writes=lambda output: create_partition_writes(output["best"]),
    )


def optimize(
    adata: MultimodalData,
    partitions: object = None,
    *,
    methods: Method | Sequence[Method] | None = None,
    gammas: Sequence[float] = (5, 10, 15, 20, 30, 40, 50, 75, 100),
    rule: Rule = "calibrated",
    cutoff: float | None = None,
    min_effect: float | None = None,
    null_model: NullModel = "auto",
    weight: float = 0.5,
    draws: int | None = None,
    features: Sequence[str] | None = None,
    n_features: int = 2000,
    correlation: Literal["pearson", "spearman"] = "pearson",
    max_dub_rate: float | None = None,
    pick: int | None = None,
    groupby: str | Sequence[str] | None = None,
    use_rep: str | None = None,
    exclude_genes: Sequence[str] | None = None,
    key_added: str = "metacell_best",
    overwrite: bool = False,
    layer: str | None = None,
    modality: Modality = "rna",
    seed: int = 0,
    client: object = None,
) -> Sweep:
    """Score partitions over methods and gammas, and keep the best.

    Writes the best partition to `obs[key_added]`, its verdicts to `obs[f"{key_added}_verdict"]`,
    and the parameters and scores to `uns["metacell_lab"]`.

    Parameters
    ----------
    adata
        Cells, with raw counts in `X`, a layer or `raw`.
    partitions
        Partitions from other tools: a list of `obs` columns, a DataFrame or CSV path with a column
        for each gamma, or a dict of these by method.
    methods
        What to build with: "balanced", "supercell", "seacells", "lsmetacell", "metacell",
        "metacell2", "metaq", "random", or a function `(adata, gamma) -> labels`. With no
        `partitions`, the default is "balanced", or "supercell" for reads without UMIs.
    gammas
        The gammas (mean cells per metacell) at which to build partitions.
    rule, cutoff, min_effect, null_model, weight, features, n_features, correlation
        As in `detect`.
    draws
        As in `detect`, but the rules that pool draws make 1 for each metacell of each partition.
    max_dub_rate
        Pick the largest gamma whose DubRate is at most this, instead of the best Score.
    pick
        The row of `.scores` whose partition is written instead of the best.
    groupby
        `obs` columns, such as donor and cell type, whose groups no metacell crosses.
    use_rep, exclude_genes
        As in `partition`.
    key_added
        The `obs` column for the best partition.
    overwrite
        Replace output columns that Metacell Lab did not write, or that were edited since.
    layer, modality, seed
        As in `detect`.
    client
        A Dask client whose workers run the tasks. The result does not depend on it.
    """
    return run_job("optimize", locals())


register_job(optimize, _plan, Sweep, locations=get_partition_locations)
