"""Labels from every tool, groups and gene names."""

import gzip

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from objects import create_small_adata

import metacell_lab as ml
from metacell_lab.io.design import propose_inputs
from metacell_lab.io.genes import get_gene_names, match_genes, resolve_gene_indices
from metacell_lab.io.labels import read_annotations, read_factor, read_groups
from metacell_lab.io.metacell_labels import read_metacells
from metacell_lab.io.partitions import read_partitions
from metacell_lab.options import validate_options

CODES = [0, 0, 1, -1, 2, 1]
NAMES = [f"AAC{i}-1" for i in range(6)]


@pytest.fixture
def adata():
    return create_small_adata(cells=6)


@pytest.mark.parametrize(
    "labels",
    [
        ["SEACell-10", "SEACell-10", "SEACell-0", None, "SEACell-2", "SEACell-0"],
        [5, 5, 0, -1, 3, 0],
        [5, 5, 0, -2, 3, 0],
        ["M5.31", "M5.31", "M0.80", "Outliers", "M3.1", "M0.80"],
        [3.0, 3.0, 1.0, np.nan, 2.0, 1.0],
        ["3", "3.0", " 1", "nan", "2", "1"],
        ["a", "a", "b", "unassigned", "c", "b"],
        ["1.10", "1.10", "1.1", "NA", "0", "1.1"],
        [3, "3", b"x", "", "c", "x"],
        pd.array([3, 3, 1, None, 0, 1], "Int64"),
        pd.Categorical(["z", "z", "a", None, "m", "a"], ["unused", "a", "m", "z"]),
    ],
)
def test_all_label_formats_give_the_same_metacells(adata, labels):
    adata.obs["given"] = labels
    for key in ("given", labels, adata.obs["given"].iloc[::-1], adata.obs["given"].to_dict()):
        factor = read_metacells(adata, key, None)
        assert factor["codes"].tolist() == CODES
        assert len(factor["levels"]) == 3


def test_zero_is_a_label_and_integer_floats_are_formatted_as_integers(adata):
    assert read_metacells(adata, [0.0, 0, 3.0, 3, 3, 3], None)["levels"] == ["0", "3"]


def test_group_prefix_is_added_only_if_labels_repeat(adata):
    adata.obs["sample"] = list("aaabbb")
    repeated = read_metacells(adata, ["SEACell-0"] * 6, ["sample"])
    assert repeated["levels"] == ["a_SEACell-0", "b_SEACell-0"]
    assert read_metacells(adata, list("xxyzzz"), ["sample"])["levels"] == ["x", "y", "z"]


def test_barcode_join_reports_unmatched_cells_and_rows(adata):
    labels = pd.Series(list("aabcbq"), [*NAMES[:3], *NAMES[4:], "other"])
    notes = []
    assert read_metacells(adata, labels, None, notes)["codes"].tolist() == CODES
    assert "1 of 6 cells, such as 'AAC3-1'" in notes[0]
    assert "1 of 6 rows, such as 'other'" in notes[1]


@pytest.mark.filterwarnings("ignore:Observation names")
def test_duplicate_cell_names_reject_only_an_ambiguous_join(adata):
    adata.obs_names = list("aabcde")
    labels = pd.Series(CODES, adata.obs_names)
    assert read_metacells(adata, labels, None)["codes"].tolist() == CODES
    with pytest.raises(ml.MetacellError, match="'a' occurs more than once in obs_names"):
        read_metacells(adata, labels.iloc[1:], None)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("MC", "Did you mean 'mc'"),
        ([1, 2, 3], "3 labels and no barcodes"),
        ([-1] * 6, "assigns no cell"),
        (np.linspace(0, 1, 6), "non-integer values"),
        (pd.Series(range(6), list("uvwxyz")), "no barcode matches"),
        (np.ones((6, 2)), "2 columns of labels"),
        ([[1], [1, 2], 3, 4, 5, 6], "must be the name"),
        (7, "must be the name"),
        ("absent.csv", "there is no file"),
    ],
)
def test_invalid_labels_are_rejected_with_the_cause(adata, key, message):
    with pytest.raises(ml.MetacellError, match=message):
        read_metacells(adata, key, None)


