"""The command line of the peer scripts that also save their labels.

Usage: python SCRIPT.py COUNTS.mtx GAMMA LABELS.txt
COUNTS is cells by genes. LABELS receives one integer per cell, which is negative for an outlier.
Reading the counts and importing the packages are not timed. The times are printed as JSON.
"""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable

import anndata as ad
import numpy as np
import scipy.io


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and of its terminated child processes."""
    return sum(os.times()[:4])


def time_partition(compute_labels: Callable[[ad.AnnData, float], np.ndarray]) -> None:
    counts_path, gamma, labels_path = sys.argv[1:]
    adata = ad.AnnData(scipy.io.mmread(counts_path).tocsr().astype("float32"))
    wall, cpu = time.perf_counter(), get_cpu_seconds()
    with contextlib.redirect_stdout(sys.stderr):
        labels = compute_labels(adata, float(gamma))
    wall, cpu = time.perf_counter() - wall, get_cpu_seconds() - cpu
    np.savetxt(labels_path, labels, fmt="%d")
    metacell_count = len(np.unique(labels[labels >= 0]))
    print(json.dumps({"seconds": wall, "cpu_seconds": cpu, "metacells": metacell_count}))
