"""Results as cell output and as files."""

import base64
import re
import struct
import zlib
from xml.etree import ElementTree

import anndata
import nbformat
import pytest
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_notebook, new_output

import metacell_lab as ml
from metacell_lab.figures import Figures
from metacell_lab.runtime.deno_host import BUNDLES

MIME_TYPE = "application/vnd.metacell-lab.figures+json"
SVG = "{http://www.w3.org/2000/svg}"
MARKUP_LABEL = '<script>alert("&")</script>\x01\n=a.b[0]/細胞'


@pytest.fixture(scope="module")
def results(_demo):
    adata = _demo.copy()
    detect = ml.detect(adata)
    metacells = ml.aggregate(adata, "gamma_10")
    return {
        "detect": detect,
        "optimize": ml.optimize(adata, ["gamma_10", "gamma_20"], rule="mcrigor"),
        "explain": ml.explain(adata, metacell=detect.table["mcdiv"].idxmax()),
        "coexpression": ml.coexpression(adata, "metacell", condition="condition"),
        "partition": ml.partition(adata, method="supercell", key_added="built"),
        "network": ml.network(metacells, method="wgcna"),
        "traits": ml.traits(metacells, ["condition", "cell_type"]),
        "preservation": ml.preservation(metacells, ml.aggregate(adata, "gamma_20")),
        "enrichment": ml.enrichment(metacells, ml.datasets.demo_gene_sets()),
    }


def create_notebook(result):
    output = new_output("display_data", result._repr_mimebundle_())
    return new_notebook(cells=[new_code_cell(outputs=[output])])


