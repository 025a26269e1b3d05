"""Gene positions from a GTF, GFF or BED file."""

import csv
import os
import zlib
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from ..errors import MetacellError

# BED files have up to 12 standard columns, and some tools append more.
_MAX_COLUMN_COUNT = 24
_ROWS_PER_CHUNK = 200_000
# The attributes that name a gene in GTF, GFF3 and NCBI files, in descending priority.
_ID_ATTRIBUTES = ("gene_id", "ID")
_NAME_ATTRIBUTES = ("gene_name", "gene_symbol", "gene", "Name")


def _extract_attribute(attributes: pd.Series[str], names: tuple[str, ...]) -> pd.Series[str]:
    values = pd.Series(np.nan, attributes.index, "str")
    for name in names:
        pattern = rf'(?:^|;)\s*{name}[ =]"?(?:gene[:-])?([^";]+)'
        values = values.fillna(attributes.str.extract(pattern, expand=False))
    return cast("pd.Series[str]", values)


def _create_records(rows: pd.DataFrame, start: int, strand: int) -> pd.DataFrame:
    """Select the position columns. Header lines have no numeric position, and are dropped."""
    coordinates = rows[[start, start + 1]].apply(pd.to_numeric, errors="coerce")
    coordinates.columns = pd.Index(["start", "end"])
    return coordinates.assign(chromosome=rows[0], strand=rows[strand]).dropna(
        subset=["start", "end"]
    )


def _parse_bed(rows: pd.DataFrame) -> pd.DataFrame:
    records = _create_records(rows, start=1, strand=5)
    # BED intervals are zero-based and half-open. Some files omit the score before the strand.
    strand = records["strand"].fillna(rows[4])
    return records.assign(start=records["start"] + 1, strand=strand, id=rows[3], name=rows[3])


def _parse_gff(rows: pd.DataFrame) -> pd.DataFrame:
    return _create_records(rows, start=3, strand=6).assign(
        id=_extract_attribute(rows[8], _ID_ATTRIBUTES),
        name=_extract_attribute(rows[8], _NAME_ATTRIBUTES),
    )


def _select_gene_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the gene rows of a GTF or GFF table, or else its transcripts, or else all rows."""
    for feature_type in (r"\w*gene", "transcript|mRNA"):
        if (is_selected := rows[2].str.fullmatch(feature_type)).any():
            return rows[is_selected]
    return rows


def _read_rows(file: Path) -> tuple[pd.DataFrame, bool]:
    """Return the file's rows, without most exon rows, and whether it is a GTF or GFF file."""
    with pd.read_csv(
        file,
        sep="\t",
        names=list(range(_MAX_COLUMN_COUNT)),
        index_col=False,
        dtype=str,
        comment="#",
        quoting=csv.QUOTE_NONE,
        keep_default_na=False,
        na_values=[""],
        chunksize=_ROWS_PER_CHUNK,
    ) as chunks:
        rows = pd.concat(map(_select_gene_rows, chunks))
    return rows, not rows[2].str.fullmatch(r"\d+").any()


def read_gene_annotation(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Return each gene's `chromosome`, one-based `start` and `end`, `strand`, `id` and `name`."""
    file = Path(path).expanduser()
    try:
        rows, is_gff = _read_rows(file)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise MetacellError(f"annotation={str(file)!r} cannot be read: {error}") from None
    records = _parse_gff(_select_gene_rows(rows)) if is_gff else _parse_bed(rows)
    records = records.assign(id=records["id"].fillna(records["name"])).dropna(subset=["id"])
    if records.empty:
        raise MetacellError(
            f"annotation={str(file)!r} has no named gene. Expected a GTF or GFF file, "
            "or a BED file with gene names in column 4 and strands in column 6."
        )
    # A gene with several transcripts or exons spans all of them.
    genes = records.groupby(["id", "chromosome"], sort=False, as_index=False)
    return genes.agg(
        start=("start", "min"),
        end=("end", "max"),
        strand=("strand", "first"),
        name=("name", "first"),
    )
