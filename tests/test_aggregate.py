import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import metacell_lab as ml


def compute_expected_sums(adata, labels, metacells):
    frame = adata.to_df().astype(np.float64).groupby(np.asarray(labels)).sum()
    return frame.loc[metacells.obs_names].to_numpy()


def create_adata(counts, **obs):
    names = [f"c{cell}" for cell in range(len(counts))]
    return ad.AnnData(sp.csr_matrix(np.array(counts)), pd.DataFrame(obs, index=names))


def test_sums_are_exact_and_the_cells_are_unchanged(demo, capsys):
    before = demo.obs.copy()
    metacells = ml.aggregate(demo)
    sums = compute_expected_sums(demo, demo.obs["metacell"], metacells)
    assert sp.issparse(metacells.X) and metacells.X.dtype == np.float32
    np.testing.assert_array_equal(metacells.X.toarray(), sums)
    np.testing.assert_array_equal(metacells.obs["library_size"], sums.sum(axis=1))
    assert metacells.obs["size"].to_dict() == demo.obs["metacell"].value_counts().to_dict()
    pd.testing.assert_frame_equal(metacells.var, demo.var)
    pd.testing.assert_frame_equal(demo.obs, before)
    assert capsys.readouterr().out.startswith(f"{metacells.n_obs} metacells from 2,000 cells.")


def test_sum_above_float32_precision_is_exact():
    adata = create_adata([[2**24, 1], [1, 2]], metacell=["a", "a"])
    assert ml.aggregate(adata).X.toarray().tolist() == [[2**24 + 1, 3]]


def test_fractional_counts_are_not_rounded(demo):
    demo.layers["corrected"] = demo.X * np.float32(0.937)
    metacells = ml.aggregate(demo, layer="corrected")
    demo.X = demo.layers["corrected"]
    sums = compute_expected_sums(demo, demo.obs["metacell"], metacells)
    np.testing.assert_array_equal(metacells.X.toarray(), sums)


def test_raw_counts_keep_all_genes(demo):
    demo.raw = demo
    metacells = ml.aggregate(demo[:, :100].copy())
    assert metacells.var_names.equals(demo.var_names)


def test_majorities_purities_and_means():
    adata = create_adata(
        [[1, 0]] * 8,
        metacell=list("aaaabbbb"),
        kind=["x", "x", "x", "y", "y", "y", None, None],
        age=[37.1] * 4 + [1, 2, 6, np.nan],
        barcode=list("stuvwxyz"),
        row=range(8),
        sample_id=[1, 1, 1, 1, 1, 1, 9, 9],
    )
    assert ml.aggregate(adata).obs.to_dict("list") == {
        "size": [4, 4],
        "library_size": [4, 4],
        "kind": ["x", "y"],
        "kind_purity": [0.75, 0.5],
        "sample_id": ["1", "1"],
        "sample_id_purity": [1, 0.5],
        "age": [37.1, 3],
    }


def test_colliding_names_are_changed_and_the_result_saves(tmp_path, capsys):
    obs = {"size": [1.5] * 4, "kind": ["x"] * 4, "kind_purity": [0.5] * 4, "NK/T": [True] * 4}
    metacells = ml.aggregate(create_adata([[1, 2]] * 4, metacell=list("aabb"), **obs))
    assert metacells.obs.loc["a", ["size", "cell_size"]].tolist() == [2, 1.5]
    assert metacells.obs.loc["a", ["kind_purity", "cell_kind_purity"]].tolist() == [1, 0.5]
    assert '"NK/T" is "NK_T"' in capsys.readouterr().out
    metacells.write_h5ad(tmp_path / "metacells.h5ad")
    saved = ad.read_h5ad(tmp_path / "metacells.h5ad")
    pd.testing.assert_frame_equal(saved.obs.astype(object), metacells.obs.astype(object))
    assert saved.uns["metacell_lab"]["origin"]["summary"] == "2 metacells from 4 cells."


