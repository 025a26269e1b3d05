"""Writes CSV files in which a spreadsheet cannot evaluate user text as a formula."""

import os
import re
from functools import partial
from pathlib import Path

import pandas as pd

from .atomic_file import write_atomically

# Spreadsheets evaluate a field that starts with one of these characters, unless it is a number.
_FORMULA = r"(?![+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?\Z)\s*[=+\-@]|[\t\r]"
_NEEDS_ESCAPE = re.compile(_FORMULA)
_IS_ESCAPED = re.compile(f"'(?:{_FORMULA})")


def escape_formula[T](value: T) -> T | str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate."""
    return f"'{value}" if isinstance(value, str) and _NEEDS_ESCAPE.match(value) else value


def unescape_formulas(texts: pd.Series) -> pd.Series:
    quoted = texts[texts.str.startswith("'")]
    return texts.mask(texts.isin(list(filter(_IS_ESCAPED.match, quoted))), quoted.str[1:])


def _escape_column(column: pd.Series) -> pd.Series:
    return column if column.dtype.kind in "biuf" else column.map(escape_formula, na_action="ignore")


def write_csv(
    table: pd.DataFrame,
    path: str | os.PathLike[str],
    *,
    index: bool = True,
    header: bool = True,
    sep: str = ",",
    newline: str = "\r\n",
) -> Path:
    """Write `table` atomically, and return the path."""
    safe = table.apply(_escape_column).rename(index=escape_formula, columns=escape_formula)
    safe.index.names = [escape_formula(name) for name in table.index.names]
    file = Path(path).expanduser()
    # With CRLF, as RFC 4180 specifies, a field that contains either character is quoted.
    write_atomically(
        file, partial(safe.to_csv, index=index, header=header, sep=sep, lineterminator=newline)
    )
    return file
