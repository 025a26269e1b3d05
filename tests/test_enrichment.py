import numpy as np
import pandas as pd
import pytest
from scipy import stats
from shared_data import get_shared_path, read_dataset

import metacell_lab as ml


@pytest.fixture(scope="module")
def network_metacells(_demo):
    metacells = ml.aggregate(_demo.copy())
    ml.network(metacells, power=12, genes=metacells.var_names[:1500])
    return metacells


@pytest.fixture
def metacells(network_metacells):
    return network_metacells.copy()


def create_random_sets(metacells):
    """Return sets of random sizes, each biased toward one true module by a random factor."""
    random = np.random.default_rng(0)
    modules = metacells.var["true_module"]
    sets = {}
    for i in range(60):
        weights = np.where(
            modules == random.choice(modules.cat.categories), 10 ** random.uniform(-1, 3), 1
        )
        size = int(10 ** random.uniform(0.7, 3.1))
        sets[f"set {i}"] = random.choice(
            modules.index, size, False, weights / weights.sum()
        ).tolist()
    return sets


def create_random_edges(metacells):
    random = np.random.default_rng(0)
    in_modules = metacells.var["true_module"].dropna().index
    endpoints = [random.choice(genes, (2000, 2)) for genes in (in_modules, metacells.var_names)]
    return pd.DataFrame(np.concatenate(endpoints), columns=["gene_a", "gene_b"])


def test_gene_sets_match_scipy(metacells):
    sets = create_random_sets(metacells)
    table = ml.enrichment(metacells, sets).table
    modules = metacells.var["module"].dropna()
    within = {name: modules.index.intersection(genes) for name, genes in sets.items()}
    tested = {name: genes for name, genes in within.items() if 10 <= len(genes) <= 500}
    assert set(table["module"]) == set(modules) - {"grey"}
    for module, actual in table.groupby("module"):
        inside = modules == module
        expected = pd.DataFrame(
            [(len(genes), inside[genes].sum()) for genes in tested.values()],
            list(tested),
            ["set_size", "overlap"],
        )
        null = stats.hypergeom(len(modules), expected["set_size"], inside.sum())
        expected["expected"] = null.mean()
        expected["p_value"] = null.sf(expected["overlap"] - 1)
        expected["q_value"] = stats.false_discovery_control(expected["p_value"])
        assert set(actual["gene_set"]) == set(expected.index[expected["overlap"] > 0])
        np.testing.assert_allclose(actual[expected.columns], expected.loc[actual["gene_set"]], 1e-8)
        assert actual["p_value"].is_monotonic_increasing
        best = actual.iloc[0]
        assert set(best.genes.split(", ")) == set(inside.index[inside]) & set(sets[best.gene_set])


@pytest.mark.parametrize("correlation", ["pearson", "spearman"])
def test_interactions_match_numpy(metacells, correlation):
    genes = metacells.var["module"].dropna().index
    counts = metacells.to_df().astype(float)
    values = np.log1p(1e4 * counts[genes].div(counts.sum(axis=1), axis=0))
    if correlation == "spearman":
        ml.network(metacells, power=12, genes=genes, correlation=correlation)
        values = values.rank()
    first, second = np.triu_indices(len(genes), 1)
    r = np.corrcoef(values.T)[first, second]
    top = np.argsort(-r)[:10000]
    edges = create_random_edges(metacells)
    known = {frozenset(edge) for edge in edges.to_numpy()}
    known = {edge for edge in known if len(edge) == 2 and all(gene in genes for gene in edge)}
    hits = [pair for pair in top if frozenset(genes[[first[pair], second[pair]]]) in known]

    result = ml.enrichment(metacells, interactions=edges)
    null = stats.hypergeom(len(r), len(known), 10000)
    actual = result.interactions
    assert (actual.n_edges, actual.observed) == (len(known), len(hits))
    assert actual.expected == pytest.approx(null.mean())
    assert actual.p_value == pytest.approx(null.sf(len(hits) - 1), rel=1e-6, abs=0)
    np.testing.assert_allclose(result.pairs["correlation"], r[hits], atol=1e-4)
    assert result.table is None


def test_files_and_python_objects_give_the_same_result(metacells, tmp_path):
    sets, edges = create_random_sets(metacells), create_random_edges(metacells)
    lines = ["\t".join([name, "", *map(str.lower, genes)]) for name, genes in sets.items()]
    (tmp_path / "sets.gmt").write_text("\n".join(lines))
    edges.to_csv(tmp_path / "edges.csv")
    from_files = ml.enrichment(metacells, tmp_path / "sets.gmt", tmp_path / "edges.csv")
    from_objects = ml.enrichment(metacells, sets, edges)
    pd.testing.assert_frame_equal(from_files.table, from_objects.table)
    pd.testing.assert_frame_equal(from_files.pairs, from_objects.pairs)


def test_modules_of_another_tool(_demo):
    metacells = ml.aggregate(_demo.copy())
    metacells.var["module"] = metacells.var["true_module"]
    ifn = metacells.var_names[metacells.var["module"] == "IFN"]
    result = ml.enrichment(metacells, {"interferon": ifn}, [tuple(ifn[:2])])
    assert result.table[["module", "overlap"]].to_numpy().tolist() == [["IFN", len(ifn)]]
    assert result.interactions.observed == 1


def test_network_without_modules_gives_an_empty_table(metacells):
    metacells.var["module"] = "grey"
    result = ml.enrichment(metacells, create_random_sets(metacells))
    assert result.table.empty
    assert any("no module" in note for note in result.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to test against"),
        ({"gene_sets": {"entrez": ["915", "916"]}}, "names none of the object's genes"),
        ({"gene_sets": {"tiny": ["GENE_1"]}}, "min_size="),
        ({"interactions": [("9606.ENSP1", "9606.ENSP2")]}, "names none of the object's genes"),
    ],
)
def test_errors_name_the_cause(metacells, options, message):
    with pytest.raises(ml.MetacellError, match=message):
        ml.enrichment(metacells, **options)


def test_missing_network_is_an_error(demo):
    with pytest.raises(ml.MetacellError, match=r"ml\.network"):
        ml.enrichment(demo, ml.datasets.demo_gene_sets())


def test_stimulated_blood_has_an_interferon_module():
    cells = read_dataset("pbmc_ifnb_kang_8donors")
    ml.partition(cells, groupby=["donor", "condition"])
    metacells = ml.aggregate(cells)
    modules = ml.network(metacells, n_genes=3000).modules
    result = ml.enrichment(
        metacells,
        get_shared_path("data/hallmark_v7.0.gmt"),
        get_shared_path("data/ppi_string_human.tsv"),
    )
    best = result.table.groupby("module").first().loc[modules["IFIT3"]]
    assert best.gene_set.startswith("HALLMARK_INTERFERON")
    assert best.q_value < 1e-20
    assert result.interactions.observed > 2 * result.interactions.expected
