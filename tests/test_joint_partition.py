"""Partitions of several modalities, and of metacells."""

import anndata as ad
import mudata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from partition_metrics import compute_purity

import metacell_lab as ml

CELL_COUNT = 800
FIRST_SPLIT = np.arange(CELL_COUNT) % 2
SECOND_SPLIT = np.arange(CELL_COUNT) // 2 % 2
FEATURE_NAMES = {
    "rna": [f"gene{index}" for index in range(300)],
    "atac": [f"chr1:{1000 * index}-{1000 * index + 500}" for index in range(1500)],
    "adt": [f"CD{index}" for index in range(20)],
}


def simulate_modality(modality, split, fold_change=4, depth=800):
    """Return Poisson counts in which `split` raises a tenth of the features by `fold_change`."""
    feature_count = len(FEATURE_NAMES[modality])
    rng = np.random.default_rng(feature_count)
    rates = np.tile(rng.gamma(2, 1, feature_count), (CELL_COUNT, 1))
    rates[split == 1, : feature_count // 10] *= fold_change
    rates *= depth * rng.lognormal(0, 0.4, (CELL_COUNT, 1)) / rates.sum(axis=1, keepdims=True)
    return ad.AnnData(
        sp.csr_matrix(rng.poisson(rates), dtype="f4"),
        obs=pd.DataFrame(index=[f"cell{index}" for index in range(CELL_COUNT)]),
        var=pd.DataFrame(index=FEATURE_NAMES[modality]),
    )


def simulate_mudata(second_modality, fold_change=4):
    second = simulate_modality(second_modality, SECOND_SPLIT, fold_change)
    return mudata.MuData({"rna": simulate_modality("rna", FIRST_SPLIT), second_modality: second})


@pytest.mark.parametrize(
    ("modality", "method", "group_count"),
    [
        ("atac", "balanced", 1),
        ("atac", "balanced", 5),
        ("atac", "seacells", 1),
        ("adt", "balanced", 1),
    ],
)
def test_joint_metacells_resolve_the_split_of_each_modality(modality, method, group_count):
    mdata = simulate_mudata(modality)
    mdata.obs["donor"] = (np.arange(CELL_COUNT) % group_count).astype(str)
    states = 2 * FIRST_SPLIT + SECOND_SPLIT
    for single in ("rna", modality):
        ml.partition(mdata, method, modality=single, key_added="single")
        assert compute_purity(mdata[single].obs["single"], states) < 0.8
    result = ml.partition(mdata, method, groupby="donor", modality=["rna", modality])
    assert compute_purity(mdata.obs["metacell"], states) > 0.96
    assert result.modalities["weight"].sum() == pytest.approx(1)
    assert result.table["library_size"].sum() == mdata["rna"].X.sum()


@pytest.mark.parametrize("layout", ["mudata", "dict", "matrix"])
def test_detect_tests_the_modalities_of_a_joint_partition_by_default(layout):
    data = simulate_mudata("atac")
    if layout != "mudata":
        data = dict(data.mod) if layout == "dict" else ad.concat(data.mod.values(), axis=1)
    ml.partition(data, modality=["rna", "atac"])
    assert ml.detect(data, modality="rna", key_added="rna").modalities == {}
    assert list(ml.detect(data).modalities) == ["rna", "atac"]
    ml.partition(data, key_added="single")
    assert ml.detect(data, "single").options["modality"] == "rna"


def test_a_modality_without_structure_has_weight_zero_and_changes_no_label():
    mdata = simulate_mudata("atac", fold_change=1)
    result = ml.partition(mdata, modality=["atac", "rna"])
    ml.partition(mdata["rna"], key_added="single")
    assert result.modalities["weight"].to_dict() == {"rna": 1, "atac": 0}
    assert mdata.obs["metacell"].tolist() == mdata["rna"].obs["single"].tolist()


def test_cells_are_matched_by_barcode_and_unmatched_cells_are_unassigned():
    atac = simulate_modality("atac", SECOND_SPLIT)[:9:-1].copy()
    mdata = mudata.MuData({"rna": simulate_modality("rna", FIRST_SPLIT), "atac": atac})
    result = ml.partition(mdata, modality=["rna", "atac"])
    labels = mdata.obs["metacell"].reindex(mdata["rna"].obs_names)
    assert np.flatnonzero(labels.isna()).tolist() == list(range(10))
    assert result.unassigned["n_cells"].tolist() == [10]
    assert compute_purity(labels[10:], SECOND_SPLIT[10:]) > 0.96


def test_lsmetacell_rejects_several_modalities():
    with pytest.raises(ml.MetacellError, match="reads one modality"):
        ml.partition(simulate_mudata("adt"), "lsmetacell", modality=["rna", "adt"])


def test_the_size_of_a_partition_of_metacells_counts_cells():
    cells = simulate_modality("rna", FIRST_SPLIT)
    cells.obs["cell_type"] = np.where(SECOND_SPLIT == 0, "B", "T")
    ml.partition(cells, gamma=10)
    metacells = ml.aggregate(cells)
    result = ml.partition(metacells, gamma=8, key_added="meta2cell")
    expected = metacells.obs.groupby("meta2cell", observed=True)["size"]
    assert result.table["size"].to_dict() == expected.sum().to_dict()
    assert result.table["n_metacells"].to_dict() == expected.size().to_dict()
    assert result.groups["n_cells"].sum() == CELL_COUNT
    assert result.gamma_reached == 8
    cell_labels = metacells.obs["meta2cell"].loc[cells.obs["metacell"]]
    purity = np.average(result.table["purity"], weights=result.table["size"])
    assert purity == pytest.approx(compute_purity(cell_labels, cells.obs["cell_type"]))
