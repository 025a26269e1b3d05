import gzip

import anndata as ad
import mudata
import numpy as np
import pandas as pd
import pytest
from multiome import simulate_multiome

import metacell_lab as ml


@pytest.fixture(scope="module")
def simulation():
    return simulate_multiome()


@pytest.fixture
def rna(simulation):
    return simulation[0].copy()


@pytest.fixture
def atac(simulation):
    return simulation[1].copy()


@pytest.fixture(scope="module")
def expected(simulation):
    return ml.links(simulation[0].copy(), simulation[1])


def get_pairs(table):
    return set(zip(table["gene"], table["peak"], strict=True))


@pytest.mark.parametrize("covariation", ["within", "between"])
def test_planted_links_are_found_with_few_false_ones(covariation):
    rna, atac, truth = simulate_multiome(covariation=covariation, seed=1)
    found = get_pairs(ml.links(rna, atac).links)
    assert len(found & truth) >= 0.7 * len(truth) and len(found - truth) <= 0.1 * len(found)


@pytest.mark.parametrize("covariation", ["within", "between"])
def test_shared_cell_types_and_depth_give_uniform_p_values(covariation):
    rna, atac, _ = simulate_multiome(link_fraction=0, covariation=covariation)
    result = ml.links(rna, atac, covariation=covariation)
    assert len(result.links) <= 1
    assert (result.table["p_value"] < 0.05).mean() == pytest.approx(0.05, abs=0.015)


def test_correlation_and_distance_describe_the_data(expected, rna, atac):
    def normalize(adata):
        sums = adata.to_df().groupby(adata.obs["metacell"]).sum()
        return np.log1p(sums.div(sums.sum(axis=1), axis=0) * sums.sum(axis=1).median())

    table = expected.table
    genes, peaks = normalize(rna)[table["gene"]], normalize(atac)[table["peak"]]
    correlations = [
        np.corrcoef(genes.iloc[:, i], peaks.iloc[:, i])[0, 1] for i in range(0, len(table), 60)
    ]
    np.testing.assert_allclose(table["correlation"][::60], correlations, atol=1e-5)
    distances = table.set_index(["gene", "peak"])["distance"]
    assert len(table) == atac.n_vars
    assert distances["Gene0", "chr1:924750-925250"] == 75_000
    assert distances["Gene1", "chr2:924750-925250"] == -75_000
    assert expected.links["correlation"].is_monotonic_decreasing


def test_every_multimodal_layout_gives_the_same_links(expected, rna, atac):
    shuffled = atac[np.random.default_rng(0).permutation(atac.n_obs)].copy()
    combined = ad.concat([rna, atac], axis=1, join="outer", merge="same")
    combined.var["feature_types"] = ["Gene Expression"] * rna.n_vars + ["Peaks"] * atac.n_vars
    multimodal = mudata.MuData({"rna": rna.copy(), "atac": atac})
    for arguments in ([rna, shuffled], [combined], [multimodal]):
        pd.testing.assert_frame_equal(ml.links(*arguments).table, expected.table)
    pd.testing.assert_frame_equal(ml.load(multimodal, "links").table, expected.table)
    assert get_pairs(ml.links(ml.aggregate(rna), ml.aggregate(atac)).links) == get_pairs(
        expected.links
    )


@pytest.mark.parametrize("spelling", ["{}-{}-{}", "{}_{}_{}", "columns"])
def test_peak_positions_are_read_in_every_spelling(expected, rna, atac, spelling):
    parts = atac.var_names.str.extract(r"chr(.+):(\d+)-(\d+)").to_numpy()
    if spelling == "columns":
        atac.var = pd.DataFrame(
            parts, [f"peak{i}" for i in range(len(parts))], ["Chromosome", "Start", "End"]
        )
    else:
        atac.var_names = [spelling.format(*row) for row in parts]
    table = ml.links(rna, atac).table
    pd.testing.assert_frame_equal(table.drop(columns="peak"), expected.table.drop(columns="peak"))


ANNOTATION_LINES = {
    "genes.gtf.gz": "{chrom}\tsrc\tgene\t{start}\t{end}\t.\t{strand}\t.\t{attributes}\n"
    "{chrom}\tsrc\texon\t1\t2\t.\t{strand}\t.\t{attributes}\n",
    "genes.gff3": "{chrom}\tsrc\tgene\t{start}\t{end}\t.\t{strand}\t.\tName={name}\r\n",
    "genes.bed": "chr{chrom}\t{bed_start}\t{end}\t{name}\t0\t{strand}\t0\t0\t0\t1\t1,\t0,\n",
}


