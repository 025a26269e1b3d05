"""Compare MetaCell, MetaCell2 and MetaQ with the original packages and with SuperCell.

Usage: python -m benchmarks.validation.other_partitioners METHOD [--original PYTHON]
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import scipy.io
from anndata import AnnData

import metacell_lab as ml

from ..common import CHECKOUT, format_markdown, load_dataset
from .measures import average_rows, build_labels, compute_purity
from .partitions import REAL

GAMMA = 20


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and of the engine process."""
    process = psutil.Process()
    return sum(sum(member.cpu_times()[:2]) for member in [process, *process.children(True)])


def measure_labels(data: AnnData, labels: pd.Series, truth: str) -> dict[str, float]:
    data.obs["scored"] = labels
    return {
        "Purity": compute_purity(labels, data.obs[truth]),
        "Score": ml.detect(data, "scored", min_effect=0).score,
        "Gamma reached": labels.count() / labels.nunique(),
        "Unassigned": labels.isna().sum(),
    }


def measure_engine(data: AnnData, truth: str, method: str, seed: int) -> dict[str, float]:
    start = get_cpu_seconds()
    labels = build_labels(data, method=method, gamma=GAMMA, seed=seed)
    cpu_seconds = get_cpu_seconds() - start
    return measure_labels(data, labels, truth) | {"CPU seconds": cpu_seconds}


def measure_original(data: AnnData, truth: str, method: str, python: str) -> dict[str, float]:
    """Run the peer script of `method` with the interpreter `python`."""
    with tempfile.TemporaryDirectory() as directory:
        counts_path, labels_path = Path(directory, "counts.mtx"), Path(directory, "labels.txt")
        scipy.io.mmwrite(counts_path, data.X)
        script = CHECKOUT / f"benchmarks/peers/{method}.py"
        output = subprocess.check_output([python, script, counts_path, str(GAMMA), labels_path])
        codes = pd.Series(np.loadtxt(labels_path, dtype=int), data.obs_names)
    labels = codes.astype(str).where(codes >= 0).astype("category")
    return measure_labels(data, labels, truth) | {"CPU seconds": json.loads(output)["cpu_seconds"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=["metacell", "metacell2", "metaq", "supercell"])
    parser.add_argument("--original", help="a Python that has metacells or metaq-sc")
    parser.add_argument("--seeds", type=int, default=3, help="the number of seeds to average")
    options = parser.parse_args()
    ml.settings.progress = False
    ml.simulate(cells=10)  # Starts the engine, as the peer scripts import before they are timed.
    for title, name, truth in REAL[:2]:
        if (data := load_dataset(name)) is None:
            continue
        runs = [measure_engine(data, truth, options.method, seed) for seed in range(options.seeds)]
        rows = {"Metacell Lab": average_rows(runs)}
        if options.original:
            original = measure_original(data, truth, options.method, options.original)
            rows["Original"] = pd.Series(original)
        table = pd.DataFrame(rows).T.rename_axis(options.method)
        print(f"### {title}\n\n{format_markdown(table)}\n", flush=True)


if __name__ == "__main__":
    main()