def list_texts(svg):
    return [text.text or "" for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


@pytest.mark.parametrize(
    ("job", "kinds"),
    [
        ("detect", ["mcdiv", "embedding", "distributions"]),
        ("optimize", ["scores", "mcdiv", "embedding"]),
        ("explain", ["members", "drivers"]),
        ("coexpression", ["heatmaps", "pair"]),
        ("partition", ["embedding", "distributions"]),
        ("network", ["dendrogram", "geneMap", "moduleChecks", "softThreshold"]),
        ("traits", ["traits", "trait-effects", "trait-effects"]),
        ("preservation", ["preservation"]),
        ("enrichment", ["enrichment"]),
    ],
)
def test_an_output_has_figure_data_a_static_svg_and_plain_text(results, job, kinds):
    result = results[job]
    bundle = result._repr_mimebundle_()
    stored = bundle[MIME_TYPE]
    assert [figure["kind"] for figure in stored["figures"]] == kinds
    assert (stored["summary"], stored["notes"]) == (result.summary, result.notes)
    assert result.summary in bundle["text/plain"]
    assert result.summary in " ".join(list_texts(bundle["image/svg+xml"]))
    assert len(nbformat.writes(create_notebook(result)).encode()) < 1e6


def test_the_stored_numbers_equal_the_table(results):
    table = results["detect"].table
    stored = results["detect"]._repr_mimebundle_()[MIME_TYPE]["figures"][0]["metacells"]
    assert stored["label"] == list(table.index)
    assert [float(word) for word in stored["mcdiv"].split()] == pytest.approx(
        list(table["mcdiv"]), rel=1e-5
    )


def test_a_reloaded_result_draws_the_same_figures(demo, tmp_path):
    result = ml.optimize(demo, ["gamma_30", "gamma_50"], rule="mcrigor")
    demo.write_h5ad(tmp_path / "saved.h5ad")
    loaded = ml.load(anndata.read_h5ad(tmp_path / "saved.h5ad"), job="optimize")
    assert loaded._repr_mimebundle_()[MIME_TYPE] == result._repr_mimebundle_()[MIME_TYPE]


def test_an_html_export_shows_the_heatmaps(results):
    html, _ = HTMLExporter().from_notebook_node(create_notebook(results["coexpression"]))
    (static_svg,) = re.findall(r'<img [^>]*src="data:image/svg\+xml;base64,([^"]+)"', html)
    heatmaps = list(ElementTree.fromstring(base64.b64decode(static_svg)).iter(f"{SVG}image"))
    # Two conditions, each with five correlation matrices and one difference.
    assert len(heatmaps) == 12
    for heatmap in heatmaps:
        assert heatmap.get("{http://www.w3.org/1999/xlink}href").startswith("data:image/png;")


def test_labels_stay_text_in_the_static_svg(demo):
    demo.var_names = [f"{name}{MARKUP_LABEL}" for name in demo.var_names]
    partitions = {MARKUP_LABEL: ["gamma_20", "gamma_50"]}
    for result in (
        ml.optimize(demo, partitions, rule="mcrigor"),
        ml.coexpression(demo, "metacell", genes=list(demo.var_names[:4])),
    ):
        svg = result._repr_mimebundle_()["image/svg+xml"]
        assert not list(ElementTree.fromstring(svg).iter(f"{SVG}script"))
        assert any("<s" in text for text in list_texts(svg))


def test_figures_save_together_or_alone(results, tmp_path):
    file = tmp_path / "figure.svg"
    results["detect"].save_figure(file)
    assert {"mcDiv against size", "Size and depth"} <= set(list_texts(file.read_bytes()))
    results["detect"].save_figure(file, "mcdiv")
    texts = list_texts(file.read_bytes())
    assert "mcDiv against size" in texts
    assert "Size and depth" not in texts


def test_every_format_has_the_requested_size(results, tmp_path):
    files = {name: tmp_path / f"figure.{name}" for name in ("svg", "png", "pdf")}
    for file in files.values():
        results["detect"].save_figure(file, "embedding", width_mm=89, height_mm=127, dpi=200)
    root = ElementTree.fromstring(files["svg"].read_bytes())
    assert (root.get("width"), root.get("height")) == ("89mm", "127mm")

    png = files["png"].read_bytes()
    assert struct.unpack_from(">II", png, 16) == pytest.approx((701, 1000), abs=1)
    assert struct.unpack_from(">4sIIBI", png, 37) == (
        b"pHYs",
        7874,
        7874,
        1,
        zlib.crc32(png[37:50]),
    )

    pdf = files["pdf"].read_bytes()
    size = re.search(rb"/MediaBox \[0 0 (\S+) (\S+)\]", pdf).groups()
    assert [float(points) * 25.4 / 72 for points in size] == pytest.approx([89, 127], abs=0.01)
    assert b"/FontFile2" in pdf


def test_png_and_pdf_draw_greek_and_reject_glyphs_that_the_font_lacks(results, tmp_path):
    def create_figures(label):
        output = results["preservation"].output | {"test": label}
        return Figures("preservation", output)

    for name in ("figure.png", "figure.pdf"):
        with pytest.raises(ml.MetacellError, match=r'no glyph for "細胞".*as SVG'):
            create_figures("細胞").save_figure(tmp_path / name)
        assert not (tmp_path / name).exists()
        create_figures("IFN-β").save_figure(tmp_path / name, dpi=50)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("figure.jpg", {}, "must end in .svg, .png or .pdf"),
        ("figure.svg", {"figure": "scores"}, "Choose one of 'mcdiv', 'embedding'"),
        ("absent/figure.svg", {"figure": "mcdiv"}, "Cannot write"),
        ("figure.svg", {"width_mm": 3.5}, "width must be from 60 to 1200 mm, not 3.5"),
        ("figure.svg", {"width_mm": "89"}, "width_mm='89' is not a finite number"),
        ("figure.svg", {"height_mm": 30}, r"illegible at a height of 30 mm. Use at least \d+ mm"),
        ("figure.png", {"width_mm": 1000, "dpi": 2400}, "the limit is 64 million"),
    ],
)
def test_an_invalid_export_names_the_cause_and_writes_nothing(
    results, tmp_path, name, options, message
):
    with pytest.raises(ml.MetacellError, match=message):
        results["detect"].save_figure(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_selection_without_figures_is_an_error(results, tmp_path):
    with pytest.raises(ml.MetacellError, match=r'no figure for the selection {"gene":"absent"}'):
        results["detect"].select(gene="absent").save_figure(tmp_path / "figure.svg")


def test_the_figure_bundle_contains_no_webassembly_kernels():
    assert "WebAssembly.Module" in (BUNDLES / "engine-host.js").read_text(encoding="utf-8")
    assert "WebAssembly.Module" not in (BUNDLES / "figure-host.js").read_text(encoding="utf-8")
