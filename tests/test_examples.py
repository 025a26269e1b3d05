"""Runs each example notebook in a real kernel, followed by assertions on its variables."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

CHECKOUT = Path(__file__).parents[1]

ASSERTIONS = {
    "quickstart": """
assert verdicts.table.loc[worst, "verdict"] == "dubious"
assert metacells.obs["cell_type_purity"].mean() > 0.95
""",
    "networks": """
import pandas
assert len(pandas.read_csv("network/hubs.csv")) >= 10
""",
    "differential": """
genes = result.significant["gene"]
assert genes.str.startswith("IFN_").mean() > 0.8 and genes.nunique() >= 55
assert adata.obs["leiden"].notna().all()
""",
    "integration": """
assert lisi.loc["site", "X_pca"] < 1.2 and lisi.loc["site", "X_harmony"] > 1.4
assert lisi.loc["cell_type", "X_harmony"] < 1.2
assert meta2cells.obs["size"].sum() == adata.n_obs
assert meta2cells.obs["cell_type_purity"].mean() > 0.9 > meta2cells.obs["site_purity"].mean()
""",
}


@pytest.mark.parametrize("name", ASSERTIONS)
def test_example_notebook(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    notebook = nbformat.read(CHECKOUT / "examples" / f"{name}.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(ASSERTIONS[name]))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
