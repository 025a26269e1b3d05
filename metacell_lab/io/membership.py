"""Aligns a table of labels from outside the object to its cells."""

import re

import pandas as pd

from ..errors import MetacellError
from .barcodes import match_barcodes, to_barcodes

METACELL_NAME = re.compile(r"meta.?cell|seacell|supercell|membership|metaq|^mc(_|$)", re.IGNORECASE)
BARCODE_NAME = re.compile(r"(cell.?)?barcodes?|cell(.?(id|name))?s?|obs.names|index", re.IGNORECASE)
UNASSIGNED_LABEL = re.compile(
    r"|-\d*|nan?|<na>|#?n/a|none|null|outliers?|unassigned", re.IGNORECASE
)


def index_by_barcode(table: pd.DataFrame, cells: pd.Index, default: int | None) -> pd.DataFrame:
    """Index `table` by its barcode column, or else by column `default`. Drop unnamed columns."""
    positions = [i for i, name in enumerate(table.columns) if BARCODE_NAME.fullmatch(str(name))]
    # Row numbers and labels would match the cell names "0", "1" and so on.
    if not str(cells[0]).isdigit():
        matched = [i for i in range(table.shape[1]) if table.iloc[:1000, i].isin(cells).any()]
        positions = [i for i in positions if i in matched] or matched or positions
    position = positions[0] if positions else default
    if position is None:
        return table
    is_label = [i != position and name != "" for i, name in enumerate(table.columns)]
    return table.loc[:, is_label].set_axis(to_barcodes(table.iloc[:, position]))


def align_to_cells(
    table: pd.DataFrame, cells: pd.Index, option: str, notes: list[str]
) -> pd.DataFrame:
    """Return one row per cell: joined on barcode, or by position if there are no barcodes."""
    if table.index.dtype.kind in "iu":
        table = index_by_barcode(table, cells, default=None)
    if isinstance(table.index, pd.RangeIndex):
        if len(table) != len(cells):
            raise MetacellError(
                f"{option} has {len(table):,} labels and no barcodes, and the object has "
                f"{len(cells):,} cells. Give one label for each cell, or index them by barcode."
            )
        return table
    barcodes, cells = to_barcodes(table.index), to_barcodes(cells)
    if barcodes.equals(cells):
        return table
    table = table.reset_index(drop=True)
    if barcodes.has_duplicates:
        is_repeat = barcodes.duplicated() & table.assign(_barcode=barcodes).duplicated().to_numpy()
        table, barcodes = table[~is_repeat].reset_index(drop=True), barcodes[~is_repeat]
    rows = match_barcodes(barcodes, cells, option)
    absent = cells[rows < 0]
    if len(absent) == len(cells):
        raise MetacellError(
            f"{option}: no barcode matches a cell. The labels have {list(barcodes[:2])}, and "
            f"obs_names has {list(cells[:2])}. Use the same barcodes, or pass an array of labels "
            "in the order of the cells."
        )
    if len(absent):
        notes.append(
            f"{option}: {len(absent):,} of {len(cells):,} cells, such as {absent[0]!r}, have no "
            "row and so no label."
        )
    if len(extra := barcodes.delete(rows[rows >= 0])):
        notes.append(
            f"{option}: {len(extra):,} of {len(barcodes):,} rows, such as {extra[0]!r}, match no "
            "cell and were ignored."
        )
    return table.reindex(rows)
