"""The values that an `obs` column of metacells takes in their source cells."""

import numpy as np
import pandas as pd
from anndata import AnnData

from ..io.design import StudyDesign
from ..io.factors import Factor, format_label, to_factor
from ..io.objects import get_obs
from ..io.source_cells import SourceCells

MIN_DONOR_PURITY = 0.9
"""Without its cells, a metacell represents a donor only if that has this fraction of the cells."""


def is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "biuf"


def is_mixed(metacells: AnnData, name: str | None) -> bool:
    """Test whether any metacell contains several levels of the inherited column `name`."""
    purity = f"{name}_purity"
    return purity in metacells.obs.columns and bool((get_obs(metacells)[purity] < 1).any())


def read_pure_donors(metacells: AnnData, design: StudyDesign, notes: list[str]) -> Factor | None:
    """Return the donor of each row, with code -1 for metacells that mix donors.

    Mixed metacells make donors resemble each other, which hides the variance between donors.
    """
    donors = design.read_factor(metacells, "donor")
    if donors is None or not design.count_mixed_rows(metacells):
        return donors
    is_impure = get_obs(metacells)[f"{design.donor}_purity"].to_numpy(float) < MIN_DONOR_PURITY
    if impure_count := np.count_nonzero(is_impure):
        notes.append(
            f"{impure_count:,} of {len(is_impure):,} metacells mix donors (purity below "
            f"{MIN_DONOR_PURITY}) and were excluded from the tests. Keep the annotated cells in a "
            f"variable, or build the metacells with groupby={design.donor!r}."
        )
    return {"codes": np.where(is_impure, np.int32(-1), donors["codes"]), "levels": donors["levels"]}


def _to_labels(values: pd.Series) -> pd.Series:
    factor = to_factor(values)
    return pd.Series(pd.Categorical.from_codes(factor["codes"], pd.Index(factor["levels"])))


def _read_inherited(values: pd.Series, source: SourceCells) -> pd.Series | None:
    """Return the cells' column of the same name, if `values` is still its mean or majority."""
    if values.name not in source.adata.obs.columns:
        return None
    cell_values, rows = get_obs(source.adata)[values.name], source.metacells["codes"]
    if is_numeric(values):
        if not is_numeric(cell_values):
            return None
        numbers = pd.Series(cell_values.to_numpy(float, na_value=np.nan))
        means = numbers.groupby(rows).mean().reindex(range(len(values)))
        is_mean = np.allclose(means, values.to_numpy(float, na_value=np.nan), equal_nan=True)
        return numbers if is_mean else None
    labels = _to_labels(cell_values)
    counts = labels[rows >= 0].groupby(rows[rows >= 0]).value_counts()
    majority = counts.index[counts == counts.groupby(level=0).transform("max")]
    if not all(pair in majority for pair in _to_labels(values).dropna().items()):
        return None
    if isinstance(values.dtype, pd.CategoricalDtype):
        # The order of the categories determines the reference level and the ordinal scale.
        levels = [format_label(level) for level in values.cat.categories]
        levels += [] if values.cat.ordered else list(labels.cat.categories)
        return labels.cat.set_categories(list(dict.fromkeys(levels)), ordered=values.cat.ordered)
    return labels


def _map_through(values: pd.Series, keys: list[pd.Series], source: SourceCells) -> pd.Series | None:
    """Return `values` for each cell, if the inherited columns `keys` determine it."""
    cell_keys = [_read_inherited(key, source) for key in keys]
    if any(key is None for key in cell_keys):
        return None
    row_index = pd.MultiIndex.from_arrays([_to_labels(key).astype("str") for key in keys])
    by_key = values.set_axis(row_index)
    if by_key.groupby(level=list(range(len(keys)))).nunique(dropna=False).max() > 1:
        return None
    cell_index = pd.MultiIndex.from_arrays(
        [_to_labels(key).astype("str") for key in cell_keys if key is not None]
    )
    mapped = by_key[~row_index.duplicated()].reindex(cell_index)
    return mapped.astype(float) if is_numeric(values) else mapped


def read_cell_column(
    metacells: AnnData, source: SourceCells, name: str, design: StudyDesign
) -> pd.Series | None:
    """Return the column `name` of `metacells` for each source cell, or None if that is unknown.

    A column that was added or edited after aggregation is known if it is a function of the donor,
    of the condition, or of both.
    """
    values = get_obs(metacells)[name]
    if (inherited := _read_inherited(values, source)) is not None:
        return inherited.rename(name)
    columns = [key for key in (design.donor, design.condition) if key in metacells.obs.columns]
    keys = [get_obs(metacells)[key] for key in columns if key != name]
    for candidate in [[key] for key in keys] + [keys] * (len(keys) == 2):
        if (mapped := _map_through(values, candidate, source)) is not None:
            return mapped
    return None
