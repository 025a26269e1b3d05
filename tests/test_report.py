"""The HTML report and the colored embedding."""

import base64
import io
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import metacell_lab as ml

MARKUP = '<script>alert("&")</script><img src=//example.invalid/x>'
MIME_TYPE = "application/vnd.metacell-lab.figures+json"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def list_attributes(self, name):
        return [attributes[name] for _, attributes in self.elements if name in attributes]


@pytest.fixture(scope="module")
def _cells():
    adata = ml.simulate(cells=300, genes=200, depth=400)
    adata.obs["label"] = np.where(np.arange(300) % 2, MARKUP, "=1+1")
    ml.partition(adata, "random", gamma=25, groupby="label")
    return adata


@pytest.fixture
def cells(_cells):
    return _cells.copy()


def test_a_report_is_self_contained_and_user_text_stays_text(cells, tmp_path):
    page = Page(ml.report([cells, ml.aggregate(cells)], tmp_path / "report.html", title=MARKUP))
    assert "script" not in {tag for tag, _ in page.elements}
    urls = [url for name in ("src", "srcset", "href") for url in page.list_attributes(name)]
    assert all(url.startswith(("data:", "#")) for url in urls)
    assert len(page.list_attributes("src")) == len(page.list_attributes("srcset")) == 2
    assert page.text.count(MARKUP) > 2
    assert page.text.count("Cells were grouped into 12 metacells") == 1
    assert "Counts were summed" in page.text
    assert ml.__version__ in page.text

    url = next(url for url in urls if url.startswith("data:text/csv"))
    exported = pd.read_csv(io.BytesIO(base64.b64decode(url.split(",")[1])))
    table = ml.load(cells, "partition").table
    assert list(exported) == ["metacell", *table]
    assert list(exported["library_size"]) == list(table["library_size"])
    assert set(exported["group"]) == {MARKUP, "'=1+1"}


def test_a_stale_result_is_marked_and_is_not_in_the_methods(cells, tmp_path):
    cells.obs["label"] = "edited"
    page = Page(ml.report(cells, tmp_path / "report.html"))
    assert "This result is stale: obs['label'] changed" in page.text
    assert "Cells were grouped" not in page.text


def test_an_invalid_report_request_writes_nothing(cells, tmp_path):
    with pytest.raises(ml.MetacellError, match=r"must end in \.html"):
        ml.report(cells, tmp_path / "cells.h5ad")
    del cells.uns["metacell_lab"]
    with pytest.raises(ml.MetacellError, match="No result is stored"):
        ml.report(cells, tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def test_categories_have_their_scanpy_colors_also_after_an_unused_category(cells):
    cells.obs["state"] = pd.Categorical(["z", "a"] * 150, ["z", "unused", "a"])
    cells.uns["state_colors"] = np.array(["#112233", "#445566", "#778899ff"])
    (figure,) = ml.embedding(cells, "state")._repr_mimebundle_()[MIME_TYPE]["figures"]
    assert figure["coloring"]["levels"] == {"label": ["z", "a"], "color": ["#112233", "#778899"]}
    assert figure["coloring"]["cells"].split() == ["0", "1"] * 150


def test_a_gene_is_log_normalized_and_averaged_in_metacells(cells):
    counts = cells.X.toarray()
    gene = counts.sum(axis=0).argmax()
    expected = pd.Series(np.log1p(1e4 * counts[:, gene] / counts.sum(axis=1)), cells.obs_names)
    output = ml.embedding(cells, cells.var_names[gene]).output
    assert output["coloring"]["cells"] == pytest.approx(expected.to_numpy(), rel=1e-5)
    means = expected.groupby(cells.obs["metacell"].astype(str)).mean()[output["table"]["metacell"]]
    assert output["coloring"]["metacells"] == pytest.approx(means.to_numpy(), rel=1e-5)


def test_a_name_in_two_sources_needs_a_prefix(cells):
    del cells.obs["metacell"]
    cells.obsm["module_scores"] = pd.DataFrame({"label": np.arange(300.0)}, cells.obs_names)
    with pytest.raises(ml.MetacellError, match="'module_scores:label' or 'obs:label'"):
        ml.embedding(cells, "label")
    result = ml.embedding(cells, "module_scores:label", basis="X_umap")
    assert list(result.output["coloring"]["cells"]) == list(range(300))
    assert "label on umap" in result._repr_mimebundle_()["image/svg+xml"]
