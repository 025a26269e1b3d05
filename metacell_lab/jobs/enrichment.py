"""A network's modules against gene sets, and its top pairs against known interactions."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal, cast

import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..io.edges import match_edges
from ..io.gene_groups import match_gene_groups
from ..io.gene_sets import read_gene_sets
from ..io.genes import get_gene_names, match_genes
from ..plan import Options, Plan, register_job
from ..results import Result
from ..runtime.run import run_job
from .module_sets import encode_network, read_expression
from .stored_network import list_networks


class Enrichment(Result):
    """The gene-set and interaction tests. The attributes of a test that did not run are None."""

    @cached_property
    def table(self) -> pd.DataFrame | None:
        """One row for each module and gene set that share a gene, by module and p-value."""
        return self.find_table()

    @cached_property
    def interactions(self) -> pd.Series | None:
        """The known interactions among the top pairs: `observed`, `expected` and `p_value`."""
        test = self.output["interactions"]
        return test and pd.Series(test, dtype=object).drop("table")

    @cached_property
    def pairs(self) -> pd.DataFrame | None:
        """The top pairs that are known interactions, the most correlated first."""
        return self.find_table("pairs")


def _create_plan(metacells: AnnData, options: Options) -> Plan:
    if options["gene_sets"] is None and options["interactions"] is None:
        raise MetacellError(
            "There is nothing to test against. Pass gene_sets= (a GMT file or a dict), "
            "interactions= (an edge list), or both. Nothing is downloaded."
        )
    networks = list_networks(metacells)
    var = cast("pd.DataFrame", metacells.var)
    all_names = pd.Index(get_gene_names(var), dtype="str")
    is_tested = all_names.isin([name for network in networks for name in network.modules.index])
    if not is_tested.any():
        raise MetacellError("The network has no genes. See the notes of ml.network.")
    var, names = var[is_tested], all_names[is_tested]
    sets = pairs = counts = None
    if options["gene_sets"] is not None:
        sets = match_gene_groups(var, read_gene_sets(options["gene_sets"]), "gene_sets")
    if options["interactions"] is not None:
        endpoints = match_edges(var, options["interactions"])
        counts, settings = read_expression(metacells, options)
        columns = match_genes(counts.var, list(names))
        if (columns < 0).any():
            raise MetacellError(
                f"The matrix {counts.name!r} lacks genes of the network. Name another with layer=."
            )
        edges = {"a": endpoints[::2], "b": endpoints[1::2]}
        pairs = {**settings, "edges": edges, "columns": columns}
    encoded = [
        {
            **encode_network(network, names.get_indexer(network.modules.index)),
            "level": network.level,
        }
        for network in networks
    ]
    return Plan(
        input={"geneNames": list(names), "networks": encoded, "sets": sets, "pairs": pairs},
        counts=counts,
        notes=[*counts.notes] if counts else [],
    )


def enrichment(
    metacells: AnnData,
    gene_sets: str | os.PathLike[str] | Mapping[str, Iterable[str]] | None = None,
    interactions: str | os.PathLike[str] | pd.DataFrame | None = None,
    *,
    min_size: int = 10,
    max_size: int = 500,
    n_pairs: int = 10000,
    key_added: str = "enrichment",
    layer: str | None = None,
    modality: Literal["rna", "atac"] = "rna",
    seed: int = 0,
) -> Enrichment:
    """Test a network's modules against gene sets, and its top pairs against known interactions.

    Both tests are hypergeometric, with the network's genes as the background. Nothing is
    downloaded.

    Parameters
    ----------
    metacells
        The AnnData on which `network` ran, with its modules in `var["module"]`.
    gene_sets
        A GMT file, such as GO, KEGG or Reactome, or a dict of gene lists.
    interactions
        A file or DataFrame of protein interactions, with a pair of genes in each row.
    min_size
        Sets with fewer of the network's genes are not tested.
    max_size
        Sets with more of the network's genes are not tested.
    n_pairs
        The number of most correlated gene pairs to look up among the interactions.
    key_added
        The key of the result in `uns["metacell_lab"]`.
    layer
        The location of the values. By default, where the network found them.
    modality
        Used only for modules that `network` did not write.
    seed
        The seed for subsampling the rows of a large calibrated network.

    Returns
    -------
    Enrichment
        `.table` has the gene sets of each module. `.interactions` counts the known interactions
        among the top pairs, and `.pairs` lists them.

    Writes
    ------
    `uns["metacell_lab"]`.
    """
    return run_job("enrichment", locals())


register_job(enrichment, _create_plan, Enrichment)
