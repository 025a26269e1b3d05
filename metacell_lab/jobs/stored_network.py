"""The networks that an earlier call left in an AnnData, with the user's edits applied."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError
from ..io.genes import get_gene_names
from ..io.objects import get_var
from ..store.archive import find_result
from .network_result import GREY, NetworkResult
from .network_writes import get_module_column, get_network_locations


@dataclass(frozen=True)
class StoredNetwork:
    """The only network of a result, or the network of one level of `groupby`."""

    level: str | None
    prefix: str
    """What precedes a module's name in `obsm["eigengenes"]` and `varm["kME"]`."""

    rows: NDArray[np.bool_]
    """The rows of the object that the network describes."""

    modules: pd.Series
    """The module of each gene of the network, by gene name, as `var` has it now."""

    result: NetworkResult | None
    """The network as it was computed, or None if the modules come from another tool."""

    @property
    def members(self) -> pd.Series:
        """The module name of each gene that is not grey."""
        return self.modules[self.modules != GREY].astype("str")

    @property
    def is_edited(self) -> bool:
        """Whether the modules differ from those of `result` and of its eigengenes."""
        if self.result is None:
            return True
        original = self.result.modules[self.result.modules != GREY]
        return original.astype("str").to_dict() != self.members.to_dict()

    def get_member_kme(self) -> pd.Series:
        """Return the kME of each of `members`, or 1 where it is unknown.

        A renamed or new module uses the computed module that holds most of its genes.
        """
        members = self.members
        kme = pd.Series(np.nan, members.index)
        if self.result is None:
            return kme.fillna(1)
        table, original = self.result.kme, self.result.modules.astype("str")
        for name, genes in members.groupby(members).groups.items():
            counts = original.reindex(genes).value_counts().drop(GREY, errors="ignore")
            if name not in table and counts.sum() * 2 <= len(genes):
                continue
            kme[genes] = table[name if name in table else counts.idxmax()].reindex(genes)
        return kme.fillna(1)


def load_network(adata: AnnData, key: str | None = None) -> NetworkResult | None:
    """Return the network stored as `key`, or by default the one that wrote `var["module"]`."""
    result = find_result(adata, "network", key or "network")
    return result if isinstance(result, NetworkResult) else None


def get_modules(adata: AnnData, column: str = "module") -> pd.Series:
    """Return the module of each gene of the network, by name. Users may have edited `column`."""
    if column not in adata.var:
        result = load_network(adata)
        raise MetacellError(
            f"There is no column var[{column!r}]. "
            + (
                "The network has one column for each level of groupby: pass network[level]."
                if result and result.levels and column == "module"
                else "Run ml.network first."
            )
        )
    return get_var(adata)[column].set_axis(get_gene_names(get_var(adata))).dropna()


def list_result_networks(result: NetworkResult) -> list[StoredNetwork]:
    """Return the networks of `result` as they were computed. `rows` refers to its own rows."""
    row_count = len(result.output["metacells"])
    if not result.levels:
        return [StoredNetwork(None, "", np.ones(row_count, bool), result.modules, result)]
    return [
        StoredNetwork(
            level := group["level"],
            f"{group['label']}:",
            np.isin(np.arange(row_count), group["rows"]),
            result[level].modules,
            result[level],
        )
        for group in result.output["groups"]
    ]


def list_networks(adata: AnnData, key: str = "network") -> list[StoredNetwork]:
    """Return the networks stored as `key`, with the modules that `adata.var` has now."""
    result = load_network(adata, key)
    if result is None or not result.levels:
        modules = get_modules(adata, get_network_locations(key)[0].key)
        return [StoredNetwork(None, "", np.ones(adata.n_obs, bool), modules, result)]
    return [
        StoredNetwork(
            group["level"],
            f"{group['label']}:",
            np.asarray(adata.obs_names.isin(group["network"]["metacells"])),
            get_modules(adata, get_module_column(key, group["label"])),
            result[group["level"]],
        )
        for group in result.output["groups"]
    ]
