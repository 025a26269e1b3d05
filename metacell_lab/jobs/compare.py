"""The compare job, which benchmarks partition methods on the user's cells."""

import os
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, TypedDict

import pandas as pd
from anndata import AnnData

from ..io.counts import find_counts
from ..io.design import DesignOption, read_categorical_labels, resolve_design
from ..io.edges import match_edges
from ..io.factors import Factor, make_unique, to_factor
from ..io.feature_types import Modality
from ..io.labels import LabelSource
from ..io.objects import MultimodalData
from ..io.partitions import read_partitions
from ..options import get_job_specs
from ..plan import Options, Plan, register_job
from ..results import Result
from ..runtime.run import run_job
from .detect import NullModel, Rule, create_feature_input
from .partition_input import MethodFunction, call_method, get_method_name, read_partition_input

type SkippableMeasure = Literal["score", "compactness", "false_correlation_rate", "preservation"]


class ProvidedRow(TypedDict):
    """The engine's `ProvidedRow`."""

    name: str
    metacells: Factor | None
    seconds: float | None
    reason: str


class Comparison(Result):
    """The measures of several partition methods."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per method: each measure's mean over seeds, its `_sd`, and `reason`."""
        return self.get_table()

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """One row for each measure and method: `rank`, `tied_with_best` and `p_value`."""
        return self.get_table("ranks")

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row for each method and seed."""
        return self.get_table("runs").astype({"seed": "int64"})


def _call_function(
    adata: AnnData, function: MethodFunction, gamma: float, groups: Factor
) -> ProvidedRow:
    """Time a custom method. An exception becomes the reason of its row."""
    name, start = get_method_name(function), time.perf_counter()
    try:
        metacells = call_method(adata, function, gamma, groups)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        return {"name": name, "metacells": None, "seconds": None, "reason": reason}
    seconds = time.perf_counter() - start
    return {"name": name, "metacells": metacells, "seconds": seconds, "reason": ""}


def _read_label_rows(adata: AnnData, options: Options, notes: list[str]) -> list[ProvidedRow]:
    """Name each partition by its dict key or its column, and by its gamma if the name repeats."""
    source = options["partitions"]
    if source is None:
        return []
    found = read_partitions(adata, source, options["groupby"], notes, method=None)
    names = [partition["method"] for partition in found]
    return [
        {
            "name": f"{name} {gamma:g}" if gamma and names.count(name) > 1 else name,
            "metacells": partition["metacells"],
            "seconds": None,
            "reason": "",
        }
        for partition in found
        for name, gamma in [(partition["method"], partition["gamma"])]
    ]


def _rename_duplicates(rows: list[ProvidedRow]) -> list[ProvidedRow]:
    """Give each row a name that no other row and no built-in method has."""
    built_in = get_job_specs()["compare"]["options"]["methods"]["choices"]
    names = [
        f"{row['name']} (provided)" if row["name"] in built_in else row["name"] for row in rows
    ]
    return [row | {"name": name} for row, name in zip(rows, make_unique(names), strict=True)]


def _create_plan(adata: AnnData, options: Options) -> Plan:
    counts = find_counts(adata, options["layer"], options["modality"])
    notes = [*counts.notes]
    design = resolve_design(adata, options, notes)
    resolved = create_feature_input(counts, options, notes)
    resolved |= read_partition_input(adata, counts, options, notes)
    truth, edges = options["truth"], None
    if truth is not None and truth is not False:
        resolved["trueLabels"] = to_factor(read_categorical_labels(adata, truth, "truth", notes))
    if options["interactions"] is not None:
        endpoints = match_edges(counts.var, options["interactions"])
        edges = {"a": endpoints[::2], "b": endpoints[1::2]}
    methods = list(dict.fromkeys(options["methods"] or []))
    provided = _read_label_rows(adata, options, notes) + [
        _call_function(adata, method, options["gamma"], resolved["groups"])
        for method in methods
        if callable(method)
    ]
    return Plan(
        input={
            "trueLabels": None,
            **resolved,
            "built": [method for method in methods if not callable(method)] if methods else None,
            "provided": _rename_duplicates(provided),
            "isGrouped": any(column is not False for column in options["groupby"] or []),
            "edges": edges,
            "donors": design.read_factor(adata, "donor"),
            "conditions": design.read_factor(adata, "condition"),
        },
        counts=counts,
        notes=notes,
        design=design,
    )


def compare(
    adata: MultimodalData,
    methods: str | MethodFunction | Sequence[str | MethodFunction] | None = None,
    gamma: float = 20,
    truth: LabelSource | None = None,
    interactions: str | os.PathLike[str] | pd.DataFrame | None = None,
    *,
    partitions: object = None,
    groupby: str | Sequence[str] | None = None,
    donor: DesignOption = None,
    n_seeds: int = 3,
    skip: SkippableMeasure | Sequence[SkippableMeasure] | None = None,
    n_genes: int = 2000,
    n_module_genes: int = 1000,
    n_pairs: int = 10000,
    one_population: bool = False,
    rule: Rule = "calibrated",
    cutoff: float | None = None,
    min_effect: float | None = None,
    null_model: NullModel = "auto",
    weight: float = 0.5,
    draws: int | None = None,
    features: Sequence[str] | None = None,
    n_features: int = 2000,
    correlation: Literal["pearson", "spearman"] = "pearson",
    use_rep: str | None = None,
    exclude_genes: Sequence[str] | None = None,
    key_added: str = "compare",
    layer: str | None = None,
    modality: Modality = "rna",
    seed: int = 0,
    client: object = None,
) -> Comparison:
    """Measure several partition methods on these cells, against random pooling.

    Writes the parameters and the tables to `uns["metacell_lab"]`, and no labels. A measure that
    the input cannot support is omitted, and a method that cannot run has a `reason`.

    Parameters
    ----------
    adata
        Cells, with raw counts in `X`, a layer or `raw`.
    methods
        Methods of `partition`, or functions `(adata, gamma) -> labels`. By default, all built-in
        methods but the slow ones. "random" is always added.
    gamma
        The mean number of cells in a metacell.
    truth
        An `obs` column of cell types or states, for purity and rare-type recall.
    interactions
        A file or DataFrame of known interactions, with a pair of genes in each row.
    partitions
        Labels from other tools, each a further row: `obs` columns, a DataFrame or file, or a dict
        of these by name.
    groupby
        `obs` columns, such as donor and cell type, whose groups no metacell crosses.
    donor
        The `obs` column of biological replicates, half of which are held out for preservation.
        By default it is proposed from `obs`; False disables it.
    n_seeds
        The number of repetitions, with the seeds `seed`, `seed + 1` and so on.
    skip
        Expensive measures to omit.
    n_genes, n_module_genes
        The numbers of most frequently detected genes for interactions and for preservation.
    n_pairs
        The number of most correlated gene pairs to look up among the interactions.
    one_population, use_rep, exclude_genes
        As in `partition`.
    rule, cutoff, min_effect, null_model, weight, draws, features, n_features, correlation
        The options of the Score, as in `detect`.
    key_added
        The key of the result in `uns["metacell_lab"]`.
    layer, modality
        As in `detect`.
    seed
        The first seed. It determines every value except `seconds`.
    client
        A Dask client whose workers run the tasks.

    Returns
    -------
    Comparison
        `.table` has one row per method, `.ranks` the ties, and `.runs` the values of each seed.
    """
    return run_job("compare", locals())


register_job(compare, _create_plan, Comparison)