def format_table(header, row="{0},{1},{2}", missing="", end="\n"):
    labels = [(1, 7), (1, 7), (2, 7), (missing, 8), (3, 8), (2, 8)]
    rows = [
        row.format(name, *pair, i) for i, (name, pair) in enumerate(zip(NAMES, labels, strict=True))
    ]
    return end.join([header, *reversed(rows), ""])


@pytest.mark.parametrize(
    "text",
    [
        format_table(",20,50"),
        format_table('"","X20","X50"', '"{0}","{1}",{2}', "NA"),
        format_table("cell,50,20", "{0},{2},{1}"),
        format_table("\ufeff;20;50;;", "{0};{1};{2};;", end="\r\n;;;;\r\n"),
        format_table("\t20\t50", "{0}\t{1}\t{2}"),
        format_table('"20" "50"', '"{0}" {1} {2}', "NA"),
        format_table('"","barcode","20","50"', "{3},{0},{1},{2}"),
        format_table("sep=;\nMy partitions\n\n# from R, today\n;20;50", "{0};{1};{2}"),
        format_table(" , 20 , 50", "{0} , {1} , {2}"),
        format_table(",20,50").replace("-1", ".1"),
        format_table(",20,50,cell_type", "{0},{1},{2},T"),
    ],
)
def test_mcrigor_table_variants_give_the_same_partitions(adata, tmp_path, text):
    (tmp_path / "p.csv").write_bytes(text.encode())
    found = read_partitions(adata, tmp_path / "p.csv", None, [])
    assert {p["gamma"]: p["metacells"]["codes"].tolist() for p in found} == {
        20: CODES,
        50: [0, 0, 0, 1, 1, 1],
    }


@pytest.mark.parametrize(
    "text",
    [
        format_table("cell_barcode,metacell_id", "{0},{1}", "unassigned"),
        format_table("metacell_id,cell_barcode,size", "{1},{0},{2}"),
        format_table("", "{0},{1}"),
        format_table("membership", "{0}\t{1}", "NaN"),
        format_table("barcode,label,Remarks", "{0},{1},") + "other,9,checked\n",
        "4\n4\n0\n-1\n1\n0\n",
        'metacell\nm4\nm4\nm0\n""\nm1\nm0\n',
        "x\n4\n4\n0\n\n1\n0\n\n",
        '0\n4\n4\n0\n""\n1\n0\n',
        "My labels\n\nlabel\nT 4\nT 4\n\nT 0\nNA\nT 1\nT 0\n",
        "metacell\n4\n4\n0\n-1\n1\n0\n",
        ",metacell\n0,4\n1,4\n2,0\n3,\n4,1\n5,0\n",
    ],
)
def test_single_partition_file_variants_give_the_same_labels(adata, tmp_path, text):
    (tmp_path / "p.csv.gz").write_bytes(gzip.compress(text.encode()))
    assert read_metacells(adata, str(tmp_path / "p.csv.gz"), None)["codes"].tolist() == CODES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"metacell\n1\n1\n2\n3\n3\n", "has 5 labels and no barcodes"),
        (format_table(",20,50").encode("utf-16"), "not UTF-8"),
        (format_table("").encode(), "no header"),
        (format_table(",20,X20").encode(), "two columns for gamma 20"),
        (format_table(",20,50", "{0},{1},{2},9,9").encode(), "field 5, which has no name"),
        (format_table(",20,50").encode() + b"AAC0-1,9,9", "more than once"),
    ],
)
def test_invalid_table_is_rejected_with_the_cause(adata, tmp_path, content, message):
    (tmp_path / "p.csv").write_bytes(content)
    with pytest.raises(ml.MetacellError, match=message):
        read_partitions(adata, tmp_path / "p.csv", None, [])


def test_partitions_from_columns_frames_and_dicts(adata):
    frame = pd.DataFrame({20: CODES}, NAMES)
    sources = {"a": frame, "b": ["mc", "donor"], "c": "mc", "d": {30: CODES}, "e": CODES}
    found = read_partitions(adata, sources, None, [])
    assert [(p["method"], p["gamma"]) for p in found] == [
        *[("a", 20), ("b", None), ("b", None)],
        *[("c", None), ("d", 30), ("e", None)],
    ]


