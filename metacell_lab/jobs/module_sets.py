"""Encodes a stored network for the jobs that analyze its modules."""

from typing import TypedDict

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..io.counts import Counts, find_counts
from ..io.factors import to_factor
from ..io.objects import get_obs
from ..io.origin import get_metacell_sizes
from ..plan import Options
from .network_result import GREY
from .stored_network import StoredNetwork, load_network


class ExpressionSettings(TypedDict):
    """How the network read and correlated its values."""

    normalize: bool
    modality: str
    correlation: str
    network_type: str
    isSubsampled: bool
    fullLibrarySizes: NDArray[np.float64] | None


class EncodedNetwork(TypedDict):
    prefix: str
    rows: NDArray[np.int32]
    names: list[str]
    """The module names, without grey."""
    columns: NDArray[np.int32]
    """The index of each gene of the network."""
    modules: list[NDArray[np.int32]]
    """For each of `names`, its members of `columns`."""


def encode_network(network: StoredNetwork, columns: NDArray[np.integer]) -> EncodedNetwork:
    """Encode `network`, given an index for each of its genes. Genes with -1 are excluded."""
    is_included = (columns >= 0) & ~pd.Index(columns).duplicated()
    indices = columns[is_included].astype(np.int32)
    factor = to_factor(network.modules, GREY.__eq__)
    codes = factor["codes"][is_included]
    return {
        "prefix": network.prefix,
        "rows": np.flatnonzero(network.rows).astype(np.int32),
        "names": factor["levels"],
        "columns": indices,
        "modules": [indices[codes == code] for code in range(len(factor["levels"]))],
    }


def get_full_library_sizes(adata: AnnData) -> NDArray[np.float64] | None:
    """Return the library sizes that aggregation recorded, which a gene subset keeps."""
    if get_metacell_sizes(get_obs(adata)) is None:
        return None
    return get_obs(adata)["library_size"].to_numpy(np.float64, na_value=np.nan)


def read_expression(adata: AnnData, options: Options) -> tuple[Counts, ExpressionSettings]:
    """Find the network's matrix. A setting that `options` leaves unset is that of the network."""
    network = load_network(adata)
    stored = network.options if network else {}
    settings: ExpressionSettings = {
        "normalize": options.get("normalize", True) and stored.get("normalize", True),
        "modality": stored.get("modality", "rna")
        if options["modality"] == "rna"
        else options["modality"],
        "correlation": options.get("correlation") or stored.get("correlation", "pearson"),
        "network_type": options.get("network_type") or stored.get("network_type", "signed"),
        "isSubsampled": network is not None and network.method == "calibrated",
        "fullLibrarySizes": get_full_library_sizes(adata),
    }
    layer = options["layer"] or stored.get("layer")
    as_is = not settings["normalize"]
    return find_counts(adata, layer, settings["modality"], as_is=as_is), settings
