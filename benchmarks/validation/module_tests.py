"""False positive rates and power of `ml.traits`, `ml.preservation` and CS-CORE."""

import contextlib
import io

import anndata as ad
import numpy as np
import pandas as pd
import scipy.sparse as sp

import metacell_lab as ml

from ..common import load_dataset

KANG = "pbmc_ifnb_kang_8donors"


def build_metacells(cells, network_options=None, **options):
    ml.partition(cells, **options)
    with contextlib.redirect_stdout(io.StringIO()):
        metacells = ml.aggregate(cells)
    ml.network(metacells, n_genes=2000, **network_options or {})
    return metacells


def summarize_null_runs(tables):
    return {
        "runs": len(tables),
        "tests with p < 0.05": np.mean([(t["p_value"].dropna() < 0.05).mean() for t in tables]),
        "runs with a q < 0.05": np.mean([(t["q_value"] < 0.05).any() for t in tables]),
    }


def split_donors(cells, metacells, random, **options):
    donors = cells.obs["donor"].astype(str)
    selected = random.choice(donors.unique(), donors.nunique() // 2, replace=False)
    metacells.obs["arm"] = metacells.obs["donor"].astype(str).isin(selected)
    return ml.traits(metacells, "arm", **options).table


def shift_proportions(control, seed, groupby):
    """Remove 70% of the monocytes from one of two random arms."""
    random = np.random.default_rng(seed)
    arms = random.choice(["a", "b"], control.n_obs)
    is_monocyte = control.obs["cell_type"] == "CD14 Mono"
    is_kept = ~((arms == "b") & is_monocyte & (random.random(control.n_obs) < 0.7))
    cells = control[is_kept].copy()
    cells.obs["arm"] = arms[is_kept]
    return cells, build_metacells(cells, gamma=10, groupby=groupby)


def measure_traits(options):
    random, rows = np.random.default_rng(0), {}
    brain = load_dataset("brain_asd_velmeshev")
    astrocytes = brain[brain.obs["cell_type"] == "AST-FB"].copy()
    for label, groupby, variants in [
        ("by donor", "donor", [{}, {"donor": False}]),
        ("across donors", None, [{}]),
    ]:
        metacells = build_metacells(astrocytes, groupby=groupby)
        for variant in variants:
            tables = [split_donors(astrocytes, metacells, random, **variant) for _ in range(100)]
            rows[f"Metacells {label}{', donor=False' * bool(variant)}"] = summarize_null_runs(
                tables
            )
    yield "Random donor splits of astrocytes", pd.DataFrame(rows).T.rename_axis("design")

    kang, rows = load_dataset(KANG), {}
    control = kang[kang.obs["condition"] == "ctrl"]
    for label, groupby in [("by donor and arm", ["donor", "arm"]), ("across donors", None)]:
        results = {"": [], ", cell_type=False": []}
        for seed in range(4 * options.seeds):
            _cells, metacells = shift_proportions(control, seed, groupby)
            results[""].append(ml.traits(metacells, "arm"))
            results[", cell_type=False"].append(ml.traits(metacells, "arm", cell_type=False))
        for suffix, runs in results.items():
            rows[f"Metacells {label}{suffix}"] = summarize_null_runs([run.table for run in runs])
        shifts = [
            run.proportions.set_index("cell_type").q_value["CD14 Mono"] for run in results[""]
        ]
        rows[f"Metacells {label}"]["shift found"] = np.mean(np.less(shifts, 0.05))
    yield "A shift in proportions only", pd.DataFrame(rows).T.rename_axis("design")

    rows = {}
    for label, groupby in [
        ("by donor and condition", ["donor", "condition"]),
        ("across donors", None),
    ]:
        metacells = build_metacells(kang, groupby=groupby)
        table = ml.traits(metacells, "condition").table.set_index("module")
        row = table.loc[metacells.var["module"]["IFIT3"]]
        rows[f"Metacells {label}"] = row[["effect", "ci_low", "ci_high"]].to_dict() | {
            "q": f"{row.q_value:.1e}"
        }
    yield "The module of IFIT3 under stimulation", pd.DataFrame(rows).T.rename_axis("design")


def simulate_noise(seed):
    random = np.random.default_rng(seed)
    rates = 500 / (np.arange(2000) + 20) * random.lognormal(0, 0.3, (1600, 1))
    obs = pd.DataFrame({"donor": np.arange(1600) % 8}).rename(index=str)
    return ad.AnnData(sp.csr_matrix(random.poisson(rates).astype("float32")), obs)


def summarize_preservation(tables):
    z_summary = pd.concat(tables)["z_summary"]
    return {
        "modules": len(z_summary),
        "strong": (z_summary > 10).sum(),
        "moderate": z_summary.between(2, 10).sum(),
        "none": (z_summary < 2).sum(),
        "untested": z_summary.isna().sum(),
    }


def measure_preservation(options):
    rows = {}
    for method, groupby in [("balanced", "donor"), ("supercell", None)]:
        networks = [
            build_metacells(simulate_noise(seed), {"power": 6}, method=method, groupby=groupby)
            for seed in range(options.seeds)
        ]
        label = f"Noise, WGCNA, {method} metacells {'by donor' if groupby else 'across donors'}"
        held_out = [ml.preservation(data, permutations=30).table for data in networks]
        rows[label] = summarize_preservation(held_out)
        if groupby:
            same = [ml.preservation(data, data.copy(), permutations=30).table for data in networks]
            rows["The same, tested on the defining data"] = summarize_preservation(same)
    kang = load_dataset(KANG)
    metacells = build_metacells(kang, groupby=["donor", "condition"])
    ml.network(kang)
    for label, data in [("Kang metacells", metacells), ("Kang cells", kang)]:
        rows[label] = summarize_preservation([ml.preservation(data).table])
    yield "Preservation in held-out data", pd.DataFrame(rows).T.rename_axis("network")


def measure_cscore(options):
    """Independent gamma-Poisson genes, with the library sizes and gene means of real cells."""
    counts, rows = load_dataset("pbmc_facs_zheng").X, {}
    depths, means = np.asarray(counts.sum(axis=1)), np.asarray(counts.mean(axis=0)).ravel()
    random = np.random.default_rng(0)
    for low, high in [(0.01, 0.05), (0.05, 0.5), (0.5, 5)]:
        tested = random.choice(means[(low <= means) & (means < high)], 200)
        # The last column stands for all other genes.
        levels = np.c_[random.gamma(2, tested / 2, (len(depths), 200)), 0 * depths + means.sum()]
        cells = ad.AnnData(random.poisson(levels * depths / depths.mean()).astype("float32"))
        cells.obs = cells.obs.assign(
            metacell=np.arange(cells.n_obs) // 50, metacell_verdict="trustworthy"
        )
        result = ml.coexpression(cells, genes=cells.var_names[:200])
        p_values = result.cscore_p_value.to_numpy()[np.triu_indices(200, 1)]
        rows[f"{low} to {high}"] = {
            f"p < {level}": (p_values < level).mean() for level in (0.05, 0.001)
        }
    yield "CS-CORE on independent genes", pd.DataFrame(rows).T.rename_axis("mean count")
