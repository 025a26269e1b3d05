"""Writes are atomic, preserve the user's columns, always save, and can be loaded again."""

import anndata as ad
import numpy as np
import pytest
from objects import assert_unchanged, create_small_adata, save_and_reload

import metacell_lab as ml
from metacell_lab.io.metacell_labels import read_metacells
from metacell_lab.io.verdicts import read_verdicts
from metacell_lab.location import Location
from metacell_lab.runtime.run import Run
from metacell_lab.store import commit as store

UNUSUAL_LABELS = [
    "NK/T",
    '=cmd|"x"',
    "<b>&",
    "two\nlines",
    "细胞",
    "20",
    "..",
    "_index",
    "a'b",
    "%2F",
    "\\",
    "é",
]


@pytest.fixture
def adata():
    return create_small_adata()


def run_partition(adata, **options):
    return ml.partition(adata, "supercell", **{"gamma": 10} | options)


def test_user_column_is_rejected_before_the_job_runs(adata):
    adata.obs["metacell"] = np.arange(120) // 7
    before = adata.copy()
    with pytest.raises(ml.MetacellError, match=r"overwrite obs\['metacell'\].*key_added="):
        ml.partition(adata, lambda *_: pytest.fail("the method ran"))
    assert_unchanged(adata, before)


@pytest.mark.parametrize("kind", ["h5ad", "zarr"])
def test_written_column_is_replaceable_after_saving_and_subsetting_until_edited(
    adata, tmp_path, kind
):
    run_partition(adata)
    part = save_and_reload(adata, tmp_path, kind)[100:20:-1].copy()
    run_partition(part, gamma=20)
    part.obs.loc[part.obs_names[0], "metacell"] = None
    assert store.find_conflicts(part, [Location("obs", "metacell")]) == [("obs", "metacell")]


def test_overwrite_option_replaces_a_user_column(adata):
    adata.obs["mc_verdict"] = "mine"
    with pytest.raises(ml.MetacellError, match="would overwrite"):
        ml.detect(adata, "mc")
    assert "overwrite" not in ml.detect(adata, "mc", overwrite=True).options
    assert "dubious" in set(adata.obs["mc_verdict"])


@pytest.mark.parametrize("name", ["NK/T", "", "_index", "..", "a\0b"])
def test_unsaveable_key_is_rejected(adata, name):
    with pytest.raises(ml.MetacellError, match="cannot name a column"):
        run_partition(adata, key_added=name)


