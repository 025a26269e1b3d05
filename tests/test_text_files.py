"""Gene set and edge list files, and exported CSV files."""

import csv

import pandas as pd
import pytest
from shared_data import get_shared_path

import metacell_lab as ml
from metacell_lab.io.csv_text import write_csv
from metacell_lab.io.edges import match_edges, read_edges
from metacell_lab.io.gene_sets import read_gene_sets

GMT = "One, two\tna\tA\tB\tA\nOther\t\tC\tNA\n"


def write_file(directory, text):
    (directory / "file.txt").write_bytes(text.encode())
    return directory / "file.txt"


@pytest.mark.parametrize(
    "text",
    [
        GMT,
        "\ufeff" + GMT.replace("\n", "\t\t\r\n\t\t\t\r\n"),
        GMT.replace("\t", ";"),
        '"One, two",na,A,B\n"Other","", C ,NA,\n',
        "# made today\nMy sets\n" + GMT,
        GMT.replace("\tna", '\t"a lone quote'),
        GMT.replace("\tna", '\t"an open quote').replace("\t\t", '\ta closing quote"\t'),
        GMT.replace("\tna", "").replace("\t\t", "\t"),
        "One, two\t\tA,1.0\tB,0.5\nOther\t\tC,1.0\tNA,1.0\n",
    ],
)
def test_gmt_variants_give_the_same_sets(tmp_path, text):
    assert read_gene_sets(write_file(tmp_path, text)) == {
        "One, two": ["A", "B"],
        "Other": ["C", "NA"],
    }


def test_published_files_are_read_completely():
    assert len(read_gene_sets(get_shared_path("data/hallmark_v7.0.gmt"))) == 50
    assert (
        len(read_gene_sets(get_shared_path("data/reactome_human_2020-11-17.gmt"))) == 2390
    )  # 28 are empty.
    assert read_edges(get_shared_path("data/ppi_string_human.tsv"))[0] == ("RALA", "RALBP1")


@pytest.mark.parametrize(
    "text",
    [
        "gene_a\tgene_b\nA\tB\nB\tA\nC\tC\nC\tD\n",
        "A,B\nC,D",
        "\ufeffMy edges\r\n\r\nfrom;to;score;\r\nA;B;0,9;\r\n;;;\r\nC;D;0,8;\r\n",
        '"","V1","V2"\n"1","A","B"\n"2","C","D"\n',
        '"source" "target"\n"1" "A" "B"\n"2" "C" "D"\n',
        "#node1\tnode2\tscore\nA\tB\t1\nC\tD\t1\n",
        "score,protein1,protein2\n0.9,A,B\n0.8,C,D\n",
        "A pp B\nC pp D\n",
    ],
)
def test_edge_list_variants_give_the_same_pairs(tmp_path, text):
    assert read_edges(write_file(tmp_path, text)) == [("A", "B"), ("C", "D")]


def test_sets_and_edges_from_python_objects():
    assert read_gene_sets({1: pd.Index(["A", "A", None])}) == {"1": ["A"]}
    assert read_edges(pd.DataFrame({"w": [0.5], "x": ["A"], "y": ["B"]})) == [("A", "B")]
    assert read_edges([("A", "B")]) == [("A", "B")]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_gene_sets, "A\nB\n", "contains no gene set"),
        (read_gene_sets, "S\t\tA\nS\t\tB\n", "two different sets are named 'S'"),
        (read_edges, "A\nB\n", "contains no gene pairs"),
        (read_edges, "gene,score\nA,0.5\nB,1\n", "contains no gene pairs"),
    ],
)
def test_invalid_files_are_rejected(tmp_path, read, text, message):
    with pytest.raises(ml.MetacellError, match=message):
        read(write_file(tmp_path, text))


def test_exported_text_is_escaped_and_quoted(tmp_path):
    texts = ["=1+1", " @x", "+a", "-2", 'say "a,b"', "two\nlines", "bare\rreturn"]
    table = pd.DataFrame({"=text": pd.Categorical(texts), "r": -0.5}, pd.Index(texts, name="@i"))
    with write_csv(table, tmp_path / "t.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'@i", "'=text", "r"]
    assert rows == [[text, text, "-0.5"] for text in ["'=1+1", "' @x", "'+a", *texts[3:]]]
    with pytest.raises(ml.MetacellError, match="Cannot write"):
        write_csv(table, tmp_path / "absent" / "t.csv")


def test_edge_list_with_one_gene_column_is_rejected(tmp_path):
    path = write_file(tmp_path, "gene,module\nA,blue\nB,brown\n")
    with pytest.raises(ml.MetacellError, match="'blue', 'brown' names no gene"):
        match_edges(pd.DataFrame(index=["A", "B"]), path)


def test_exported_edges_are_read_back_in_full(tmp_path):
    pairs = [("#1", "B"), ("=C", "NA"), ("-D", "E,F"), ("7", "@G")]
    edges = pd.DataFrame(pairs, columns=["source", "target"])
    edges = edges.assign(weight=0.5, module=["blue", None, None, "red"])
    assert read_edges(write_csv(edges, tmp_path / "edges.csv", index=False)) == pairs