def test_exported_partitions_read_back_with_their_text_intact(adata, tmp_path):
    adata.obs_names = ["=cmd", *NAMES[1:]]
    adata.obs["odd"] = ["=1+1", "=1+1", 'a,"b"\nc', None, "细胞/β", 'a,"b"\nc']
    path = ml.export_partitions(adata, tmp_path / "p.csv", {2: "odd"})
    assert path.read_text("utf-8").startswith(",2\n'=cmd,'=1+1\n")
    (back,) = read_partitions(adata, path, None, [])
    assert back["metacells"]["codes"].tolist() == CODES
    assert back["metacells"]["levels"] == ["=1+1", 'a,"b"\nc', "细胞/β"]


def test_groups_accept_missing_labels_and_have_unique_names(adata):
    adata.obs["a"] = ["x_y", "x", None, "x", "missing", "x_y"]
    adata.obs["b"] = ["z", "y_z", "z", "y_z", "z", np.nan]
    groups = read_groups(adata, ["a", "b"])
    assert groups["codes"].tolist() == [0, 1, 2, 1, 3, 4]
    assert len(set(groups["levels"])) == 5


def test_a_condition_keeps_the_order_of_its_categories(adata):
    adata.obs["c"] = pd.Categorical(["KO", "WT"] * 3, ["WT", "unused", "KO"])
    assert read_factor(adata, "c", "condition")["levels"] == ["WT", "KO"]


def test_annotations_skip_ids_numbers_and_other_partitions():
    adata = create_small_adata()
    adata.obs = adata.obs.assign(
        barcode=adata.obs_names, depth=1.5, SEACell="s", mc_verdict="dubious", lists=[[1]] * 120
    )
    assert list(read_annotations(adata, ["mc"])) == ["donor"]


def test_proposed_inputs_match_the_columns_and_matrices():
    adata = create_small_adata()
    adata.obs = adata.obs.rename(columns={"mc": "SEACell", "donor": "donor_id"}).assign(
        leiden=list("01") * 60, CellType=list("TB") * 60, disease="normal", stim=list("ab") * 60
    )
    assert propose_inputs(adata) == {
        **{"layer": "X", "problem": None, "key": "SEACell", "donor": "donor_id"},
        **{"cell_type": "CellType", "condition": "stim", "batch": None},
    }
    adata.X = adata.X * 0.3
    assert "No matrix holds raw counts" in propose_inputs(adata)["problem"]


@pytest.mark.parametrize("column", ["feature_name", "gene_symbols"])
def test_symbols_are_displayed_and_both_symbols_and_ids_match(column):
    var = pd.DataFrame({column: ["CD3E", "TBCE", None, "TBCE"]}, [f"ENSG0{i}.2" for i in range(4)])
    assert get_gene_names(var) == ["CD3E", "TBCE", "ENSG02.2", "TBCE-1"]
    assert resolve_gene_indices(var, ["ENSG01", "cd3e", "TBCE-1", "CD3E"], "", []).tolist() == [
        1,
        0,
        3,
    ]
    assert match_genes(var, ["TBCE", "absent", "ENSG02.2"]).tolist() == [1, -1, 2]
    with pytest.raises(ml.MetacellError, match="Pass one of 'ENSG01"):
        resolve_gene_indices(var, ["TBCE"], "genes", [])


def test_letter_case_matches_when_unique_and_absent_genes_are_listed():
    var, notes = pd.DataFrame(index=["Cd4", "CD4", "Ms4a1"]), []
    assert resolve_gene_indices(var, ["MS4A1", "CD4", "Ms4a2"], "genes", notes).tolist() == [2, 1]
    assert "'Ms4a2'. Did you mean 'Ms4a1'" in notes[0]
    with pytest.raises(ml.MetacellError, match="matches 2 genes"):
        resolve_gene_indices(var, ["cd4"], "genes", [])
    with pytest.raises(ml.MetacellError, match="has none of 'XYZ'"):
        resolve_gene_indices(var, ["XYZ"], "genes", [])


