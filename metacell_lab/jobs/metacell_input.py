"""The metacells of a job that accepts either cells or an aggregated object."""

from collections.abc import Sequence

import numpy as np
from anndata import AnnData

from ..errors import MetacellError
from ..io.factors import Factor
from ..io.labels import get_key_name
from ..io.metacell_labels import read_metacells
from ..io.objects import get_obs
from ..io.origin import get_metacell_sizes
from ..io.verdicts import read_verdicts
from ..plan import Options


def _are_rows_metacells(adata: AnnData, key: object) -> bool:
    obs = get_obs(adata)
    has_labels = not isinstance(key, str) or key in obs.columns
    return get_metacell_sizes(obs) is not None and not has_labels


def read_row_metacells(
    adata: AnnData, key: object, groupby: Sequence[object] | None, notes: list[str]
) -> Factor:
    """Return each row's metacell. Each row of an aggregated object is its own metacell."""
    if _are_rows_metacells(adata, key):
        return {"codes": np.arange(adata.n_obs, dtype=np.int32), "levels": adata.obs_names.tolist()}
    return read_metacells(adata, key, groupby, notes)


def read_row_verdicts(
    adata: AnnData, metacells: Factor, options: Options, notes: list[str]
) -> list[str] | None:
    """Return the verdict of each of `metacells`, or None. `dubious="drop"` requires verdicts."""
    key, obs = options["key"], get_obs(adata)
    if not _are_rows_metacells(adata, key):
        verdicts = read_verdicts(
            adata, key, metacells, notes, reject_stale=options["dubious"] == "drop"
        )
        remedy = f"Run ml.detect(adata, {get_key_name(adata, key)!r}) first."
    else:
        verdicts = obs["verdict"].astype(str).tolist() if "verdict" in obs.columns else None
        remedy = "Run ml.detect on the cells before ml.aggregate."
    if verdicts is None and options["dubious"] == "drop":
        raise MetacellError(f'dubious="drop" needs verdicts for these metacells. {remedy}')
    return verdicts