def write_annotation(path, var, prefix=""):
    lines = ["##comment\n", "track name=genes\n" * (path.suffix == ".bed")]
    for name, (chrom, tss, strand) in var.iterrows():
        start, end = (tss, tss + 200_000) if strand == "+" else (tss - 200_000, tss)
        fields = {"start": start, "bed_start": start - 1, "end": end, "strand": strand}
        fields["attributes"] = f'gene_id "ID{name}"; gene_name "{name}";'
        lines.append(
            ANNOTATION_LINES[path.name].format(chrom=chrom[3:], name=prefix + name, **fields)
        )
    data = "".join(lines).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


@pytest.mark.parametrize("name", ANNOTATION_LINES)
def test_gene_positions_are_read_from_annotation_files(expected, rna, atac, tmp_path, name):
    path = write_annotation(tmp_path / name, rna.var)
    rna.var = rna.var[[]]
    pd.testing.assert_frame_equal(ml.links(rna, atac, annotation=path).table, expected.table)


def test_unusable_positions_are_rejected_with_examples(rna, atac, tmp_path):
    path = write_annotation(tmp_path / "genes.bed", rna.var, prefix="Other")
    with pytest.raises(ml.MetacellError, match=r"'OtherGene0'.*'Gene0'"):
        ml.links(rna, atac, annotation=path)
    with pytest.raises(ml.MetacellError, match="cannot be read"):
        ml.links(rna, atac, annotation=tmp_path / "absent.gtf")
    rna.var["chrom"] = "NC_000001.11"
    with pytest.raises(ml.MetacellError, match=r"'NC_000001.11'.*'chr1'"):
        ml.links(rna, atac)
    rna.var = rna.var[[]]
    with pytest.raises(ml.MetacellError, match="annotation="):
        ml.links(rna, atac)
    assert "metacell_lab" not in rna.uns


def test_one_chromosome_uses_its_distant_peaks_as_background(simulation, rna, atac):
    offsets = rna.var["chrom"].str[3:].astype(int) * 100_000_000
    parts = atac.var_names.str.extract(r"chr(.+):(\d+)-(\d+)").astype(int).to_numpy()
    atac.var = atac.var.assign(chrom="1", start=parts[:, 0] * 100_000_000 + parts[:, 1])
    atac.var["end"] = atac.var["start"] + 500
    rna.var = rna.var.assign(chrom="1", tss=rna.var["tss"] + offsets)
    assert len(get_pairs(ml.links(rna, atac).links) & simulation[2]) >= 0.7 * len(simulation[2])


def test_verdicts_add_a_comparison_with_a_random_control(expected, rna, atac):
    is_dubious = rna.obs["metacell"].astype(int) < 40
    rna.obs["metacell_verdict"] = np.where(is_dubious, "dubious", "trustworthy")
    kept, dropped = ml.links(rna, atac), ml.links(rna, atac, dubious="drop")
    assert kept.comparison["n_metacells"].tolist() == [120, 80, 80]
    assert kept.comparison["n_links"][0] == len(expected.links)
    assert get_pairs(kept.table.query("q_value_trustworthy < 0.05")) == get_pairs(dropped.links)
    assert get_pairs(dropped.table.query("q_value_all < 0.05")) == get_pairs(expected.links)


def test_genes_option_and_worker_count(expected, rna, atac, monkeypatch):
    assert set(ml.links(rna, atac, genes=["gene3", "Gene4"]).table["gene"]) == {"Gene3", "Gene4"}
    monkeypatch.setattr(ml.settings, "workers", 1)
    pd.testing.assert_frame_equal(ml.links(rna, atac).table, expected.table, check_exact=True)


def test_exports_and_figures(expected, rna, tmp_path):
    bedpe = pd.read_csv(expected.to_bedpe(tmp_path / "links.bedpe"), sep="\t")
    links = expected.links
    peaks = bedpe["#chrom1"] + ":" + bedpe["start1"].astype(str) + "-" + bedpe["end1"].astype(str)
    assert peaks.tolist() == links["peak"].tolist()
    assert bedpe["end2"].tolist() == rna.var["tss"][links["gene"]].tolist()
    assert pd.read_csv(expected.to_csv(tmp_path / "links.csv")).shape == expected.table.shape
    expected.select(gene="Gene7").save_figure(tmp_path / "locus.svg")
    assert "Peaks near Gene7" in (tmp_path / "locus.svg").read_text()
