"""The Score, library-size CV and purity of each partition method."""

from pathlib import Path

import anndata as ad
import pandas as pd
import scipy.sparse as sp

import metacell_lab as ml

from ..common import SHARED, import_numpy_baseline, load_dataset
from .measures import average_rows, build_labels, compare_methods, measure_partition

GAMMAS = [10, 20, 50, 75]
TITLES = {"score": "Score", "library_size_cv": "Library-size CV", "purity": "Purity"}
ORIGINALS = {
    "SuperCell": "supercell",
    "SEACells": "seacells",
    "LSMetacell": "lsmetacell",
    "LSMetacell in types": "lsmetacell_bylabel",
}
REAL = [
    ("Sorted PBMC", "pbmc_facs_zheng", "celltype"),
    ("Stimulated PBMC", "pbmc_ifnb_kang_8donors", "cell_type"),
    ("Cell lines", "celllines_5cl_10x_500genes", "cell_line"),
    ("Planted states", "planted_13k", "state"),
]


def load_data_sets(options):
    """Yield the title, the AnnData and the column of true labels of each data set."""
    if options.data:
        for file, truth in options.data:
            yield Path(file).stem, ad.read_h5ad(file), truth
        return
    for title, name, truth in REAL:
        if (data := load_dataset(name)) is not None:
            yield title, data, truth
    shallow = {"depth": 1000, "depth_spread": 0.5, "cell_types": 5, "state_spread": 0.25}
    yield "Simulated, shallow", ml.simulate(cells=5000, **shallow, seed=301), "state"
    deep = {"depth": 8000, "cell_types": 8, "min_state_size": 50, "max_state_size": 400}
    yield "Simulated, deep", ml.simulate(cells=5000, **deep, seed=302), "state"
    yield "Demo", ml.datasets.demo(), "state"


def create_engine_scorer(data):
    def score_labels(labels, seed):
        data.obs["scored"] = labels
        result = ml.detect(data, "scored", rule="mcrigor", min_effect=0, seed=seed)
        return {"Score": result.score, "DubRate": result.dub_rate}

    return score_labels


def create_numpy_scorer(data):
    """Apply the `mcrigor` rule with a NumPy port that shares no code with the engine."""
    port = import_numpy_baseline()
    counts = sp.csr_matrix(data.X)
    features = port.log_normalised_features(counts)

    def score_labels(labels, seed):
        table = port.flag_dubious(port.score_metacells(counts, features, labels, 50, seed))
        return {"Score": port.partition_score(table), "DubRate": 1 - port.partition_score(table, 1)}

    return score_labels


SCORERS = {"engine": create_engine_scorer, "numpy": create_numpy_scorer}


def measure_method(data, truth, score_labels, seeds, **options):
    runs = ((build_labels(data, seed=seed, **options), seed) for seed in range(seeds))
    return average_rows(
        score_labels(labels, seed) | measure_partition(data, labels, truth) for labels, seed in runs
    )


def compare_with_originals(data, name, truth, score_labels, gamma, seeds):
    """Return the metrics of the balanced method and of the original packages' partitions."""
    rows = {"Balanced": measure_method(data, truth, score_labels, seeds, gamma=gamma)}
    for method, file in ORIGINALS.items():
        saved = pd.read_csv(SHARED / f"reference/partitions/{name}.{file}.csv", index_col=0)
        if str(gamma) in saved:
            labels = saved[str(gamma)].reindex(data.obs_names).astype("category")
            fixed = measure_partition(data, labels, truth)
            rows[method] = average_rows(score_labels(labels, seed) | fixed for seed in range(seeds))
    return pd.DataFrame(rows).T.rename_axis("Method")


def measure_headline(options):
    title, name, truth = REAL[0]
    if (data := load_dataset(name)) is not None:
        table = compare_with_originals(
            data, name, truth, SCORERS[options.scorer](data), 20, seeds=5
        )
        yield f"{title} at gamma 20", table[["Score", "DubRate", "CV", "Purity"]]


def measure_originals(options):
    rows = {}
    for title, name, truth in REAL[:2]:
        if (data := load_dataset(name)) is None:
            return
        score_labels = SCORERS[options.scorer](data)
        for gamma in GAMMAS:
            table = compare_with_originals(data, name, truth, score_labels, gamma, options.seeds)
            rows[title, gamma] = table["Score"]
    table = pd.DataFrame(rows).T.rename_axis(["Data", "Gamma"])
    yield (
        "Score of the original packages",
        table[["Balanced", *ORIGINALS]].rename_axis(columns=None),
    )


def measure_all_data_sets(options):
    cases = {
        (title, gamma): compare_methods(data, options, gamma=gamma, truth=truth)
        for title, data, truth in load_data_sets(options)
        for gamma in GAMMAS
    }
    table = pd.concat(cases, names=["Data", "Gamma"])
    for measure, title in TITLES.items():
        yield title, table[measure].unstack(sort=False)


def measure_atac(options):
    if (data := load_dataset("atac_bonemarrow_granja")) is None:
        return
    arguments = {"truth": "cell_type", "modality": "atac", "n_seeds": 1}
    cases = {gamma: compare_methods(data, options, gamma=gamma, **arguments) for gamma in [20, 50]}
    table = pd.concat(cases, names=["Gamma", "Method"])
    yield "Bone marrow ATAC", table[list(TITLES)].rename(columns=TITLES)
