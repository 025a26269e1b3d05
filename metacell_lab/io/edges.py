"""Reads lists of gene pairs, such as protein interactions."""

import os
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
from .gene_groups import match_gene_list
from .genes import format_names

_ENDPOINT_HEADER = re.compile(
    r"(gene|protein|node|interactor|symbol|official.symbol|preferred.?name|from|to|source|target|tf)"
    r"([\W_]*(name|symbol|genesymbol|interactor))?[\W_]*[12ab]?|[vx][12]",
    re.IGNORECASE,
)
# Row numbers, scores, and the interaction types of Cytoscape's SIF format.
_NOT_GENE = r"[\d.,eE+%-]*|p[pd]|interacts.*"
_SAMPLED_ROW_COUNT = 100


def _find_named_endpoints(header: Iterable[object]) -> list[int]:
    names = [str(name).strip(" #") for name in header]
    positions = [i for i, name in enumerate(names) if _ENDPOINT_HEADER.fullmatch(name)]
    # OmniPath has both "source" (an accession) and "source_genesymbol".
    symbols = [i for i in positions if "symbol" in names[i].casefold()]
    return symbols if len(symbols) >= 2 else positions


def _read_edge_table(path: FilePath, option: str) -> pd.DataFrame:
    text = read_text(path, option)
    table = remove_empty_lines(parse_table(text, detect_separator(text) or WHITESPACE, option))
    for position, row in enumerate(table.head(_SAMPLED_ROW_COUNT).to_numpy().tolist()):
        if len(_find_named_endpoints(row)) >= 2:
            table = remove_empty_lines(table.iloc[position:])
            header, last_column = table.iloc[0], table.iloc[1:, -1]
            has_row_names = not header.iloc[-1] and (last_column != "").all()
            return apply_header(table, has_row_names=bool(has_row_names))
    return table[~table[0].str.startswith("#")] if table.size else table


def _find_endpoints(table: pd.DataFrame) -> list[int]:
    if len(named := _find_named_endpoints(table.columns)) >= 2:
        return named
    columns = [values.dropna().astype(str) for _, values in table.tail(_SAMPLED_ROW_COUNT).items()]
    names = [i for i, values in enumerate(columns) if values.str.fullmatch(_NOT_GENE).mean() <= 0.5]
    # Entrez identifiers are integers.
    return names or [i for i, ids in enumerate(columns) if ids.str.isdigit().mean() > 0.5]


def read_edges(source: object, option: str = "interactions") -> list[tuple[str, str]]:
    """Return the distinct undirected gene pairs of a file, a DataFrame or a list of pairs.

    The endpoints are the columns with names such as `source` and `target`, or else the first two
    that are not numeric.
    """
    if isinstance(source, str | os.PathLike):
        table = _read_edge_table(source, option)
    elif isinstance(source, pd.DataFrame | list | tuple):
        table = pd.DataFrame(source)
    else:
        raise MetacellError(
            f"{option} must be the path of an edge list or a DataFrame, "
            f"not {type(source).__name__}."
        )
    edges: dict[frozenset[str], tuple[str, str]] = {}
    if len(endpoints := _find_endpoints(table)) >= 2:
        pairs = table.iloc[:, endpoints[:2]].dropna().astype(str)
        for first, second in zip(*(c.str.strip().tolist() for _, c in pairs.items()), strict=True):
            if first and second and first != second:
                edges.setdefault(frozenset((first, second)), (first, second))
    if not edges:
        raise MetacellError(f"{option} contains no gene pairs; expected two columns of gene names.")
    return list(edges.values())


def match_edges(
    var: pd.DataFrame, source: object, option: str = "interactions"
) -> NDArray[np.int32]:
    """Return the rows in `var` of both endpoints of each edge, interleaved, with -1 if absent."""
    edges = read_edges(source, option)
    endpoints = match_gene_list(var, [gene for edge in edges for gene in edge], option)
    for side in (0, 1):
        if (endpoints[side::2] < 0).all():
            examples = format_names([edge[side] for edge in edges[:3]])
            raise MetacellError(
                f"{option}: the column with {examples} names no gene of the object; expected two "
                "columns of gene names, such as 'source' and 'target'."
            )
    return endpoints
