"""The record of how an AnnData that a job returned was made."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..store.records import UNS_KEY


def find_origin(adata: AnnData) -> dict[str, object] | None:
    """Return `uns["metacell_lab"]["origin"]`, or None if no job created `adata`."""
    records = adata.uns.get(UNS_KEY)
    return records.get("origin") if isinstance(records, Mapping) else None


def get_origin(adata: AnnData) -> dict[str, object]:
    origin = find_origin(adata)
    assert origin is not None
    return origin


def get_origin_field(adata: AnnData, name: str) -> str | None:
    """Return a text field of the origin, or None if it is absent."""
    value = (find_origin(adata) or {}).get(name)
    return None if value is None else str(value)


def get_metacell_sizes(obs: pd.DataFrame) -> NDArray[np.int32] | None:
    """Return the number of cells in each row of an aggregated object, or None for single cells.

    It checks the columns and not `uns`, which `anndata.concat` drops.
    """
    if "size" not in obs.columns or "library_size" not in obs.columns:
        return None
    sizes = obs["size"]
    is_valid = sizes.dtype.kind in "iu" and not sizes.hasnans and (sizes > 0).all()
    return sizes.to_numpy(np.int32) if is_valid else None
