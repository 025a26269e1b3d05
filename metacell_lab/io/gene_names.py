"""The identifiers and symbols of the genes in `var`."""

import re

import pandas as pd

from .factors import format_label, make_unique

ENSEMBL_ID = r"(?:ENS[A-Z]*G\d+|FBgn\d+|WBGene\d+|AT[1-5CM]G\d{5})"
_IDENTIFIER = rf"(?:\w+_)?{ENSEMBL_ID}(?:\.\d+)?|\d+"
# CELLxGENE appends the identifier to some symbols, and bulk pipelines join the two with "|".
_ID_AFFIX = rf"^{ENSEMBL_ID}(?:\.\d+)?[_|:](?=[A-Za-z])|(?<=.)[_|]{ENSEMBL_ID}(?:\.\d+)?$"
# The patterns match a column name in lower case without punctuation, in descending priority.
_SYMBOL_COLUMNS = (
    r"featurename",
    r"(gene|hgnc|mgi|feature)?symbols?",
    r"(external)?gene(short)?names?",
    r"genes?|names?|features?|varnames|index",
    r".*(symbol|genename).*",
)
_ID_COLUMN = r"(gene|feature|ensembl|ensemblgene)?ids?|ensembl|accession"


def _find_columns(var: pd.DataFrame, pattern: str) -> list[pd.Series]:
    return [
        values
        for name, values in var.items()
        if re.fullmatch(pattern, re.sub(r"[\W_]", "", str(name)).casefold())
    ]


def _to_names(values: pd.Series) -> pd.Index:
    """Convert a column to text. A gene without a value keeps its index label."""
    if not pd.api.types.is_string_dtype(values) or values.dtype == object:
        values = values.astype(object).map(format_label, na_action="ignore")
    texts = pd.Index(values.astype(str).str.strip())
    is_missing = texts.isna() | texts.isin(["", "nan", "NA"])
    return texts.where(~is_missing, values.index.astype(str)).rename(None)


def _strip_identifiers(names: pd.Index) -> pd.Index:
    has_affix = names.str.contains(r"[_|:]")
    if not has_affix.any():
        return names
    stripped = names.to_numpy(object, copy=True)
    stripped[has_affix] = [re.sub(_ID_AFFIX, "", name) for name in names[has_affix]]
    return pd.Index(stripped, dtype=str)


def _compute_identifier_fraction(names: pd.Index) -> float:
    sample = _strip_identifiers(names[:: max(len(names) // 100, 1)])
    return float(sample.str.fullmatch(_IDENTIFIER).mean())


def find_symbol_column(var: pd.DataFrame) -> pd.Index | None:
    """Return the symbols of the first symbol column that does not hold only identifiers."""
    for pattern in _SYMBOL_COLUMNS:
        for values in _find_columns(var, pattern):
            names = _to_names(values)
            if values.dtype.kind == "O" and _compute_identifier_fraction(names) < 1:
                return _strip_identifiers(names)
    return None


def get_gene_names(var: pd.DataFrame) -> list[str]:
    """Return each gene's unique display name: its symbol if the index holds identifiers."""
    names = var.index.astype(str)
    has_identifiers = _compute_identifier_fraction(names) > 0.5
    if has_identifiers and (symbols := find_symbol_column(var)) is not None:
        names = symbols
    return names.tolist() if names.is_unique else make_unique(names.tolist())


def get_gene_ids(var: pd.DataFrame) -> list[str]:
    """Return each gene's identifier from a column such as `gene_ids`, or else from the index."""
    columns = _find_columns(var, _ID_COLUMN)
    return (_to_names(columns[0]) if columns else var.index.astype(str)).tolist()


def list_name_spellings(var: pd.DataFrame) -> list[pd.Index]:
    """Return every naming of the genes, with the index first."""
    index = var.index.astype(str)
    columns = _find_columns(var, f"{_SYMBOL_COLUMNS[0]}|{_ID_COLUMN}")
    spellings = [
        index,
        _strip_identifiers(index),
        find_symbol_column(var),
        *map(_to_names, columns),
    ]
    return [names for names in spellings if names is not None]
