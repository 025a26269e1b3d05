"""The genomic positions of genes and peaks."""

import os
import re

import numpy as np
import pandas as pd

from ..errors import MetacellError
from .factors import format_label
from .gene_annotation import read_gene_annotation
from .genes import get_gene_names, match_genes

_INTERVAL = r"^\s*(?P<chromosome>.+)[:_-](?P<start>\d+)[_-](?P<end>\d+)\s*$"
# The patterns match a column name in lower case without punctuation.
_COLUMNS = {
    "chromosome": r"chr|chrom|chromosome(name)?|seqnames?|seqid|contig",
    "start": r"(chrom|gene|tx)?start(position)?",
    "end": r"(chrom|gene|tx)?(end|stop)(position)?",
    "tss": r"tss|transcriptionstartsite",
    "strand": r"strand",
    "interval": r"interval",
}
_STRANDS = {"+": 1, "1": 1, "-": -1, "-1": -1}
_MIN_MATCHED_FRACTION = 0.05
_MAX_PROMOTER_LENGTH = 2000


def normalize_chromosomes(names: pd.Series[str]) -> pd.Series[str]:
    """Give each chromosome one spelling, so that "chr1" matches "1" and "chrM" matches "MT"."""
    distinct = names.dropna().drop_duplicates()
    normalized = distinct.str.upper().str.removeprefix("CHR").replace("MT", "M")
    return names.map(normalized.set_axis(distinct))


def _read_position_columns(var: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `var` that describe positions, under standard names."""
    table = pd.DataFrame(index=range(len(var)))
    for name, values in var.items():
        simplified = re.sub(r"[\W_]", "", str(name)).casefold()
        for field, pattern in _COLUMNS.items():
            if field not in table and re.fullmatch(pattern, simplified):
                column = values.reset_index(drop=True)
                if field in ("start", "end", "tss"):
                    table[field] = pd.to_numeric(column.to_numpy(), errors="coerce")
                else:
                    labels = column.astype("category").map(format_label, na_action="ignore")
                    table[field] = labels.astype(str)
    return table


def _parse_intervals(names: pd.Series[str]) -> pd.DataFrame:
    return names.str.replace(",", "").str.extract(_INTERVAL).astype({"start": float, "end": float})


def read_peak_positions(var: pd.DataFrame) -> pd.DataFrame:
    """Return each peak's `chromosome`, `start` and `end`, from `var` columns or from its name."""
    fields = ["chromosome", "start", "end"]
    table = _read_position_columns(var).reindex(columns=fields)
    if table.isna().any(axis=None):
        parsed = _parse_intervals(pd.Series(var.index.astype(str)))
        table = parsed.where(table.isna().any(axis=1), table, axis=0)
    if table.isna().any(axis=1).mean() > 0.5:
        raise MetacellError(
            f"The peaks have no positions: their names look like {var.index[0]!r}. Expected names "
            "such as 'chr1:100-200', or the var columns 'chrom', 'start' and 'end'."
        )
    return table.astype({"chromosome": str, "start": float, "end": float})


def _locate_start_sites(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Return `chromosome`, `tss` and `strand` from a table that has `tss`, or `start` and `end`."""
    table = table.reindex(columns=["chromosome", "start", "end", "tss", "strand"])
    strand = table["strand"].map(_STRANDS)
    tss = table["tss"]
    if tss.isna().all():
        if strand.isna().all() and (table["end"] - table["start"]).median() > _MAX_PROMOTER_LENGTH:
            raise MetacellError(
                f"{source} has gene intervals without strands, so the start sites are "
                "unknown. Add a strand column, or pass a GTF file as annotation=."
            )
        center = (table["start"] + table["end"].fillna(table["start"])) // 2
        tss = table["start"].mask(strand < 0, table["end"]).mask(strand.isna(), center)
    return pd.DataFrame(
        {"chromosome": table["chromosome"].astype(str), "tss": tss, "strand": strand.fillna(1)}
    )


def _read_var_positions(var: pd.DataFrame) -> pd.DataFrame:
    table = _read_position_columns(var)
    if "chromosome" in table and ("tss" in table or "start" in table):
        return _locate_start_sites(table, "var")
    if "interval" in table:
        # Cell Ranger ARC gives the range of a gene's start sites.
        ranges = _parse_intervals(table["interval"])
        return _locate_start_sites(ranges.assign(tss=(ranges["start"] + ranges["end"]) // 2), "var")
    raise MetacellError(
        "The genes have no positions. Pass a GTF, GFF or BED file as annotation=, or add the var "
        "columns 'chrom' and 'tss' (or 'chrom', 'start', 'end' and 'strand')."
    )


def _match_annotation(var: pd.DataFrame, path: str | os.PathLike[str]) -> pd.DataFrame:
    records = read_gene_annotation(path)
    # A gene on both a primary chromosome and an alternative contig keeps the former.
    records = records.sort_values("chromosome", key=lambda names: names.str.len(), kind="stable")
    # An identifier takes priority over a symbol, which several genes can share.
    columns = np.concatenate(
        [match_genes(var, records[field].fillna("").tolist()) for field in ("id", "name")]
    )
    sites = _locate_start_sites(records, "annotation")
    matched = pd.concat([sites, sites]).set_axis(pd.Index(columns)).drop(index=-1, errors="ignore")
    matched = matched[~matched.index.duplicated()]
    if len(matched) <= _MIN_MATCHED_FRACTION * min(len(var), len(records)):
        example = records["name"].fillna(records["id"]).iloc[0]
        raise MetacellError(
            f"annotation matches {len(matched):,} of {len(var):,} genes. It has names such as "
            f"{example!r}, and the object has names such as {get_gene_names(var)[0]!r}. Use an "
            "annotation of the same species and identifiers."
        )
    return matched.reindex(range(len(var)))


def read_gene_positions(
    var: pd.DataFrame,
    annotation: str | os.PathLike[str] | None,
    peak_chromosomes: pd.Series[str],
    notes: list[str],
) -> pd.DataFrame:
    """Return each gene's `chromosome`, `tss` and `strand`. An unknown position is NaN."""
    genes = _read_var_positions(var) if annotation is None else _match_annotation(var, annotation)
    located = genes.dropna()
    is_shared = normalize_chromosomes(located["chromosome"]).isin(
        normalize_chromosomes(peak_chromosomes.dropna().drop_duplicates())
    )
    if not is_shared.any():
        example = located["chromosome"].iloc[0] if len(located) else None
        raise MetacellError(
            f"No gene is on a chromosome that has peaks. Genes are on chromosomes such as "
            f"{example!r}, and peaks on {peak_chromosomes.dropna().iloc[0]!r}."
        )
    if missing_count := len(genes) - len(located):
        notes.append(
            f"{missing_count:,} of {len(genes):,} genes have no position, and were not tested."
        )
    return genes
