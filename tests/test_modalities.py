"""Mixed feature types, MuData objects and separate AnnData objects per modality."""

import anndata as ad
import mudata
import numpy as np
import pandas as pd
import pytest
from objects import create_small_adata, read_dense_rows

import metacell_lab as ml
from metacell_lab.io.counts import find_counts
from metacell_lab.io.modalities import find_aligned_counts
from metacell_lab.io.objects import resolve_anndata

BOTH = ["rna", "atac"]


@pytest.fixture
def rna():
    return create_small_adata()


@pytest.fixture
def atac():
    peaks = create_small_adata(genes=40, seed=1)
    peaks.obs = peaks.obs[[]]
    peaks.var_names = [f"chr1:{1000 * peak}-{1000 * peak + 500}" for peak in range(40)]
    return peaks


def combine_features(rna, atac, column):
    combined = ad.concat([rna, atac], axis=1, merge="first")
    if column:
        combined.var[column] = ["Gene Expression"] * rna.n_vars + ["Peaks"] * atac.n_vars
    return combined


def read_aligned(data):
    notes = []
    adata = resolve_anndata(data, BOTH, notes)
    matrices = find_aligned_counts(adata, None, BOTH, notes)
    rows = np.arange(adata.n_obs)
    frames = {
        name: pd.DataFrame(read_dense_rows(counts, rows), counts.cells, counts.var.index)
        for name, counts in matrices.items()
    }
    return frames, notes


@pytest.mark.parametrize("column", ["feature_types", "feature_type", None])
def test_mixed_matrix_gives_the_features_of_each_modality(rna, atac, column):
    combined = combine_features(rna, atac, column)
    frames, _ = read_aligned(combined)
    np.testing.assert_array_equal(frames["rna"], rna.to_df())
    np.testing.assert_array_equal(frames["atac"], atac.to_df())
    result = ml.detect(combined, "mc")
    assert result.table.equals(ml.detect(rna, "mc").table)
    assert "60 of 100 features" in result.notes[0]


def test_hashtags_are_not_antibodies(rna):
    rna.var_names = ["HTO30_5P", "Hashtag_1", "CD3", "CD4", *rna.var_names[4:]]
    rna.var["feature_types"] = ["Antibody Capture"] * 4 + ["Gene Expression"] * 56
    assert find_counts(rna, None, "adt").var.index.tolist() == ["CD3", "CD4"]


def test_labels_of_a_mudata_are_checked_against_its_first_modality(rna, atac):
    mdata = mudata.MuData({"rna": rna, "atac": atac})
    mdata.obs["run"], mdata.obs["labels"] = np.arange(120) % 2, rna.obs["mc"]
    assert ml.aggregate(mdata, "labels").n_obs == 12


def test_gene_biotypes_are_not_modalities(rna):
    rna.var["feature_type"] = ["protein_coding", "lncRNA"] * 30
    assert len(find_counts(rna, None).var) == 60


@pytest.mark.parametrize("container", [mudata.MuData, dict, lambda parts: tuple(parts.values())])
def test_overlapping_barcodes_are_aligned_in_any_order(rna, atac, container):
    frames, notes = read_aligned(container({"rna": rna[10:].copy(), "atac": atac[99::-1].copy()}))
    shared = rna.obs_names[10:100]
    for name, adata in (("rna", rna), ("atac", atac)):
        np.testing.assert_array_equal(frames[name].loc[shared], adata.to_df().loc[shared])
        assert not frames[name].drop(shared).to_numpy().any()
    assert "20 of 110 cells are absent" in notes[0]


def test_unmatched_barcodes_and_missing_modalities_are_rejected(rna, atac):
    with pytest.raises(ml.MetacellError, match="modality='rna' matches no feature"):
        read_aligned(atac)
    atac.obs_names = "s1#" + atac.obs_names
    with pytest.raises(ml.MetacellError, match="'atac' has 's1#AAC0-1'"):
        read_aligned({"rna": rna, "atac": atac})


def test_peaks_are_analyzed_as_atac_by_default(atac):
    result = ml.partition(atac, gamma=10)
    assert result.options["modality"] == "atac"
    assert result.table.equals(ml.partition(atac, gamma=10, modality="atac").table)


def test_global_mudata_columns_are_read_and_not_copied(rna, atac):
    mdata = mudata.MuData({"atac": atac[::-1].copy(), "rna": rna})
    mdata.obs["patient"] = rna.obs.pop("donor")
    result = ml.partition(mdata, groupby="patient", gamma=10)
    assert result.groups["n_cells"].tolist() == [60, 60]
    assert result.design["donor"] == "patient"
    assert list(rna.obs) == ["mc", "metacell"]
