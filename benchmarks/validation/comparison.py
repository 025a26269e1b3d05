"""The comparison of the LSMetacell paper, on each cell type of the brain data."""

import pandas as pd

import metacell_lab as ml

from ..common import SHARED, load_dataset

MEASURES = {
    "interactions": ("Known interactions among the top 10,000 pairs", 0),
    "preservation": ("Median Zsummary in held-out donors", 1),
    "library_size_cv": ("Library-size CV", 2),
    "score": ("Score", 3),
}


def format_measure(result, measure, digits):
    """Return each method's mean and standard deviation as text."""
    columns = result.table[[measure, f"{measure}_sd"]]
    return columns.apply(lambda row: " ± ".join(f"{value:.{digits}f}" for value in row), axis=1)


def compare_on_brain(options):
    if (data := load_dataset("brain_asd_velmeshev")) is None:
        return
    results = {}
    for cell_type, rows in data.obs.groupby("cell_type", observed=True).indices.items():
        results[f"{cell_type} ({len(rows):,} cells)"] = ml.compare(
            data[rows].copy(),
            options.methods,
            interactions=SHARED / "data/ppi_string_human.tsv",
            one_population=True,
            n_genes=5000,
            n_seeds=options.seeds,
            skip=["compactness", "false_correlation_rate"],
        )
    for measure, (title, digits) in MEASURES.items():
        columns = {
            name: format_measure(result, measure, digits) for name, result in results.items()
        }
        table = pd.DataFrame(columns).rename_axis("Method")
        if measure == "interactions":
            expected = [result.table["expected_interactions"].max() for result in results.values()]
            table.loc["By chance"] = [f"{count:.1f}" for count in expected]
        yield title, table
