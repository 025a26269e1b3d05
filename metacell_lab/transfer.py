"""Copies annotations of metacells to their cells."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from .errors import MetacellError
from .io.factors import compose_indices
from .io.labels import LabelSource, get_obs_column
from .io.members import find_member_rows
from .io.metacell_labels import read_metacells
from .io.objects import MultimodalData, get_obs, get_write_target, resolve_anndata
from .io.origin import get_metacell_sizes, get_origin_field
from .location import Location
from .recording import access_lock
from .store.catalog import Catalog
from .store.commit import can_write, register_columns, validate_key


def _match_labels(metacells: AnnData, cells: AnnData, key: LabelSource | None) -> NDArray[np.int32]:
    """Join the cells' labels to the names of `metacells`, which has no record of its members."""
    options = json.loads(get_origin_field(metacells, "options") or "{}")
    key = options.get("key", "metacell") if key is None else key
    labels = read_metacells(cells, key, options.get("groupby"))
    rows = compose_indices(
        metacells.obs_names.get_indexer(pd.Index(labels["levels"])), labels["codes"]
    )
    sizes = get_metacell_sizes(get_obs(metacells))
    # Another partition reuses the labels, but not the sizes. Empty cells are not in `size`.
    counts = np.bincount(rows[rows >= 0], minlength=metacells.n_obs)
    if sizes is not None and (counts > sizes).mean() > 0.1:
        raise MetacellError(
            "The labels of adata are not those that metacells was summed by: their sizes differ. "
            "Pass the original labels as key=, or run ml.aggregate again."
        )
    return rows


def _find_rows(metacells: AnnData, cells: AnnData, key: LabelSource | None) -> NDArray[np.int32]:
    if "members" in metacells.obsm:
        raise MetacellError("Neighbourhoods overlap, so a cell has no single value to receive.")
    if not metacells.obs_names.is_unique:
        raise MetacellError(
            "metacells has duplicate obs_names. Transfer from each part separately."
        )
    rows = find_member_rows(metacells, cells.obs_names) if key is None else None
    rows = _match_labels(metacells, cells, key) if rows is None else rows
    if (rows < 0).all():
        raise MetacellError(
            f"No cell of adata, such as {cells.obs_names[0]!r}, belongs to a row of metacells, "
            f"such as {metacells.obs_names[0]!r}. Pass the metacells first and the cells second, "
            "with the names that they had in ml.aggregate, or pass the labels as key=."
        )
    return rows


def _expand_column(values: pd.Series, rows: NDArray[np.int32]) -> pd.api.extensions.ExtensionArray:
    """Use a dtype that has a missing value and that h5ad can store."""
    if values.dtype.kind in "biu" and (rows < 0).any():
        values = values.convert_dtypes()
    elif values.dtype.kind == "O" and not isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(str).astype("category")
    return values.array.take(rows, allow_fill=True)


def transfer(
    metacells: MultimodalData,
    adata: MultimodalData,
    columns: str | Sequence[str],
    *,
    prefix: str = "",
    key: LabelSource | None = None,
    overwrite: bool = False,
) -> None:
    """Copy ``obs`` columns of metacells, such as clusters or cell types, to their cells.

    Cells are matched by barcode, so either object may have been subset, reordered or saved since
    `aggregate`. A cell whose metacell is absent gets a missing value.

    Parameters
    ----------
    metacells
        The result of `aggregate`. For meta2cells, `adata` may be the metacells or their cells.
    adata
        The cells, whose ``obs`` receives the columns. For a MuData, that is the global ``obs``.
    columns
        The ``obs`` columns of `metacells` to copy. Their scanpy colors are copied too.
    prefix
        A prefix for the names of the new columns.
    key
        The cells' metacell labels, to join on ``metacells.obs_names`` instead of matching
        barcodes. It is needed only for metacells from another tool.
    overwrite
        Replace existing columns. An unedited column of an earlier transfer is always replaced.
    """
    source, cells = resolve_anndata(metacells, None, []), resolve_anndata(adata, None, [])
    names = [columns] if isinstance(columns, str) else list(columns)
    values = {f"{prefix}{name}": get_obs_column(source, name, "columns") for name in names}
    rows = _find_rows(source, cells, key)
    if not can_write(target := get_write_target(cells)):
        raise MetacellError(
            "adata is a view of a file. Pass the whole object, or a copy in memory."
        )
    for name in values:
        validate_key(name)
    expanded = {name: _expand_column(column, rows) for name, column in values.items()}
    with access_lock:
        # A column of an earlier transfer is replaced. One that a job or the user wrote is not.
        catalog = Catalog(target)
        conflicts = [
            location
            for location in (Location("obs", name) for name in values if name in target.obs)
            if catalog.is_user_owned(location) or catalog.get_writer_id(location)
        ]
        if conflicts and not overwrite:
            raise MetacellError(
                f"This would overwrite {' and '.join(map(str, conflicts))} of the cells. Pass "
                'prefix="metacell_" to keep both, or overwrite=True.'
            )
        target.obs = get_obs(target).assign(**expanded)
        register_columns(target, list(expanded))
        for name, column in values.items():
            if (colors := source.uns.get(f"{column.name}_colors")) is not None:
                target.uns[f"{name}_colors"] = list(colors)
    print(f"Wrote {list(values)} for {np.count_nonzero(rows >= 0):,} of {len(rows):,} cells.")
