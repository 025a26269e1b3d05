"""Results that version 0.2.0 stored, in format version 1, open whole."""

from functools import cache
from pathlib import Path

import anndata as ad
import numpy as np
import pytest
from objects import save_and_reload

import metacell_lab as ml
from metacell_lab.store.catalog import Catalog

FIXTURES = Path(__file__).parent / "fixtures"
RESULTS = {
    "v1/cells.h5ad": ["partition", "detect", "optimize", "refine", "compactness", "module_scores"],
    "v1/metacells.h5ad": ["network", "traits", "preservation"],
    "format-v1.h5ad": ["partition", "detect", "optimize", "network"],
}


@cache
def read_fixture(name):
    return ad.read_h5ad(FIXTURES / name)


@pytest.mark.parametrize(
    ("name", "job"), [(name, job) for name in RESULTS for job in RESULTS[name]]
)
def test_result_has_the_tables_that_were_stored(name, job, tmp_path):
    adata = read_fixture(name)
    for record in adata.uns["metacell_lab"]["results"][job].values():
        result = ml.load(adata, job, record["name"])
        assert result.summary == record["summary"]
        table_names = record.keys() & {"table", "scores", "groups", "soft_threshold"}
        assert table_names
        for table_name in table_names:
            expected = record[table_name].select_dtypes("number")
            np.testing.assert_array_equal(getattr(result, table_name)[expected.columns], expected)
    assert adata.uns["metacell_lab"]["format_version"] == 1
    if job not in ("compactness", "module_scores"):
        result.save_figure(tmp_path / "figure.svg")
        assert "<path" in (tmp_path / "figure.svg").read_text("utf-8")


def test_parents_are_inferred():
    cells, metacells = read_fixture("v1/cells.h5ad"), read_fixture("v1/metacells.h5ad")
    assert [entry.job for entry in ml.load(cells, "detect", "built").lineage] == [
        "partition",
        "detect",
    ]
    assert [entry.job for entry in ml.load(cells, "detect", "metacell").lineage] == ["detect"]
    assert [entry.job for entry in ml.load(metacells, "traits").lineage] == ["network", "traits"]


def test_first_write_upgrades_the_format_and_keeps_every_result(tmp_path):
    cells = read_fixture("v1/cells.h5ad").copy()
    ids = [entry.id for entry in Catalog(cells).list_results()]
    verdicts = ml.load(cells, "detect", "metacell").table["verdict"]
    assert ml.aggregate(cells, dubious="drop").n_obs == (verdicts != "dubious").sum()
    ml.partition(cells, "random", key_added="new")
    saved = save_and_reload(cells, tmp_path, "h5ad")
    assert saved.uns["metacell_lab"]["format_version"] == 2
    assert [entry.id for entry in Catalog(saved).list_results()][:-1] == ids


@pytest.mark.parametrize("is_replaced_by_job", [True, False])
def test_result_is_stale_once_its_labels_are_replaced(is_replaced_by_job):
    cells = read_fixture("v1/cells.h5ad").copy()
    if is_replaced_by_job:
        ml.partition(cells, "random", key_added="built")
        assert "built_verdict" not in cells.obs
    else:
        cells.obs["built"] = cells.obs["gamma_20"]
    with pytest.raises(ml.MetacellError, match=r"obs\['built'\].* changed"):
        ml.load(cells, "detect", "built")
