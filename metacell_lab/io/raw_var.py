"""Restores the gene names that `raw.var` lacks."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .gene_names import find_symbol_column, list_name_spellings


def _has_row_numbers(var: pd.DataFrame) -> bool:
    return var.index.astype(str).equals(pd.RangeIndex(len(var)).astype(str))


def read_raw_var(raw_var: pd.DataFrame, var: pd.DataFrame) -> pd.DataFrame:
    """Return `raw_var`, with the symbols and feature types that only `var` has."""
    if not isinstance(raw_var, pd.DataFrame):  # From `read_lazy`.
        raw_var = raw_var.to_memory()
    # SeuratDisk stores the names in a column that anndata reserves and cannot save.
    if "_index" in raw_var.columns:
        names = pd.Index(raw_var["_index"].astype(str)).rename(None)
        raw_var = raw_var.drop(columns="_index")
        if _has_row_numbers(raw_var):
            return raw_var.set_axis(names)
    if len(raw_var) == len(var) and (_has_row_numbers(raw_var) or raw_var.index.equals(var.index)):
        return pd.concat(
            [raw_var.set_axis(var.index), var.drop(columns=raw_var.columns, errors="ignore")],
            axis=1,
        )
    if find_symbol_column(raw_var) is None and (symbols := _join_symbols(raw_var, var)) is not None:
        return raw_var.assign(gene_symbols=symbols)
    return raw_var


def match_rows(var: pd.DataFrame, reference: pd.DataFrame) -> NDArray[np.intp]:
    """Return the row of `reference` for each gene of `var`, or -1, by the best-matching names."""
    if var.index.equals(reference.index):
        return np.arange(len(var))
    names = reference.index.astype(str)
    unique_rows = np.flatnonzero(~names.duplicated(keep=False))
    matches = (names[unique_rows].get_indexer(other) for other in list_name_spellings(var))
    return np.append(unique_rows, -1)[max(matches, key=lambda rows: int((rows >= 0).sum()))]


def _join_symbols(raw_var: pd.DataFrame, var: pd.DataFrame) -> pd.Index | None:
    rows = match_rows(var, raw_var)
    symbols = find_symbol_column(var)
    symbols = var.index.astype(str) if symbols is None else symbols
    joined = raw_var.index.to_numpy(object, copy=True)
    joined[rows[rows >= 0]] = symbols[rows >= 0]
    return None if (joined == raw_var.index).all() else pd.Index(joined, dtype=str)
