"""The workflow of examples/integration.ipynb on real cells.

Run `python -m benchmarks.validation.integration`.
The two conditions of the Kang data were sequenced separately, and serve as the batches.
"""

import harmonypy
import pandas as pd
import scanpy as sc

import metacell_lab as ml

from ..common import format_markdown, load_dataset

COLUMNS = ["condition", "cell_type"]


def measure_integration():
    cells = load_dataset("pbmc_ifnb_kang_8donors")
    ml.partition(cells, gamma=8, groupby=["donor", "condition"])
    metacells = ml.aggregate(cells)
    normalized = metacells.copy()
    sc.pp.normalize_total(normalized)
    sc.pp.log1p(normalized)
    components = sc.pp.pca(normalized.X, n_comps=10)
    corrected = harmonypy.run_harmony(components, metacells.obs, "condition", verbose=False).Z_corr
    rows = {}
    for name, embedding in (("PCA", components), ("Harmony", corrected)):
        metacells.obsm[name] = embedding
        ml.partition(metacells, gamma=8, use_rep=name, key_added="meta2cell")
        meta2cells = ml.aggregate(metacells, "meta2cell")
        lisi = harmonypy.compute_lisi(embedding, metacells.obs, COLUMNS, 10).mean(axis=0)
        rows[name] = {f"LISI by {column}": lisi[i] for i, column in enumerate(COLUMNS)} | {
            f"{column} purity": meta2cells.obs[f"{column}_purity"].mean() for column in COLUMNS
        }
    return pd.DataFrame.from_dict(rows, orient="index")


if __name__ == "__main__":
    ml.settings.progress = False
    print(format_markdown(measure_integration(), 2))
