"""Matches named gene lists to the columns of a matrix."""

from itertools import chain
from typing import TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import MetacellError
from .genes import format_names, get_gene_names, match_genes


class GeneGroup(TypedDict):
    name: str
    genes: NDArray[np.int32]


def match_gene_list(var: pd.DataFrame, names: list[str], option: str) -> NDArray[np.int32]:
    """Return each name's column, or -1. Raise an error if no name matches."""
    codes, distinct = pd.factorize(np.array(names, dtype=object))
    positions = match_genes(var, list(distinct))
    if (positions < 0).all():
        raise MetacellError(
            f"{option} names none of the object's genes. It has "
            f"{format_names(list(distinct[:3]))}, and the object has "
            f"{format_names(get_gene_names(var)[:3])}. Use the same species and identifier type."
        )
    return positions[codes]


def match_gene_groups(
    var: pd.DataFrame, sets: dict[str, list[str]], option: str
) -> list[GeneGroup]:
    """Return each set with the distinct columns of its genes that are in `var`."""
    positions = match_gene_list(var, list(chain.from_iterable(sets.values())), option)
    parts = np.split(positions, np.cumsum([len(genes) for genes in sets.values()])[:-1])
    return [
        {"name": name, "genes": np.unique(part[part >= 0])}
        for name, part in zip(sets, parts, strict=True)
    ]
