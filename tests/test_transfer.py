"""Annotations that return to the cells, and the export for Seurat."""

import gzip

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from objects import assert_unchanged, create_small_adata, save_and_reload
from scipy.io import mmread

import metacell_lab as ml
from metacell_lab.magic import _run_line


@pytest.fixture
def cells():
    return create_small_adata()


@pytest.fixture
def metacells(cells):
    aggregated = ml.aggregate(cells, "mc")
    aggregated.obs["cluster"] = pd.Categorical(list("abc") * 4)
    aggregated.obs["is_even"] = np.arange(12) % 2 == 0
    aggregated.uns["cluster_colors"] = ["red", "green", "blue"]
    return aggregated


def test_transfer_matches_barcodes_after_subsetting_saving_and_relabeling(
    cells, metacells, tmp_path
):
    subset = save_and_reload(metacells[:0:-1].copy(), tmp_path, "h5ad")
    cells = cells[::-2].copy()
    labels = cells.obs["mc"].astype(str)
    cells.obs["mc"] = "m1"
    ml.transfer(subset, cells, ["cluster", "is_even", "library_size"])
    saved = save_and_reload(cells, tmp_path, "zarr")
    for column in ("cluster", "is_even", "library_size"):
        expected = subset.obs[column].reindex(labels)
        assert saved.obs[column].isna().tolist() == (labels == "m0").tolist()
        assert saved.obs[column].dropna().tolist() == expected.dropna().tolist()
    assert list(saved.uns["cluster_colors"]) == ["red", "green", "blue"]


def test_transfer_replaces_only_its_own_unedited_columns(cells, metacells):
    before = cells.copy()
    with pytest.raises(ml.MetacellError, match=r"overwrite obs\['donor'\]"):
        ml.transfer(metacells, cells, ["cluster", "donor"])
    with pytest.raises(ml.MetacellError, match="Pass the metacells first"):
        ml.transfer(metacells, metacells.copy(), "cluster", prefix="new_")
    assert_unchanged(cells, before)
    _run_line("transfer metacells cells cluster donor --prefix new_", locals())
    assert cells.obs["new_donor"].tolist() == cells.obs["donor"].tolist()
    metacells.obs["cluster"] = "z"
    ml.transfer(metacells, cells, "cluster", prefix="new_")
    assert (cells.obs["new_cluster"] == "z").all()


def test_transfer_from_meta2cells_reaches_metacells_and_cells(cells, metacells):
    second = ml.aggregate(metacells, "cluster")
    second.obs["score"] = [1.5, 2.5, 3.5]
    ml.transfer(second, metacells, "score")
    ml.transfer(second, cells, "score")
    assert metacells.obs["score"].tolist() == [1.5, 2.5, 3.5] * 4
    assert cells.obs["score"].tolist() == np.repeat(metacells.obs["score"], 10).tolist()


def test_transfer_without_a_member_record_joins_labels_of_the_same_partition(cells, metacells):
    concatenated = ad.concat([metacells[6:], metacells[:6]])
    ml.transfer(concatenated, cells, "cluster", key="mc")
    assert cells.obs["cluster"].tolist() == np.repeat(list("abc") * 4, 10).tolist()
    with pytest.raises(ml.MetacellError, match="sizes differ"):
        ml.transfer(concatenated, cells, "cluster", key=[f"m{i // 20}" for i in range(120)])


def test_10x_export_has_aligned_files_and_replaces_nothing(metacells, tmp_path):
    metacells.var["feature_types"] = ["Antibody Capture"] * 5 + ["Gene Expression"] * 55
    metacells.obsm["X_umap"] = np.arange(24.0).reshape(12, 2)
    directory = _run_line(f"export-10x metacells '{tmp_path}/out'", locals())
    features = pd.read_csv(directory / "features.tsv.gz", sep="\t", names=["id", "name", "type"])
    barcodes = gzip.decompress((directory / "barcodes.tsv.gz").read_bytes()).decode().split()
    expected = metacells[barcodes, features["name"]]
    matrix = mmread(directory / "matrix.mtx.gz", spmatrix=False)
    assert matrix.shape == (60, 12)
    np.testing.assert_array_equal(matrix.T.toarray(), expected.X.toarray())
    assert features["type"].tolist() == expected.var["feature_types"].tolist()
    metadata = pd.read_csv(directory / "metadata.csv", index_col=0)
    assert metadata.index.tolist() == barcodes
    assert metadata["umap_2"].tolist() == list(range(1, 24, 2))
    with pytest.raises(ml.MetacellError, match=r"already has matrix\.mtx\.gz"):
        ml.export_10x(metacells, directory)
