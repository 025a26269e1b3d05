import pandas as pd
import pytest
from shared_data import get_shared_path, read_dataset

import metacell_lab as ml

REFERENCE = get_shared_path("reference/partitions")


@pytest.mark.parametrize(
    ("name", "cell_type"),
    [("pbmc_facs_zheng", "celltype"), ("pbmc_ifnb_kang_8donors", "cell_type")],
)
def test_depth_cv_is_at_most_that_of_the_original_and_all_cells_are_assigned(name, cell_type):
    adata = read_dataset(name)
    depths = pd.Series(adata.X.sum(axis=1).A1, adata.obs_names)
    original = pd.read_csv(REFERENCE / f"{name}.lsmetacell_bylabel.csv", index_col=0)
    for gamma in (20, 50):
        result = ml.partition(adata, "lsmetacell", gamma, groupby=cell_type)
        table = result.table
        actual, reference = table["library_size"], depths.groupby(original[str(gamma)]).sum()
        assert actual.std() / actual.mean() <= reference.std() / reference.mean()
        assert table["size"].sum() == adata.n_obs
        targets = table["group"].map(result.groups["target_depth"])
        assert (table["library_size"] >= 0.75 * targets).all()