def test_every_cell_is_accounted_for(capsys):
    counts = [[1, 0], [0, 0], [0, 0], [2, 2], [5, 5]]
    metacells = ml.aggregate(create_adata(counts, metacell=["a", "a", "b", "c", None]))
    assert metacells.obs["size"].to_dict() == {"a": 1, "c": 1}
    assert metacells.X.toarray().tolist() == [[1, 0], [2, 2]]
    cells = metacells.uns["metacell_lab"]["origin"]["cells"]
    assert cells == {"summed": 2, "dubious": 0, "unassigned": 1, "empty": 2}
    assert "1 cell in no metacell; 2 cells with no counts" in capsys.readouterr().out


def test_groupby_separates_equal_labels_and_is_inherited():
    adata = create_adata([[1, 0], [0, 2], [4, 0], [0, 8]], metacell=[0] * 4, patient=[7, 7, 8, 8])
    metacells = ml.aggregate(adata, groupby="patient")
    assert metacells.X.toarray().tolist() == [[1, 2], [4, 8]]
    assert metacells.obs["patient"].tolist() == ["7", "8"]


def test_drop_requires_verdicts_and_excludes_dubious_metacells(demo):
    with pytest.raises(ml.MetacellError, match=r"Run ml\.detect first"):
        ml.aggregate(demo, dubious="drop")
    verdicts = ml.detect(demo).table["verdict"]
    kept, dropped = ml.aggregate(demo), ml.aggregate(demo, dubious="drop")
    assert kept.obs["verdict"].to_dict() == verdicts.to_dict()
    assert set(dropped.obs_names) == set(verdicts.index[verdicts != "dubious"])
    assert (dropped.X != kept[dropped.obs_names].X).nnz == 0
    assert (dropped.obs["cell_type_purity"] == 1).all()
    assert sum(dropped.uns["metacell_lab"]["origin"]["cells"].values()) == demo.n_obs


def test_dropping_every_metacell_is_rejected():
    adata = create_adata([[1, 2]] * 2, metacell=["a", "a"], metacell_verdict=["dubious"] * 2)
    with pytest.raises(ml.MetacellError, match="Every metacell is dubious"):
        ml.aggregate(adata, dubious="drop")


def test_labels_of_another_modality_are_joined_by_barcode(demo):
    atac = ml.simulate(modality="atac", genes=3000, depth=300)[::-1].copy()
    labels = demo.obs["metacell"].iloc[100:]
    metacells = ml.aggregate(atac, labels)
    shared = atac[labels.index]
    np.testing.assert_array_equal(
        metacells.X.toarray(), compute_expected_sums(shared, labels, metacells)
    )
    assert metacells.uns["metacell_lab"]["origin"]["cells"]["unassigned"] == 100


def test_neighbourhoods_are_sums_within_groups_that_overlap_within_the_limit(demo, tmp_path):
    metacells = ml.neighbourhoods(demo, "cell_type", k=20, max_shared=8)
    members = metacells.obsm["members"]
    indptr = np.arange(0, members.size + 1, 20)
    holds = sp.csr_matrix((np.ones(members.size), members.ravel(), indptr), (len(members), 2000))
    assert (holds @ demo.X != metacells.X).nnz == 0
    assert sp.triu(holds @ holds.T, 1).max() == 8
    assert (metacells.obs["cell_type_purity"] == 1).all()
    assert metacells.obs["condition_purity"].mean() > 0.75
    metacells.write_h5ad(tmp_path / "neighbourhoods.h5ad")
    assert (ad.read_h5ad(tmp_path / "neighbourhoods.h5ad").obsm["members"] == members).all()


def test_neighbourhoods_report_small_groups_and_respect_max_metacells(demo, capsys):
    metacells = ml.neighbourhoods(demo, "cell_type", min_cells=500, max_metacells=5)
    assert metacells.obs["cell_type"].value_counts().to_dict() == {"T cell": 5, "Monocyte": 5}
    assert "fewer than 500 cells: 2 groups" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [({"groupby": "state"}, "No group has 100 cells"), ({"k": 10}, "max_shared < k")],
)
def test_invalid_neighbourhood_options_are_rejected(demo, options, message):
    with pytest.raises(ml.MetacellError, match=message):
        ml.neighbourhoods(demo, **options)


def test_a_network_is_found_on_neighbourhoods(demo):
    modules = ml.network(ml.neighbourhoods(demo)).modules
    response = modules[modules.index.str.startswith("IFN")]
    assert response.mode()[0] != "grey" and (response == response.mode()[0]).mean() > 0.9
