"""Module preservation in second and held-out data, and analyses of grouped networks."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import metacell_lab as ml

PLANTED = [f"g{gene}" for gene in range(25)]


def simulate_counts(row_count=240, *, strength=0.6, donor_count=6, seed=0):
    """Poisson counts of 400 genes, of which the first 25 share a factor of SD `strength`."""
    random = np.random.default_rng(seed)
    rates = np.full((row_count, 400), 4.0)
    rates[:, :25] *= random.lognormal(0, strength, (row_count, 1))
    obs = pd.DataFrame({"donor": np.arange(row_count) % donor_count}).rename(index="c{}".format)
    counts = sp.csr_matrix(random.poisson(rates).astype("float32"))
    return ad.AnnData(counts, obs, pd.DataFrame(index=[f"g{gene}" for gene in range(400)]))


def test_second_data_set_separates_preserved_from_lost_modules():
    data = simulate_counts()
    module = ml.network(data).modules["g0"]
    preserved, lost = (
        ml.preservation(data, simulate_counts(strength=strength, seed=1)[:, :0:-1].copy()).table
        for strength in (0.6, 0)
    )
    assert lost.z_summary[module] < 2 and preserved.z_summary[module] > 10
    assert "refit_overlap" not in preserved


@pytest.mark.parametrize(
    ("options", "donor_count", "label"),
    [({}, 6, "3 held-out donors"), ({"power": 6, "min_kme": 0.5}, 1, "120 held-out rows")],
)
def test_planted_module_is_preserved_in_held_out_data(options, donor_count, label):
    data = simulate_counts(donor_count=donor_count)
    module = ml.network(data, **options).modules["g0"]
    result = ml.preservation(data, permutations=30)
    assert result.output["test"] == label
    assert result.table.z_summary[module] > 10 and result.table.refit_overlap[module] > 0.8


def test_modules_of_noise_are_preserved_only_in_the_data_that_defined_them():
    data = simulate_counts(24, strength=0)
    ml.network(data, power=6)
    assert ml.preservation(data, data.copy(), permutations=20).table.z_summary.min() > 5
    assert (ml.preservation(data, permutations=20).table.z_summary.fillna(0) < 2).all()


def test_network_without_modules_gives_empty_tables():
    data = simulate_counts(strength=0)
    data.obs["arm"] = data.obs.donor % 2
    ml.network(data)
    results = ml.preservation(data), ml.traits(data, "arm"), ml.enrichment(data, {"a": PLANTED})
    assert all(result.table.empty and "no module" in repr(result) for result in results)


def test_modality_is_that_of_the_network():
    data, other = simulate_counts(), simulate_counts(seed=1)
    tables = {}
    for network_modality, modality in [("rna", "rna"), ("rna", "atac"), ("atac", "rna")]:
        modules = data.var.get("module")
        ml.network(data, power=6, modality=network_modality, overwrite=True)
        if modules is not None:
            data.var["module"] = modules
        result = ml.preservation(data, other, permutations=10, modality=modality)
        tables[network_modality, modality] = result.table
    assert tables["atac", "rna"].equals(tables["rna", "atac"])
    assert not tables["atac", "rna"].equals(tables["rna", "rna"])


def test_each_network_of_groupby_is_analyzed_on_its_own_rows():
    parts = {"A": simulate_counts(), "B": simulate_counts(strength=0, seed=1)}
    data = ad.concat(parts, label="cell_type", index_unique="-")
    data.obs["level"] = np.asarray(data[:, "g0"].X.todense()).ravel()
    module = f"A:{ml.network(data, groupby='cell_type')['A'].modules['g0']}"
    assert list(ml.preservation(data, permutations=20).table.evidence.items()) == [
        (module, "strong")
    ]
    swapped = data.copy()
    swapped.obs["cell_type"] = data.obs.cell_type.to_numpy()[::-1]
    assert ml.preservation(data, swapped, permutations=20).table.z_summary[module] < 2
    row = ml.traits(data, "level").table.set_index("module").loc[module]
    assert row.correlation > 0.7 and row.q_value < 0.001
    result = ml.enrichment(data, {"planted": PLANTED}, [("g0", "g1")], n_pairs=300)
    assert result.table[["module", "overlap"]].to_numpy().tolist() == [[module, 25]]
    assert list(result.pairs.group) == ["A"]
    assert ml.load(data, "enrichment").table.equals(result.table)
