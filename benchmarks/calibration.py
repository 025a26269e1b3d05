"""False positives, power and stability of the three rules: python -m benchmarks.calibration"""

import itertools

import anndata as ad
import numpy as np
import pandas as pd
import scipy.sparse as sp

import metacell_lab as ml

from .common import SHARED

RULES = ["calibrated", "mcrigor", "paper"]
SIZES = {"3 to 5": (3, 5), "6 to 20": (6, 20), "21 to 100": (21, 100), "over 100": (101, 200)}
DEPTHS = [500, 5000, 30_000]
LOG_DEPTH_SDS = [0, 0.5, 1]


def simulate_pure_metacells(sizes, count, depth, log_depth_sd, modality, rng):
    """Metacells whose cells are multinomial samples of one profile. They are drawn with NumPy."""
    genes, log_abundance_sd = (4000, 1.8) if modality == "rna" else (10_000, 1.0)
    base = rng.lognormal(0, log_abundance_sd, genes)
    blocks = []
    for size in rng.integers(sizes[0], sizes[1] + 1, count):
        profile = base * rng.gamma(4, 1 / 4, genes)
        depths = depth * rng.lognormal(0, log_depth_sd, (size, 1))
        blocks.append(sp.csr_matrix(rng.poisson(depths * profile / profile.sum()), dtype="f4"))
    data = ad.AnnData(sp.vstack(blocks, format="csr"))
    data.obs["metacell"] = np.repeat(range(count), [block.shape[0] for block in blocks])
    return data


def measure_false_positives(count=100):
    """One row for each pure metacell and rule, over every size, depth and depth variation."""
    rng = np.random.default_rng(1)
    rows = []
    for modality, size, depth, log_depth_sd in itertools.product(
        ["rna", "atac"], SIZES, DEPTHS, LOG_DEPTH_SDS
    ):
        metacell_count = count * {"3 to 5": 4, "6 to 20": 3, "21 to 100": 1, "over 100": 0.5}[size]
        data = simulate_pure_metacells(
            SIZES[size], int(metacell_count), depth, log_depth_sd, modality, rng
        )
        data.obsm["X_umap"] = np.zeros((data.n_obs, 2))  # Skips the PCA for the figure.
        for rule in RULES:
            null_model = "multinomial" if rule == "calibrated" else "auto"
            options = {"rule": rule, "min_effect": 0, "null_model": null_model}
            verdicts = ml.detect(data, modality=modality, **options).table["verdict"]
            flagged = verdicts[verdicts != "untested"].to_numpy() == "dubious"
            setting = {
                "modality": modality,
                "size": size,
                "depth": depth,
                "log-depth SD": log_depth_sd,
            }
            rows.append(pd.DataFrame({**setting, "rule": rule, "flagged": flagged}))
    return pd.concat(rows)


def summarize_bands(false_positives):
    """The percentage flagged in each band of one factor, over all levels of the others."""
    bands = {}
    for factor in ["size", "depth", "log-depth SD"]:
        for (modality, level), part in false_positives.groupby(["modality", factor], sort=False):
            rates = part.groupby("rule", sort=False)["flagged"]
            bands[modality, f"{factor} {level}"] = {
                "metacells": rates.size().iloc[0],
                **(100 * rates.mean()).round(1),
            }
    return pd.DataFrame(bands).T.sort_index(level=0, sort_remaining=False, ascending=False)


def find_dubious(data, key, options, seed):
    table = ml.detect(data, key, seed=seed, **options).table
    return set(table.index[table["verdict"] == "dubious"])


def measure_real_data(seeds=range(5)):
    planted = ad.read_h5ad(SHARED / "data/planted_13k.h5ad")
    states = planted.obs.groupby("planted", observed=True)["state"].nunique()
    mixed = set(states.index[states > 1])
    pbmc = ad.read_h5ad(SHARED / "data/pbmc_facs_zheng.h5ad")
    membership = pd.read_csv(SHARED / "reference/mcrigor/pbmc_membership.csv", index_col=0)
    pbmc.obs["supercell"] = membership["20"]
    rows = {}
    settings = {rule: {"rule": rule, "min_effect": 0} for rule in RULES}
    for rule, options in settings.items():
        found = [find_dubious(planted, "planted", options, seed) for seed in seeds]
        scores = [2 * len(it & mixed) / (len(it) + len(mixed)) for it in found]
        false_positives = [100 * len(it - mixed) / (len(states) - len(mixed)) for it in found]
        sets = [find_dubious(pbmc, "supercell", options, seed) for seed in seeds]
        jaccards = [len(a & b) / len(a | b) for a, b in itertools.combinations(sets, 2)]
        rows[rule] = {
            "planted F-score": f"{np.mean(scores):.3f} (minimum {min(scores):.3f})",
            "planted pure flagged, %": f"{np.mean(false_positives):.1f}",
            "PBMC dubious of 189": f"{min(map(len, sets))} to {max(map(len, sets))}",
            "PBMC Jaccard": f"{np.mean(jaccards):.2f} (minimum {min(jaccards):.2f})",
        }
    return pd.DataFrame(rows)


if __name__ == "__main__":
    ml.settings.progress = False
    if SHARED.exists():
        print(measure_real_data().to_string(), end="\n\n", flush=True)
    false_positives = measure_false_positives()
    print(
        "Pure metacells flagged, %",
        summarize_bands(false_positives).to_string(),
        sep="\n",
        end="\n\n",
    )
    settings = false_positives.groupby(["rule", "modality", "size", "depth", "log-depth SD"])[
        "flagged"
    ]
    worst = settings.agg(["mean", "size"]).sort_values("mean").groupby("rule").tail(3)
    print("The worst single settings", worst.sort_index().to_string(), sep="\n")