def test_gene_names_match_in_any_unicode_normalization():
    var = pd.DataFrame(index=["m\u00e9nage", "clumse\u0301"])
    assert match_genes(var, ["me\u0301nage", "clums\u00e9", "menage"]).tolist() == [0, 1, -1]


def test_options_accept_arrays_masks_and_sets(adata):
    donors = adata.obs["donor"].to_numpy()
    assert validate_options("detect", {"groupby": donors})["groupby"][0] is donors
    mask = pd.Series([True, False, True], ["A", "B", "C"])
    assert validate_options("detect", {"features": mask})["features"] == ["A", "C"]
    assert validate_options("detect", {"features": {"B", "A"}})["features"] == ["A", "B"]
    with pytest.raises(ml.MetacellError, match="boolean mask"):
        validate_options("detect", {"features": mask.to_numpy()})


def test_any_column_of_a_label_file_can_be_selected(adata, tmp_path):
    (path := tmp_path / "p.csv").write_text(format_table("barcode,fine,coarse"))
    assert read_metacells(adata, f"{path}:fine", None)["codes"].tolist() == CODES
    with pytest.raises(ml.MetacellError, match=r"labels\.csv:fine"):
        read_metacells(adata, path, None)
    with pytest.raises(ml.MetacellError, match="has no column 'other'"):
        read_metacells(adata, f"{path}:other", None)


def test_corrupt_gzip_file_is_rejected(adata, tmp_path):
    compressed = gzip.compress(format_table(",20,50").encode())
    (tmp_path / "p.csv.gz").write_bytes(compressed[:12] + b"\xff" * 20 + compressed[32:])
    with pytest.raises(ml.MetacellError, match="cannot be read"):
        read_metacells(adata, tmp_path / "p.csv.gz", None)


def test_labels_from_separate_runs_are_rejected_and_a_joint_partition_is_not():
    runs = {f"s{seed}": create_small_adata(cells=200, seed=seed) for seed in (0, 1)}
    separate = ad.concat(runs, label="source", index_unique="-")
    del separate.obs["donor"]
    with pytest.raises(ml.MetacellError, match=r"groupby=\['source'\]"):
        read_metacells(separate, "mc", None)
    assert len(read_metacells(separate, "mc", ["source"])["levels"]) == 40
    assert len(read_metacells(separate, "mc", [False])["levels"]) == 20
    joint = runs["s0"]
    joint.obs["donor"] = np.arange(200) // 2 % 2
    assert len(read_metacells(joint, "mc", None)["levels"]) == 20
    joint.obs["donor"] = np.arange(200) // 100
    for seed in range(10):
        random_labels = np.random.default_rng(seed).permutation(200) // 20
        assert len(read_metacells(joint, random_labels, None)["levels"]) == 10


@pytest.mark.parametrize(
    "var",
    [
        pd.DataFrame({"Accession": ["ENSG01", "ENSG02"], "Gene": ["A", "B"]}, ["0", "1"]),
        pd.DataFrame({"feature_name": ["A_ENSG01", "B"]}, ["ENSG01", "ENSG02"]),
        pd.DataFrame({"name": ["ENSG01", "ENSG02"], "Gene.Symbol": ["A", "B"]}, ["1", "2"]),
        pd.DataFrame(index=["ENSG01|A", "GRCh38_B"]),
    ],
)
def test_symbols_are_found_where_other_tools_store_them(var):
    assert match_genes(var, ["B", "A"]).tolist() == [1, 0]


@pytest.mark.parametrize("is_seurat", [True, False])
def test_symbols_are_kept_when_the_counts_are_in_raw(is_seurat, tmp_path):
    adata = create_small_adata()
    symbols, ids = adata.var_names, [f"ENSG0{gene}" for gene in range(60)]
    raw_var = pd.DataFrame({"_index": symbols}, map(str, range(60))) if is_seurat else None
    adata.raw = ad.AnnData(adata.X, var=pd.DataFrame(index=ids) if raw_var is None else raw_var)
    adata.var["gene_ids"] = ids
    metacells = ml.aggregate(adata[:, 10:30].copy(), "mc")
    assert get_gene_names(metacells.var)[10:30] == list(symbols[10:30])
    metacells.write_h5ad(tmp_path / "metacells.h5ad")
