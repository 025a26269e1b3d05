"""Quality metrics of partitions, computed independently of the engine."""

import numpy as np
import pandas as pd


def compute_purity(metacells, labels):
    """Return the fraction of cells that have the most frequent label of their metacell."""
    return pd.crosstab(np.asarray(metacells), np.asarray(labels)).max(axis=1).sum() / len(labels)


def compute_cv(values):
    return values.std(ddof=0) / values.mean()
