"""Reads delimited text as spreadsheets, pandas and R save it."""

import gzip
import io
import os
import re
import zlib
from pathlib import Path

import pandas as pd

from ..errors import MetacellError, format_suggestion
from .csv_text import unescape_formulas

type FilePath = str | os.PathLike[str]

WHITESPACE = r"\s+"

_SEPARATORS = "\t;,|"
_SAMPLED_LINE_COUNT = 50
_MAX_FIELD_COUNT = 500_000_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t;,]*\n')


def read_text(path: FilePath, option: str) -> str:
    """Read a UTF-8 file, which may be gzipped. `option` names the argument in error messages."""
    file = Path(path).expanduser()
    opener = gzip.open if file.suffix == ".gz" else open
    try:
        with opener(file, "rt", encoding="utf-8-sig") as stream:
            text = stream.read()
    except FileNotFoundError:
        hint = format_suggestion(file.name, os.listdir(file.parent) if file.parent.is_dir() else [])
        raise MetacellError(f"{option}: there is no file {str(file.absolute())!r}.{hint}") from None
    except UnicodeDecodeError:
        raise MetacellError(
            f"{option}: {file.name} is not UTF-8 text. Save it as “CSV UTF-8”."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise MetacellError(f"{option}: {file.name} cannot be read ({error}).") from None
    if not text.strip():
        raise MetacellError(f"{option}: {file.name} is empty.")
    return text


def detect_separator(text: str) -> str | None:
    """Return the separator that splits the most lines, or None if the text has one column."""
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    lines = re.sub(r'"[^"\n]*"', "x", text[: 2**20]).split("\n")
    lines = [line for line in lines if line and line[0] != "#"][:_SAMPLED_LINE_COUNT]
    counts = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    separator = max(counts, key=counts.__getitem__)
    return separator if 3 * counts[separator] > len(lines) else None


def parse_table(text: str, separator: str, option: str) -> pd.DataFrame:
    """Parse every line into stripped text fields. Short rows and blank lines are padded with ""."""
    text = _EXCEL_HINT.sub("", text, count=1) if _EXCEL_HINT.match(text) else text
    lines = text.split("\n")
    mark = " " if separator == WHITESPACE else separator
    width = 1 + max(line.count(mark) for line in lines)
    if width * len(lines) > _MAX_FIELD_COUNT:
        raise MetacellError(
            f"{option}: the file has {len(lines):,} lines of up to {width:,} fields, and the limit "
            f"is {_MAX_FIELD_COUNT:,} fields."
        )
    try:
        table = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            names=range(width),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise MetacellError(
            f"{option}: the file is not a table ({str(error).strip()}). Check its quotes."
        ) from None
    return table.apply(lambda column: unescape_formulas(column.fillna("").str.strip()))


def remove_empty_lines(table: pd.DataFrame) -> pd.DataFrame:
    """Remove the rows and the columns in which every field is empty."""
    has_value = table.ne("")
    table = table.loc[has_value.any(axis=1), has_value.any()]
    return table.reset_index(drop=True).set_axis(range(table.shape[1]), axis=1)


def apply_header(table: pd.DataFrame, *, has_row_names: bool) -> pd.DataFrame:
    """Use the first row as column names. R's `write.table` omits the name of its first column."""
    header = table.iloc[0].tolist()
    return table.iloc[1:].set_axis(["", *header[:-1]] if has_row_names else header, axis=1)
