"""Writes partitions in mcRigor's CSV layout."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import MetacellError
from ..schema import create_categorical
from .csv_text import write_csv
from .objects import MultimodalData, resolve_anndata
from .partitions import ProvidedPartition, read_partitions


def _format_gamma_header(partition: ProvidedPartition) -> str:
    metacells = partition["metacells"]
    mean_size = np.count_nonzero(metacells["codes"] >= 0) / len(metacells["levels"])
    return f"{partition['gamma'] or round(mean_size):g}"


def export_partitions(
    adata: MultimodalData,
    path: str | os.PathLike[str],
    partitions: object = "metacell",
    *,
    groupby: str | list[str] | None = None,
) -> Path:
    """Write partitions as mcRigor reads them: barcodes, then one column for each gamma.

    Parameters
    ----------
    adata
        The cells. It is not modified.
    path
        The CSV file to write.
    partitions
        An `obs` column, a list of them, or a dict of them by gamma. Where no gamma is given,
        a column is named by its mean number of cells per metacell, rounded.
    groupby
        `obs` columns whose groups use the same labels for different metacells.

    Returns
    -------
    The path of the file. Unassigned cells have an empty field.
    """
    cells = resolve_anndata(adata, "rna", [])
    groups = [groupby] if isinstance(groupby, str) else groupby
    table = pd.DataFrame(index=cells.obs_names.rename(None))
    for partition in read_partitions(cells, partitions, groups, []):
        if (gamma := _format_gamma_header(partition)) in table:
            raise MetacellError(
                f"Two partitions have gamma {gamma}, and the file has one column for each gamma. "
                'Write them to two files, or state the gammas: partitions={20: "a", 21: "b"}.'
            )
        metacells = partition["metacells"]
        table[gamma] = create_categorical(metacells["codes"], metacells["levels"])
    return write_csv(table, path)
