"""The methods and metrics that the partition tables share."""

from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd
from anndata import AnnData

import metacell_lab as ml

type Tables = Iterator[tuple[str, pd.DataFrame]]
"""Pairs of a title and a table."""

METHODS = ["balanced", "supercell", "seacells", "lsmetacell", "metacell", "metacell2"]
"""The default of `--methods`."""

EXPENSIVE_MEASURES = ["compactness", "false_correlation_rate", "preservation"]


def compare_methods(data: AnnData, options: Namespace, **arguments: object) -> pd.DataFrame:
    """Return the table of `ml.compare`, with the Score of the mcRigor package."""
    defaults = {"n_seeds": options.seeds, "skip": EXPENSIVE_MEASURES, "rule": "mcrigor"}
    result = ml.compare(data, options.methods, one_population=True, **defaults | arguments)
    return result.table.drop(columns="reason")


def build_labels(data: AnnData, **options: object) -> pd.Series:
    data.obsm["X_umap"] = np.zeros((data.n_obs, 2))  # Avoids the PCA for the cell map.
    ml.partition(data, **options)
    return data.obs["metacell"].copy()


def compute_cv(values: pd.Series) -> float:
    return values.std(ddof=0) / values.mean()


def compute_purity(labels: pd.Series, truth: pd.Series) -> float:
    """Return the fraction of assigned cells that have the most frequent label of their metacell."""
    return pd.crosstab(labels, truth).max(axis=1).sum() / labels.count()


def measure_partition(data: AnnData, labels: pd.Series, truth: str) -> dict[str, float]:
    library_sizes = pd.Series(np.asarray(data.X.sum(axis=1)).ravel(), labels.index)
    depths = library_sizes.groupby(labels, observed=True).sum()
    return {
        "CV": compute_cv(depths),
        "Purity": compute_purity(labels, data.obs[truth]),
        "Gamma reached": labels.count() / len(depths),
    }


def average_rows(rows: Iterable[Mapping[str, float]]) -> pd.Series:
    return pd.DataFrame(rows).mean()
