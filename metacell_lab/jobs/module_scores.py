"""A network's modules, scored in single cells."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from pandas.api.types import union_categoricals

from ..errors import MetacellError
from ..io.counts import find_counts
from ..io.factors import to_factor
from ..io.genes import match_genes
from ..location import Location
from ..plan import Options, Output, Plan, Writes, register_job
from ..results import Result
from ..runtime.run import run_job
from .network_result import GREY, NetworkResult, create_text_index
from .stored_network import list_networks, list_result_networks


class ModuleScoresResult(Result):
    """Each cell's score for each module."""

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Cells by modules, as written to `obsm`."""
        if self.output.get("scores") is None:
            key = self.options.get("key_added", "module_scores")
            raise MetacellError(f"A loaded result has no copy of the scores. Read obsm[{key!r}].")
        return _create_scores_table(self.output, create_text_index(self.output["cells"]))

    @cached_property
    def table(self) -> pd.DataFrame:
        """By module: `n_genes`, the number of its genes that vary in the cells."""
        return self.get_table()


def module_scores(
    adata: AnnData,
    network: NetworkResult | AnnData,
    *,
    key_added: str = "module_scores",
    overwrite: bool = False,
    layer: str | None = None,
    modality: Literal["rna", "atac"] = "rna",
    seed: int = 0,
) -> ModuleScoresResult:
    """Score each single cell for each module of a network.

    A score is the mean of the module's log-normalized, z-scored genes, weighted by their kME.

    Parameters
    ----------
    adata
        The cells, of this data set or of another. Genes are matched by name.
    network
        The result of `ml.network`, or the AnnData on which it ran, whose `var["module"]` is used
        with any edits. With `groupby`, every cell is scored for the modules of all levels.
    key_added
        The `obsm` key of the scores.
    overwrite
        Replace output columns that Metacell Lab did not write, or that were edited since.
    layer
        The location of the counts: a layer, "X" or "raw". By default they are found by value.
    modality
        Whether the columns are genes or chromatin peaks.
    seed
        Unused, because the scores are deterministic.

    Returns
    -------
    `.scores`, and `.table` with the number of genes used for each module.

    Writes
    ------
    `obsm[key_added]`, a DataFrame of cells by modules, and `uns["metacell_lab"]`.
    """
    return run_job("module_scores", locals())


def _read_members(network: object) -> pd.DataFrame:
    """Return one row for each gene of each module, indexed by gene name: `module` and `kme`."""
    if isinstance(network, NetworkResult):
        networks = list_result_networks(network)
    elif isinstance(network, AnnData):
        networks = list_networks(network)
    else:
        raise MetacellError(
            f"network is a {type(network).__name__}; expected the result of ml.network, or the "
            "AnnData on which that ran."
        )
    tables = []
    for part in networks:
        modules = part.modules[part.modules != GREY].astype("category")
        names = modules.cat.rename_categories(lambda name: f"{part.prefix}{name}")  # noqa: B023
        tables.append((names, part.get_member_kme()))
    if not any(len(names) for names, _ in tables):
        raise MetacellError("The network has no module to score. See the notes of ml.network.")
    kme = pd.concat(values for _, values in tables)
    merged = union_categoricals([names for names, _ in tables if len(names)])
    return kme.to_frame("kme").assign(module=merged.remove_unused_categories())


def _create_scores_table(output: Output, index: pd.Index) -> pd.DataFrame:
    scores = output["scores"].reshape(len(index), -1)
    return pd.DataFrame(scores, index, create_text_index(output["modules"]))


def _create_plan(adata: AnnData, options: Options) -> Plan:
    members = _read_members(options["network"])
    counts = find_counts(adata, options["layer"], options["modality"])
    columns = match_genes(counts.var, list(members.index))
    modules = to_factor(members["module"])
    is_found = (columns >= 0) & ~pd.MultiIndex.from_arrays([columns, modules["codes"]]).duplicated()
    if not is_found.any():
        raise MetacellError(
            f"The cells have none of the modules' genes, such as {members.index[0]!r}. "
            "Use the same kind of gene name in both objects."
        )
    notes = list(counts.notes)
    if missing_count := np.count_nonzero(~is_found):
        notes.append(
            f"{missing_count:,} of the modules' {len(members):,} genes are not in the cells."
        )
    return Plan(
        input={
            "columns": columns[is_found],
            "modules": modules | {"codes": modules["codes"][is_found]},
            "kme": members["kme"].to_numpy(np.float64)[is_found],
        },
        counts=counts,
        notes=notes,
        extra_output={"cells": list(map(str, adata.obs_names))},
        writes=lambda output: Writes(
            obsm={options["key_added"]: _create_scores_table(output, adata.obs_names)}
        ),
    )


register_job(
    module_scores, _create_plan, ModuleScoresResult, locations=lambda key: [Location("obsm", key)]
)
