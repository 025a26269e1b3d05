"""What an aggregated object inherits from its cells."""

import gc

import mudata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from objects import create_small_adata, save_and_reload

import metacell_lab as ml
from metacell_lab.io.design import resolve_design
from metacell_lab.io.fractions import read_fractions
from metacell_lab.io.source_cells import find_source_cells

CELLS = np.arange(120)


@pytest.fixture
def cells():
    adata = create_small_adata()
    kinds = np.array(["L2/3", "B", "NK"])[CELLS % 7 % 3]
    adata.obs["donor"] = 100 + CELLS // 15
    adata.obs["cell_type"] = pd.Categorical(kinds, ["NK", "unused", "L2/3", "B"], ordered=True)
    adata.obs["age"] = CELLS * 0.5
    adata.uns["cell_type_colors"] = ["red", "green", "blue", "black"]
    adata.obsm["X_umap"] = np.column_stack([CELLS, CELLS**2]).astype(float)
    return adata


def test_embeddings_colors_fractions_and_design_survive_saving(cells, tmp_path):
    cells.obsm["X_umap"][0] = np.nan
    cells.obsp["connectivities"] = sp.diags([1.0, 1.0], [-1, 1], (120, 120), "csr")
    metacells = save_and_reload(ml.aggregate(cells, "mc"), tmp_path, "h5ad")
    labels = cells.obs["mc"].to_numpy()
    means = pd.DataFrame(cells.obsm["X_umap"]).groupby(labels, sort=False).mean()
    np.testing.assert_allclose(metacells.obsm["X_umap"], means, rtol=1e-6)
    fractions = read_fractions(metacells, metacells.obs["cell_type"])
    expected = pd.crosstab(labels, cells.obs["cell_type"].to_numpy(), normalize="index")
    np.testing.assert_allclose(fractions, expected.loc[fractions.index, fractions.columns])
    cell_types = metacells.obs["cell_type"].cat
    assert cell_types.ordered
    colors = dict(zip(cell_types.categories, metacells.uns["cell_type_colors"], strict=True))
    assert colors.items() <= {"NK": "red", "L2/3": "blue", "B": "black"}.items()
    assert metacells.obsp["connectivities"][3].nonzero()[1].tolist() == [2, 4]
    assert resolve_design(metacells, {}, []) == resolve_design(cells, {}, [])


def test_integer_codes_are_categories_and_mixed_donors_are_reported(cells, capsys):
    cells.obs["seurat_clusters"], cells.obs["n_genes"] = CELLS % 3, CELLS % 3
    obs = ml.aggregate(cells, "mc").obs
    assert set(obs["donor"]) == {str(donor) for donor in range(100, 108)}
    assert obs["seurat_clusters"].dtype == "category" and obs["n_genes"].dtype == float
    assert "Donors are mixed in 4 of 12 metacells" in capsys.readouterr().out


def test_design_options_are_inherited(cells):
    metacells = ml.aggregate(cells, "mc", donor=False, condition=CELLS // 60)
    design = resolve_design(metacells, {}, [])
    assert (design.donor, design.condition) == (None, "condition")


def test_dropping_reports_the_loss_by_level_and_keeps_effect_sizes(cells, capsys):
    table = ml.detect(cells, "mc").table
    metacells = ml.aggregate(cells, "mc", dubious="drop")
    effect_sizes = table["effect_size"][metacells.obs_names]
    np.testing.assert_array_equal(metacells.obs["effect_size"], effect_sizes)
    loss = ml.load(metacells, "aggregate").get_table("loss").set_index(["column", "level"])
    is_dropped = cells.obs["mc_verdict"] == "dubious"
    assert is_dropped.any()
    for column in ("donor", "cell_type"):
        expected = is_dropped.groupby(cells.obs[column].astype(str)).mean()
        assert loss.loc[column, "fraction_dropped"].to_dict() == pytest.approx(expected.to_dict())
    assert "Cells dropped by donor: " in capsys.readouterr().out


def test_meta2cells_equal_a_direct_aggregation_of_the_cells(cells):
    metacells = ml.aggregate(cells, np.minimum(CELLS // 7, 11))
    metacells.obs["metacell"] = np.arange(12) % 3
    second = ml.aggregate(metacells)
    direct = ml.aggregate(cells, np.minimum(CELLS // 7, 11) % 3)
    assert (second.X != direct.X).nnz == 0
    pd.testing.assert_frame_equal(second.obs, direct.obs, check_categorical=False)
    assert set(second.obsm) == set(direct.obsm)
    for key, expected in direct.obsm.items():
        np.testing.assert_allclose(second.obsm[key], expected, rtol=1e-5)
    source = find_source_cells(second)
    assert source.adata is cells
    assert np.bincount(source.metacells["codes"]).tolist() == second.obs["size"].tolist()


def test_source_cells_are_found_until_they_change_or_are_deleted():
    cells = create_small_adata()
    metacells = ml.aggregate(cells[20:], "mc")[[3, 1]].copy()
    codes = find_source_cells(metacells).metacells["codes"]
    assert codes[::10].tolist() == [-1, 1, -1, 0, *[-1] * 6]
    cells.X.data[-1] += 1
    assert find_source_cells(metacells) is None
    cells.X.data[-1] -= 1
    assert find_source_cells(metacells) is not None
    del cells
    gc.collect()
    assert find_source_cells(metacells) is None


def test_source_cells_are_never_a_copy_with_equal_counts(cells):
    copy = cells.copy()
    first, second = ml.aggregate(cells, "mc"), ml.aggregate(copy, "mc")
    assert find_source_cells(first).adata is cells
    assert find_source_cells(second).adata is copy


def test_mudata_gives_a_mudata_with_aligned_rows(cells, tmp_path):
    atac = create_small_adata(genes=30, seed=3)[::-1].copy()
    atac.obs, atac.var_names = atac.obs[[]], [f"chr1:{peak}00-{peak}99" for peak in range(1, 31)]
    mdata = mudata.MuData({"atac": atac[:-3].copy(), "rna": cells})
    verdicts = ml.detect(mdata, "mc").table["verdict"]
    result = ml.aggregate(mdata, "mc", dubious="drop")
    assert set(result.obs_names) == set(verdicts.index[verdicts != "dubious"])
    labels = cells.obs["mc"].iloc[3:]
    for name, adata in (("rna", cells), ("atac", atac)):
        expected = adata.to_df().groupby(labels).sum().loc[result.obs_names]
        np.testing.assert_array_equal(result[name].X.toarray(), expected)
        assert result[name].obs["library_size"].tolist() == expected.sum(axis=1).tolist()
        assert find_source_cells(result[name]).counts.var.index.equals(adata.var_names)
    assert "X_umap" in result["rna"].obsm and "donor" in result.obs
    result.write(tmp_path / "metacells.h5mu")
    assert ml.aggregate(mdata, "mc", modality="atac").shape == (12, 30)
