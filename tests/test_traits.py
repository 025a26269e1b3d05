"""Module-trait tests against SciPy, and on simulated studies with a known truth."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy import stats

import metacell_lab as ml

DONOR_COUNT = 8


def create_eigengene_study(effect=1.0):
    """Six rows for each donor and condition, with a donor effect and a condition effect."""
    random = np.random.default_rng(0)
    donors, is_treated = np.repeat(range(DONOR_COUNT), 12), np.tile([0, 1], 6 * DONOR_COUNT)
    obs = pd.DataFrame(
        {"donor": donors, "condition": np.array(["vehicle", "drug"])[is_treated]},
        index=[f"m{row}" for row in range(len(donors))],
    )
    obs["age"] = random.uniform(20, 70, DONOR_COUNT)[donors]
    data = ad.AnnData(np.ones((len(obs), 1)), obs)
    values = 3 * random.normal(size=DONOR_COUNT)[donors] + random.normal(size=len(obs))
    data.obsm["eigengenes"] = pd.DataFrame({"blue": values + effect * is_treated}, obs.index)
    return data, data.obsm["eigengenes"]["blue"]


def simulate_cells(*, fold_change=1.0, marker_fractions=(0.5, 0.5), depths=(1, 1)):
    """Cells with a module of type markers, and a module that changes by `fold_change` in arm b."""
    random = np.random.default_rng(0)
    donors, arms = np.repeat(range(DONOR_COUNT), 200), np.tile([0, 1], 100 * DONOR_COUNT)
    is_marked = random.random(len(arms)) < np.array(marker_fractions)[arms]
    rates = np.ones((len(arms), 120))
    rates[is_marked, :20] *= 4
    rates[arms == 1, 20:40] *= fold_change
    rates[:, 40:60] *= random.lognormal(0, 0.3, (DONOR_COUNT, 1))[donors]
    obs = pd.DataFrame(
        {
            "donor": [f"d{donor}" for donor in donors],
            "arm": np.array(["a", "b"])[arms],
            "cell_type": np.where(is_marked, "marked", "plain"),
        },
        index=[f"c{cell}" for cell in range(len(arms))],
    )
    modules = np.repeat(["marker", "response", "donor", "grey", "grey", "grey"], 20)
    var = pd.DataFrame({"module": modules}, index=[f"g{gene}" for gene in range(120)])
    counts = random.poisson(rates * np.array(depths)[arms, None])
    return ad.AnnData(sp.csr_matrix(counts.astype("float32")), obs, var)


def aggregate_by(cells, columns):
    """Sum runs of ten cells, in random order within the groups of `columns`."""
    shuffled = cells.obs.sample(frac=1, random_state=0)
    groups = shuffled.groupby(columns, observed=True)
    cells.obs["metacell"] = groups.ngroup() * 1000 + groups.cumcount() // 10
    return ml.aggregate(cells)


def run_traits(data, *arguments, **options):
    return ml.traits(data, *arguments, **options).table.set_index("module")


def test_paired_effect_matches_scipy_and_uses_the_control_as_reference():
    data, eigengene = create_eigengene_study()
    row = run_traits(data, "condition").loc["blue"]
    means = eigengene.groupby([data.obs.donor, data.obs.condition]).mean().unstack()
    expected = stats.ttest_rel(means.drug / eigengene.std(), means.vehicle / eigengene.std())
    assert (row.trait, row.reference) == ("condition: drug", "vehicle")
    assert (row.unit, row.n) == ("within donors", DONOR_COUNT)
    assert row.p_value == pytest.approx(expected.pvalue)
    assert (row.ci_low, row.ci_high) == pytest.approx(expected.confidence_interval())
    assert row.correlation == pytest.approx(eigengene.corr(data.obs.condition == "drug"))
    reversed_row = run_traits(data, "condition", reference="drug").loc["blue"]
    assert reversed_row.effect == pytest.approx(-row.effect)


def test_numeric_trait_is_tested_on_donor_means_without_missing_values():
    data, eigengene = create_eigengene_study()
    data.obs.loc[data.obs.donor == 0, "age"] = np.nan
    row = run_traits(data, "age").loc["blue"]
    means = data.obs[["age"]].assign(y=eigengene).groupby(data.obs.donor).mean().dropna()
    expected = stats.linregress(means.age, means.y)
    assert (row.unit, row.n, row.reference) == ("donor means", DONOR_COUNT - 1, "")
    assert row.p_value == pytest.approx(expected.pvalue)
    assert row.effect == pytest.approx(expected.slope * data.obs.age.std() / eigengene.std())
    pooled = ml.traits(data, "age", donor=False)
    complete = data.obs.age.notna()
    expected = stats.pearsonr(data.obs.age[complete], eigengene[complete])
    assert pooled.p_value.age["blue"] == pytest.approx(expected.pvalue)
    assert "no donor column" in repr(pooled)


def test_ordinal_trait_has_one_effect_per_step():
    data, eigengene = create_eigengene_study()
    ranks = data.obs.donor.to_numpy() % 4 - 1
    data.obs["grade"] = pd.Categorical.from_codes(ranks, ["mild", "fair", "bad"], ordered=True)
    row = run_traits(data, "grade").loc["blue"]
    means = (
        pd.DataFrame({"x": ranks, "y": eigengene}).groupby(data.obs.donor).mean().query("x >= 0")
    )
    assert (row.trait, row.reference, row.n) == ("grade", "mild", 6)
    assert row.effect == pytest.approx(stats.linregress(means.x, means.y).slope / eigengene.std())


def test_each_of_several_levels_is_compared_with_the_reference():
    data, _ = create_eigengene_study()
    data.obs["dose"] = np.resize(["high", "low", "mock"], data.n_obs)
    table = run_traits(data, "dose").set_index("trait")
    assert list(table.reference) == ["mock", "mock", "rest"]
    subset = run_traits(data[data.obs.dose != "low"].copy(), "dose").iloc[0]
    assert table.p_value["dose: high"] == pytest.approx(subset.p_value)


def test_covariate_removes_the_association_that_it_causes():
    data, _ = create_eigengene_study(effect=0)
    data.obs["severity"] = data.obs.age + np.resize([1, -1, -1, 1], DONOR_COUNT)[data.obs.donor]
    data.obsm["eigengenes"]["blue"] += data.obs.age
    assert run_traits(data, "severity").p_value["blue"] < 1e-3
    assert run_traits(data, "severity", covariates="age").p_value["blue"] > 0.05


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"traits": "site"}, "the trait is constant: site"),
        ({"traits": "condition", "covariates": "lane"}, "confounded with the covariates (lane)"),
        ({"traits": "age", "donor": "condition"}, "too few replicates (2 donors)"),
    ],
)
def test_untestable_trait_has_no_p_value_and_a_reason(options, reason):
    data, _ = create_eigengene_study()
    data.obs = data.obs.assign(site="one", lane=data.obs.condition.str.len())
    data.obs["age"] = data.obs.lane * 10
    result = ml.traits(data, **options)
    assert result.table.p_value.isna().all() and reason in repr(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "vehicel"}, "vehicle"),
        ({"covariates": "agee"}, "covariates='agee' is not a column"),
    ],
)
def test_invalid_option_is_named(options, message):
    with pytest.raises(ml.MetacellError, match=message):
        ml.traits(create_eigengene_study()[0], "condition", **options)


@pytest.mark.parametrize("groupby", [["donor", "arm"], ["donor", "arm", "cell_type"], ["arm"]])
def test_proportions_are_separated_from_expression(groupby):
    cells = simulate_cells(fold_change=1.5, marker_fractions=(0.6, 0.4))
    result = ml.traits(aggregate_by(cells, groupby), "arm")
    table = result.table.set_index("module")
    assert list(table.index[table.q_value < 0.05]) == ["response"]
    assert table.effect["response"] > 1 and table.composition_effect["marker"] < -0.2
    marked = result.proportions.set_index("cell_type").loc["marked"]
    fractions = pd.crosstab(cells.obs.arm, cells.obs.cell_type, normalize="index").marked
    assert marked.effect == pytest.approx(fractions.b - fractions.a) and marked.ci_high < 0
    assert "proportions differ" in result.summary


def test_metacells_that_mix_donors_are_tested_on_cells():
    cells = simulate_cells(depths=(1, 0.3))
    cells.obs["half"] = cells.obs.donor < "d4"
    metacells = aggregate_by(cells, ["half"])
    metacells.obs["added"] = metacells.obs.donor.astype(str) < "d4"
    result = ml.traits(metacells, ["arm", "half", "added"])
    assert result.output["used_cells"] and (result.table.n == DONOR_COUNT).all()
    assert not (result.table.q_value < 0.05).any()
    assert list(result.p_value.iloc[:, 1]) == pytest.approx(list(result.p_value["added"]))


def test_metacells_that_mix_donors_are_not_tested_without_cells():
    cells = simulate_cells(fold_change=2)
    metacells = aggregate_by(cells, ["arm"])
    cells.X.data[0] += 1
    result = ml.traits(metacells, "arm")
    assert result.table.p_value.isna().all() and result.correlation.notna().all(axis=None)
    assert "groupby='donor'" in repr(result)


def test_edited_modules_are_scored_again():
    metacells = aggregate_by(simulate_cells(fold_change=2), ["donor", "arm"])
    edited = metacells.var.pop("module")
    ml.network(metacells, power=6, min_module_size=10)
    metacells.var["module"] = edited
    table = run_traits(metacells, "arm")
    assert list(table.index[table.q_value < 0.05]) == ["response"]
