"""Reads files of cell labels: one label per line, or barcodes with columns of labels."""

import re

import pandas as pd

from ..errors import MetacellError
from .delimited import (
    WHITESPACE,
    FilePath,
    apply_header,
    detect_separator,
    parse_table,
    read_text,
    remove_empty_lines,
)
from .membership import BARCODE_NAME, METACELL_NAME, UNASSIGNED_LABEL, index_by_barcode

_MAX_HEADER_LINE_COUNT = 10


def _count_header_lines(labels: pd.Series) -> int:
    """Count the leading lines up to the last one that differs in form from every other label."""
    forms = labels.str.replace(r"\d+(\.\d+)?", "0", regex=True)
    is_unique = ~forms.duplicated(keep=False)
    count = 0
    for line, label in enumerate(labels.iloc[:_MAX_HEADER_LINE_COUNT]):
        if UNASSIGNED_LABEL.fullmatch(label):
            continue
        if not is_unique.iloc[line]:
            break
        count = line + 1
    return count


def _fit_to_cells(labels: pd.Series, cell_count: int) -> pd.Series | None:
    """Treat blank lines as all spurious or all missing labels, whichever gives `cell_count`."""
    if (labels != "").sum() == cell_count:
        return labels[labels != ""]
    fits = len(labels) >= cell_count and (labels.iloc[cell_count:] == "").all()
    return labels.iloc[:cell_count] if fits else None


def _read_single_column(lines: pd.Series, cell_count: int, option: str) -> pd.DataFrame:
    header_count = _count_header_lines(lines)
    labels = _fit_to_cells(lines.iloc[header_count:], cell_count)
    # pandas heads an unnamed Series with "0", and mcRigor heads a column with its gamma.
    first = lines.iloc[0]
    is_numeric_header = first == "0" or (first.isdigit() and (lines == first).sum() == 1)
    if labels is None and not header_count and is_numeric_header:
        header_count, labels = 1, _fit_to_cells(lines.iloc[1:], cell_count)
    if labels is None:
        raise MetacellError(
            f"{option} has {(lines.iloc[header_count:] != '').sum():,} labels and no barcodes, and "
            f"the object has {cell_count:,} cells. Give one line for each cell, with NA for a "
            "missing label, or add a column of barcodes."
        )
    name = lines.iloc[header_count - 1] if header_count else "metacell"
    return labels.reset_index(drop=True).to_frame(name)


def _remove_titles(table: pd.DataFrame, cells: pd.Index) -> pd.DataFrame:
    """Remove leading comments and one-field lines, except a header that R wrote."""
    while len(table) > 1:
        row, next_row = table.iloc[0], table.iloc[1]
        if row.isin(cells).any() and not row.iloc[0].startswith("#"):
            break
        is_lone = row.iloc[0] != "" and (row.iloc[1:] == "").all()
        if next_row.iloc[0] in cells or not (is_lone or row.iloc[0].startswith("#")):
            break
        table = table.iloc[1:]
    return remove_empty_lines(table)


def _name_columns(table: pd.DataFrame, cells: pd.Index, option: str) -> pd.DataFrame:
    header = table.iloc[0].tolist()
    if header[0] in cells and (header[0] != "0" or len(header) == 2):
        if len(header) > 2:
            raise MetacellError(f"{option}: the file has no header. Name each column.")
        return table.set_axis(["", "metacell"], axis=1)
    # With row names, most rows have one more field than the header. A remark is in only a few.
    has_row_names = (
        all(header[:-1])
        and not header[-1]
        and not BARCODE_NAME.fullmatch(header[0])
        and (table.iloc[1:, -1] != "").mean() > 0.5
    )
    table = apply_header(table, has_row_names=bool(has_row_names))
    if len(unnamed := [i for i, name in enumerate(table.columns) if i and not name]):
        row = table[table.iloc[:, unnamed[-1]] != ""].iloc[0]
        raise MetacellError(
            f"{option}: the row of {row.iloc[0]!r} has a value in field {unnamed[-1] + 1}, which "
            "has no name. Name each column, and quote labels that contain a separator."
        )
    return table


def _has_spaced_barcodes(text: str, cells: pd.Index) -> bool:
    rows = [line.replace('"', "").split() for line in text[: 2**20].split("\n")]
    return bool(cells.isin([row[0] for row in rows if len(row) > 1]).any()) or '" "' in text


def read_label_file(path: FilePath, cells: pd.Index, option: str) -> pd.DataFrame:
    """Return the columns of labels as text, indexed by barcode or else by position."""
    text = read_text(path, option)
    separator = detect_separator(text) or (
        WHITESPACE if _has_spaced_barcodes(text, cells) else "\t"
    )
    # pandas writes a missing label as "", which must stay distinct from a blank line.
    table = parse_table(re.sub(r'(?m)^""$', "NA", text), separator, option)
    if len(used := table.columns[table.ne("").any()]) <= 1:
        return _read_single_column(table[used.max() if len(used) else 0], len(cells), option)
    table = _name_columns(_remove_titles(remove_empty_lines(table), cells), cells, option)
    starts_with_labels = METACELL_NAME.search(table.columns[0])
    table = index_by_barcode(table.reset_index(drop=True), cells, None if starts_with_labels else 0)
    # pandas and R number the rows of a table that has no barcodes.
    numbers = [pd.RangeIndex(first, first + len(table)).astype(str) for first in (0, 1)]
    is_numbered = any(map(table.index.equals, numbers)) and not cells.isin(table.index).all()
    return table.reset_index(drop=True) if is_numbered else table