@pytest.mark.parametrize("failing_write", [0, 1, 2])
@pytest.mark.parametrize("has_run", [False, True])
def test_interrupt_between_writes_rolls_them_back(adata, monkeypatch, failing_write, has_run):
    if has_run:
        ml.optimize(adata, ["donor"])
    before, set_item, count = adata.copy(), store._set_item, iter(range(9))

    def set_item_and_interrupt(*arguments):
        set_item(*arguments)
        if next(count) == failing_write:
            raise KeyboardInterrupt

    monkeypatch.setattr(store, "_set_item", set_item_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        ml.optimize(adata, ["mc"])
    assert_unchanged(adata, before)


@pytest.mark.parametrize(
    "change",
    [
        lambda adata: adata._inplace_subset_obs(np.arange(120)[::-1]),
        lambda adata: setattr(adata, "obs", adata.obs.assign(mc="one")),
        lambda adata: np.log1p(adata.X.data, out=adata.X.data),
        lambda adata: setattr(adata, "X", adata.X * 2),
    ],
)
def test_nothing_is_written_to_an_object_that_changed_mid_run(adata, change):
    run = Run("detect", adata, {"key": "mc"})
    output = run.execute()
    change(adata)
    before = adata.copy()
    with pytest.raises(ml.MetacellError, match="changed while the job ran"):
        run.finish(output)
    assert_unchanged(adata, before)


@pytest.mark.filterwarnings("error")
def test_results_are_written_to_a_view_and_not_to_its_parent(adata):
    ml.detect(adata, "donor")
    before, view = adata.copy(), adata[adata.obs["donor"] == "d1"]
    result = ml.detect(view, "mc")
    assert "mc_verdict" in view.obs
    assert any("was a view" in note for note in result.notes)
    assert_unchanged(adata, before)


def test_a_backed_file_is_never_written(adata, tmp_path):
    adata.write_h5ad(path := tmp_path / "a.h5ad")
    content, backed = path.read_bytes(), ad.read_h5ad(path, backed="r")
    assert any("view of a file" in note for note in ml.detect(backed[:60], "mc").notes)
    assert "mc_verdict" not in backed.obs
    ml.detect(backed, "mc")
    assert "mc_verdict" in backed.obs
    assert path.read_bytes() == content


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_mudata_modality_is_selected_or_reported_missing(adata):
    mudata = pytest.importorskip("mudata")
    both = mudata.MuData({"RNA": adata})
    assert "modality 'RNA'" in ml.detect(both, "mc").notes[0]
    assert "mc_verdict" in both["RNA"].obs
    with pytest.raises(ml.MetacellError, match=r"mdata\['RNA'\]"):
        ml.detect(both, "mc", modality="atac")


@pytest.mark.parametrize("kind", ["h5ad", "zarr"])
def test_unusual_labels_save_and_load(adata, tmp_path, kind):
    adata.obs["50% é.v2"] = np.repeat(UNUSUAL_LABELS, 10)
    adata.obs["donor"] = np.repeat(["NK/T", None], 60)
    results = {
        "partition": run_partition(adata, groupby="donor"),
        "detect": ml.detect(adata, "50% é.v2"),
        "optimize": ml.optimize(adata, {"a/b": ["50% é.v2", "metacell"]}),
    }
    saved = save_and_reload(adata, tmp_path, kind)
    for job, result in results.items():
        again = ml.load(saved, job)
        assert (type(again), repr(again), again.options) == (
            type(result),
            repr(result),
            result.options,
        )
        np.testing.assert_equal(again.output, result.stored())
    assert ml.load(saved).job == "optimize"
    (entry,) = saved.uns["metacell_lab"]["results"]["detect"].values()
    assert entry["params"]["rule"] == "calibrated"
    assert list(entry["table"].index) == UNUSUAL_LABELS


def test_load_errors_list_stored_results_and_name_the_cause(adata):
    with pytest.raises(ml.MetacellError, match="holds no result"):
        ml.load(adata)
    ml.detect(adata, "mc")
    with pytest.raises(ml.MetacellError, match=r"ml.load\(adata, 'detect', 'mc'\)"):
        ml.load(adata, "network")
    entry = adata.uns["metacell_lab"]["results"]["detect"]["mc"]
    entry["frame"] = entry["frame"][:-8]
    with pytest.raises(ml.MetacellError, match="corrupt"):
        ml.load(adata)
    adata.uns["metacell_lab"]["format_version"] = 3
    with pytest.raises(ml.MetacellError, match="Upgrade Metacell Lab"):
        ml.load(adata)


def read_current_verdicts(adata, notes=None):
    factor = read_metacells(adata, "mc", None)
    found = read_verdicts(adata, "mc", factor, notes)
    return found and dict(zip(factor["levels"], found, strict=True))


def test_verdict_is_valid_until_the_cells_of_its_metacell_change(adata):
    assert read_current_verdicts(adata) is None
    tested = ml.detect(adata, "mc", rule="mcrigor").table["verdict"].astype(str).to_dict()
    assert read_current_verdicts(adata[::-1]) == tested
    assert tested["m1"] == tested["m2"] == "trustworthy"
    adata.obs["mc"] = adata.obs["mc"].replace({"m2": "m1"})
    notes = []
    del tested["m2"]
    assert read_current_verdicts(adata, notes) == tested | {"m1": "untested"}
    assert "Run ml.detect again" in notes[0]
    adata.obs["mc"] = np.arange(120) // 5
    assert read_current_verdicts(adata) is None


def test_replacing_labels_deletes_their_verdicts(adata):
    run_partition(adata)
    ml.detect(adata)
    run_partition(adata)
    assert "metacell_verdict" in adata.obs
    run_partition(adata, gamma=4)
    assert "metacell_verdict" not in adata.obs
