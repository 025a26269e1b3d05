"""Verdicts by kind of count: python -m benchmarks.validation.verdicts [TABLE ...]"""

import itertools
import sys

import anndata as ad
import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

import metacell_lab as ml

from ..common import SHARED
from .count_kinds import COUNT_KINDS, Modality, simulate_metacells

# The size range, and the number of pure metacells in each setting. A quarter as many are mixed.
SIZE_BANDS = {"4 to 7": (4, 7, 60), "8 to 20": (8, 20, 40), "21 to 100": (21, 100, 24)}
DEPTHS = [1000, 5000, 20_000]
LOG_DEPTH_SDS = [0.3, 0.8]


def detect(cells: AnnData, modality: Modality) -> pd.DataFrame:
    result = ml.detect(cells, layer="X", modality=modality)
    return result.table.assign(
        null_model=result.null_model,
        significant=100 * (result.table["p_value"] < 0.01),
        dubious=100 * (result.table["verdict"] == "dubious"),
        untested=100 * (result.table["verdict"] == "untested"),
    )


def detect_simulated_metacells(seed: int = 2) -> pd.DataFrame:
    """Return one row per simulated metacell and kind of count."""
    rng = np.random.default_rng(seed)
    bands = np.concatenate([[band] * (5 * n // 4) for band, (_, _, n) in SIZE_BANDS.items()])
    is_mixed = np.arange(len(bands)) % 5 == 0
    modalities: list[Modality] = ["rna", "atac"]
    tables = []
    for modality, depth, log_depth_sd in itertools.product(modalities, DEPTHS, LOG_DEPTH_SDS):
        sizes = np.array([rng.integers(*SIZE_BANDS[band][:2], endpoint=True) for band in bands])
        cells = simulate_metacells(sizes, is_mixed, depth, log_depth_sd, modality, rng)
        for name, kind in COUNT_KINDS.items():
            if kind.modality == modality:
                table = detect(
                    AnnData(kind.convert(cells.X, rng), cells.obs.copy(), obsm=cells.obsm), modality
                )
                table = table.loc[[str(index) for index in range(len(bands))]]
                tables.append(table.assign(kind=name, band=bands, depth=depth, mixed=is_mixed))
    return pd.concat(tables, ignore_index=True)


def summarize_kind(rows: pd.DataFrame) -> pd.Series:
    pure, mixed = rows[~rows["mixed"]], rows[rows["mixed"]]
    return pd.Series(
        {
            "null": "/".join(rows["null_model"].unique()),
            "pure": len(pure),
            "pure p < 0.01, %": pure["significant"].mean(),
            "pure dubious, %": pure["dubious"].mean(),
            "worst band, %": pure.groupby(["band", "depth"])["dubious"].mean().max(),
            "pure untested, %": pure["untested"].mean(),
            "mixed": len(mixed),
            "mixed dubious, %": mixed["dubious"].mean(),
            "of 8+ cells, %": mixed.loc[mixed["size"] >= 8, "dubious"].mean(),
            "mixed untested, %": mixed["untested"].mean(),
        }
    )


def detect_pools(
    cells: AnnData, groups: list[NDArray[np.intp]], size: int, modality: Modality
) -> dict[str, float]:
    """Test random pools that take `size` cells equally from `groups`, in five partitions."""
    rng = np.random.default_rng(size)
    per_group = size // len(groups)
    pool_count = min(20, *(len(group) // per_group for group in groups))
    cells.obsm["X_umap"] = np.zeros((cells.n_obs, 2))
    tables = []
    for _ in range(5):
        labels = np.full(cells.n_obs, None)
        for group in groups:
            members = rng.choice(group, pool_count * per_group, replace=False)
            labels[members] = np.repeat(np.arange(pool_count), per_group).astype(str)
        cells.obs["metacell"] = labels
        tables.append(detect(cells, modality))
    table = pd.concat(tables)
    return {"pools": len(table), **table[["significant", "dubious", "untested"]].mean()}


def detect_real_pools() -> pd.DataFrame:
    """Test random pools of one annotated type, and of two."""
    designs: list[tuple[str, str | None, list[list[str]], list[int], Modality]] = [
        ("smartseq2_mesc_ziegenhain", None, [[]], [6, 10, 20, 39], "rna"),
        ("hesc_bulk_matched_chu", "cell_type", [["H1"], ["EC"], ["H1", "EC"]], [6, 10, 20], "rna"),
        ("smartseq_embryo_deng", "stage", [["midblast"], ["mid2cell", "midblast"]], [6, 10], "rna"),
        (
            "atac_bonemarrow_granja",
            "cell_type",
            [["17_B"], ["17_B", "11_CD14.Mono.1"]],
            [20, 60],
            "atac",
        ),
        ("snare_cortex_atac", None, [[]], [20], "atac"),
    ]
    rows = {}
    for name, column, label_sets, sizes, modality in designs:
        cells = ad.read_h5ad(SHARED / f"data/{name}.h5ad")
        for labels, size in itertools.product(label_sets, sizes):
            groups = [np.flatnonzero(cells.obs[column] == label) for label in labels]
            rows[name, " + ".join(labels) or "all", size] = detect_pools(
                cells, groups or [np.arange(cells.n_obs)], size, modality
            )
    return pd.DataFrame(rows).T


def compare_min_effects() -> pd.DataFrame:
    """Show the trade-off between finding planted mixtures and flagging an annotated study."""
    planted = ad.read_h5ad(SHARED / "data/planted_13k.h5ad")
    is_mixed = (planted.obs.groupby("planted", observed=True)["state"].nunique() > 1).rename(str)
    kang = ad.read_h5ad(SHARED / "data/pbmc_ifnb_kang_8donors.h5ad")
    ml.partition(kang, groupby=["donor", "condition", "cell_type"])
    rows = {}
    for min_effect in [0, 0.01, 0.014, 0.02]:
        found = ml.detect(planted, "planted", min_effect=min_effect).table["verdict"] == "dubious"
        study = ml.detect(kang, min_effect=min_effect)
        rows[min_effect] = {
            "planted F": 2 * (found & is_mixed).sum() / (found.sum() + is_mixed.sum()),
            "Kang DubRate": study.dub_rate,
            "Kang UntestedRate": study.untested_rate,
        }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    ml.settings.progress = False
    selected = sys.argv[1:] or ["simulated", "real", "min_effect"]
    if "simulated" in selected:
        results = detect_simulated_metacells()
        kinds = results.groupby("kind", sort=False)
        print(kinds.apply(summarize_kind).to_string(float_format="%.1f"), end="\n\n")
        for title, rows in [
            ("Pure", results[~results["mixed"]]),
            ("Mixed", results[results["mixed"]]),
        ]:
            by_band = rows.pivot_table("dubious", "kind", ["band", "depth"], sort=False)
            print(
                f"{title} metacells dubious, %", by_band.round().to_string(), sep="\n", end="\n\n"
            )
    if "real" in selected and SHARED.exists():
        print(detect_real_pools().round(1).to_string())
    if "min_effect" in selected and SHARED.exists():
        print(compare_min_effects().round(3).to_string())
