"""Reads gene sets from GMT files and dicts."""

import os
import re
from collections.abc import Iterable, Mapping

import pandas as pd

from ..errors import MetacellError
from .delimited import FilePath, detect_separator, parse_table, read_text

# A placeholder, free text, a URL, or an accession such as GO:0006955 or R-HSA-1059683.
_DESCRIPTION = re.compile(r"|na|n/a|nan|null|none|desc\w*|[-.]|.*[\s:].*|R-\w{3}-[\d.]+", re.I)
# Enrichr appends a weight to each gene.
_GENE_WEIGHT = re.compile(r",\d+(\.\d+)?$")


def _clean_gene_names(genes: Iterable[object]) -> list[str]:
    names = (str(gene).strip() for gene in genes if pd.notna(gene))
    return list(dict.fromkeys(filter(None, names)))


def _unquote(field: str) -> str:
    """Remove the quotes that R and spreadsheets put around a whole field."""
    match = re.fullmatch(r'"((?:[^"]|"")*)"', field := field.strip())
    return match[1].replace('""', '"').strip() if match else field


def _read_gmt_rows(path: FilePath, option: str) -> list[list[str]]:
    text = read_text(path, option)
    # The GMT format has tabs and no quoting. Other separators come from spreadsheets.
    if "\t" in text or (separator := detect_separator(text)) is None:
        rows = [list(map(_unquote, line.split("\t"))) for line in text.split("\n")]
    else:
        rows = parse_table(text, separator, option).to_numpy().tolist()
    return [row for row in rows if any(row[1:]) and not row[0].startswith("#")]


def _is_description(row: list[str]) -> bool:
    """Test whether the second field of a GMT row describes the set instead of being a gene."""
    name, field = row[0], row[1]
    is_set_size = field == str(sum(map(bool, row[2:])))
    is_from_name = field == name or bool(re.match(rf"{re.escape(field)}[\W_]", name))
    return bool(_DESCRIPTION.fullmatch(field)) or is_set_size or is_from_name


def _read_gmt(path: FilePath, option: str) -> dict[str, list[str]]:
    rows = _read_gmt_rows(path, option)
    # A description that is mistaken for a gene matches no gene, so the default loses nothing.
    has_descriptions = 2 * sum(map(_is_description, rows)) > len(rows)
    sets: dict[str, list[str]] = {}
    for name, *fields in rows:
        first_gene = 1 if has_descriptions or _DESCRIPTION.fullmatch(fields[0]) else 0
        genes = _clean_gene_names(_GENE_WEIGHT.sub("", field) for field in fields[first_gene:])
        if genes and set(sets.setdefault(name, genes)) != set(genes):
            raise MetacellError(
                f"{option}: two different sets are named {name!r}. Rename or remove one."
            )
    return sets


def read_gene_sets(source: object, option: str = "gene_sets") -> dict[str, list[str]]:
    """Return each set's distinct genes, from the path of a GMT file or from a dict of lists."""
    if isinstance(source, str | os.PathLike):
        sets = _read_gmt(source, option)
    elif isinstance(source, Mapping):
        sets = {
            str(name): _clean_gene_names([genes] if isinstance(genes, str) else genes)
            for name, genes in source.items()
            if isinstance(genes, Iterable)
        }
    else:
        raise MetacellError(
            f"{option} must be the path of a GMT file or a dict of gene lists, "
            f"not {type(source).__name__}."
        )
    if not any(sets.values()):
        raise MetacellError(
            f"{option} contains no gene set. Each line of a GMT file has a name, an optional "
            "description and the genes, separated by tabs. A dict maps each name to a gene list."
        )
    return sets
