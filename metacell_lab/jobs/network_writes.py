"""What `ml.network` writes to the AnnData."""

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..io.factors import compose_indices
from ..io.genes import match_genes
from ..location import Location
from ..plan import Output, Writes
from ..schema import create_categorical
from .network_result import NetworkResult


def get_network_locations(key: str) -> list[Location]:
    """Return the locations of the modules, eigengenes and kME of the network stored as `key`."""
    prefix = "" if key == "network" else f"{key}_"
    return [
        Location("var", f"{prefix}module"),
        Location("obsm", f"{prefix}eigengenes"),
        Location("varm", f"{prefix}kME"),
    ]


def get_module_column(key: str, group_label: str) -> str:
    """Return the `var` column of the modules of one level of `groupby`."""
    return f"{get_network_locations(key)[0].key}_{group_label}"


def _find_count_columns(adata: AnnData, counts_var: pd.DataFrame) -> NDArray[np.integer]:
    """Return each gene's column in the counts, or -1. `raw` can have other genes than `adata`."""
    if counts_var.index.equals(adata.var_names):
        return np.arange(adata.n_vars)
    return match_genes(counts_var, list(adata.var_names))


def create_writes(adata: AnnData, counts_var: pd.DataFrame, key: str, output: Output) -> Writes:
    module_key, eigengenes_key, kme_key = (location.key for location in get_network_locations(key))
    result = NetworkResult("network", {}, output)
    networks = {(module_key, ""): result}
    if result.levels:
        networks = {
            (get_module_column(key, group["label"]), f"{group['label']}:"): result[group["level"]]
            for group in output["groups"]
        }
    columns = _find_count_columns(adata, counts_var)
    modules, kme = {}, []
    for (name, prefix), network in networks.items():
        genes = network.output["genes"]
        rows = pd.Index(genes["column"]).get_indexer(pd.Index(columns))
        codes = compose_indices(genes["module"], rows)
        modules[name] = create_categorical(codes, network.output["modules"]["module"])
        table = network.kme.reset_index(drop=True).reindex(rows)
        kme.append(table.set_axis(adata.var_names).add_prefix(prefix))
    return Writes(
        var={**modules},
        obsm={eigengenes_key: result.eigengenes.set_axis(adata.obs_names)},
        varm={kme_key: pd.concat(kme, axis=1)},
    )
