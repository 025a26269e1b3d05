"""Purity in small groups, and of joint partitions of several modalities."""

from argparse import Namespace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData

import metacell_lab as ml

from ..common import load_dataset
from .measures import Tables, average_rows, build_labels, compute_purity, measure_partition

RANDOM_GROUP_SIZE = 180
GROUPED_CASES = [
    ("Stimulated PBMC", "pbmc_ifnb_kang_8donors", "cell_type", ["donor", "condition"], "rna"),
    ("Brain", "brain_asd_velmeshev", "cell_type", ["donor"], "rna"),
    ("Sorted PBMC", "pbmc_facs_zheng", "celltype", ["random"], "rna"),
    ("Cell lines", "celllines_5cl_10x_500genes", "cell_line", ["random"], "rna"),
    ("Bone marrow ATAC", "atac_bonemarrow_granja", "cell_type", ["random"], "atac"),
]


def measure_small_groups(options: Namespace) -> Tables:
    rows = {}
    for title, name, truth, groupby, modality in GROUPED_CASES:
        if (data := load_dataset(name)) is None:
            continue
        random_order = np.random.default_rng(0).permutation(data.n_obs)
        data.obs["random"] = pd.Categorical(random_order % (data.n_obs // RANDOM_GROUP_SIZE))
        runs = (
            build_labels(data, groupby=groupby, modality=modality, seed=seed)
            for seed in range(options.seeds)
        )
        means = average_rows(measure_partition(data, labels, truth) for labels in runs)
        rows[title, ", ".join(groupby)] = means[["Purity", "CV", "Gamma reached"]]
    if rows:
        yield "Small groups", pd.DataFrame(rows).T.rename_axis(["Data", "Groups"])


def simulate_modality(split: np.ndarray, names: list[str], rng: np.random.Generator) -> AnnData:
    """Return Poisson counts in which `split` triples the rates of a tenth of the features."""
    rates = np.tile(rng.gamma(2, 1, len(names)), (len(split), 1))
    rates[split == 1, : len(names) // 10] *= 3
    rates *= 800 * rng.lognormal(0, 0.4, (len(split), 1)) / rates.sum(axis=1, keepdims=True)
    return AnnData(sp.csr_matrix(rng.poisson(rates), dtype="f4"), var=pd.DataFrame(index=names))


def compare_modalities(
    rna: AnnData, atac: AnnData, truth: pd.Series, seed: int
) -> dict[str, float]:
    row = {
        "RNA": compute_purity(build_labels(rna, gamma=30, seed=seed), truth),
        "ATAC": compute_purity(build_labels(atac, gamma=30, modality="atac", seed=seed), truth),
    }
    result = ml.partition({"rna": rna, "atac": atac}, gamma=30, modality=["rna", "atac"], seed=seed)
    weight = result.get_table("modalities").loc["atac", "weight"]
    return row | {"Joint": compute_purity(rna.obs["metacell"], truth), "ATAC weight": weight}


def measure_joint_partitions(options: Namespace) -> Tables:
    rng = np.random.default_rng(0)
    states = rng.integers(4, size=3000)
    rna = simulate_modality(states % 2, [f"gene{index}" for index in range(1000)], rng)
    peaks = [f"chr1:{1000 * index}-{1000 * index + 500}" for index in range(3000)]
    atac = simulate_modality(states // 2, peaks, rng)
    cases = {"Simulated": (rna, atac, pd.Series(states, rna.obs_names))}
    if (cortex := load_dataset("snare_cortex_rna")) is not None:
        cases["SNARE-seq cortex"] = (
            cortex,
            load_dataset("snare_cortex_atac"),
            cortex.obs["cell_type"],
        )
    rows = {
        title: average_rows(compare_modalities(*case, seed) for seed in range(options.seeds))
        for title, case in cases.items()
    }
    yield "Purity by modality", pd.DataFrame(rows).T.rename_axis("Data")
