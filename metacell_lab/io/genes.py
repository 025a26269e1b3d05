"""Matches gene names from users and files to the columns of a matrix."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import MetacellError, format_suggestion
from .gene_names import ENSEMBL_ID, list_name_spellings
from .gene_names import get_gene_names as get_gene_names

_VERSIONED_ID = re.compile(rf"({ENSEMBL_ID})\.\d+", re.IGNORECASE)
# Cell Ranger prefixes each name with its genome if the reference has several.
_GENOME_PREFIX = re.compile(r"^(hg\d\d|grc[hm]\d\d|mm\d\d)[_-]+")
_MAX_LISTED_NAMES = 10


def _normalize_name(name: str) -> str:
    """Remove the differences of letter case, Unicode form, identifier version and genome prefix."""
    versioned = _VERSIONED_ID.fullmatch(name)
    folded = unicodedata.normalize("NFC", versioned[1] if versioned else name).casefold()
    return _GENOME_PREFIX.sub("", folded)


def _index_names(spellings: Iterable[Iterable[str]]) -> dict[str, set[int]]:
    columns = defaultdict(set)
    for names in spellings:
        for column, name in enumerate(names):
            columns[name].add(column)
    return columns


def format_names(names: Sequence[str]) -> str:
    listed = ", ".join(map(repr, names[:_MAX_LISTED_NAMES]))
    return listed + ", …" * (len(names) > _MAX_LISTED_NAMES)


def _find_matches(var: pd.DataFrame, requested: list[str]) -> list[set[int]]:
    """Return the columns that each name matches: by index, by any name, or after normalization."""
    by_index = _index_names([var.index.astype(str).tolist()])
    if all(name in by_index for name in requested):
        return [by_index[name] for name in requested]
    spellings = [get_gene_names(var), *(names.tolist() for names in list_name_spellings(var))]
    exact = _index_names(spellings)
    matches = [by_index.get(name) or exact.get(name, set()) for name in requested]
    if all(matches):
        return matches
    normalized = _index_names(map(_normalize_name, names) for names in {*map(tuple, spellings)})
    return [
        match or normalized.get(_normalize_name(name.strip()), set())
        for name, match in zip(requested, matches, strict=True)
    ]


def match_genes(var: pd.DataFrame, names: list[str]) -> NDArray[np.int32]:
    """Return each name's column, or -1 if it is absent or ambiguous.

    A duplicated symbol matches the gene that `get_gene_names` displays under it, so that the names
    in a result match the same genes again.
    """
    matches = _find_matches(var, names)
    if any(len(match) > 1 for match in matches):
        displayed = _index_names([get_gene_names(var)])
        matches = [
            displayed.get(name, match) if len(match) > 1 else match
            for name, match in zip(names, matches, strict=True)
        ]
    return np.array([min(match) if len(match) == 1 else -1 for match in matches], np.int32)


def resolve_gene_indices(
    var: pd.DataFrame, requested: list[str], option: str, notes: list[str]
) -> NDArray[np.int32]:
    """Return the distinct columns of `requested` in order, and list absent names in `notes`."""
    matches = dict(zip(requested, _find_matches(var, requested), strict=True))
    for name, match in matches.items():
        if len(match) > 1:
            identifiers = var.index[sorted(match)]
            hint = (
                f"Pass one of {format_names(identifiers.tolist())}."
                if identifiers.is_unique
                else "Run adata.var_names_make_unique(), and pass one of the new names."
            )
            raise MetacellError(f"{option}: {name!r} matches {len(match)} genes. {hint}")
    if absent := [name for name, match in matches.items() if not match]:
        names = get_gene_names(var)
        hint = format_suggestion(absent[0], names)
        if len(absent) == len(matches):
            raise MetacellError(
                f"{option}: the object has none of {format_names(absent)}."
                + (hint or f" Its genes have names such as {format_names(names[:3])}.")
            )
        notes.append(
            f"{option}: {len(absent):,} of {len(matches):,} genes are not in the object: "
            f"{format_names(absent)}.{hint}"
        )
    columns = dict.fromkeys(min(match) for match in matches.values() if match)
    return np.array(list(columns), np.int32)
