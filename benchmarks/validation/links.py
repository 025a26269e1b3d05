"""Peak-gene links on real cells, on planted links, and at scale.

Run `python -m benchmarks.validation.links [snare] [planted] [scale]`. Signac's and ArchR's rules
are reimplemented here in NumPy from their descriptions, on the same metacells.
"""

import sys
import time

import numpy as np
import pandas as pd
import scipy.sparse as sp
import scipy.stats

import metacell_lab as ml
from tests.multiome import simulate_multiome

from ..common import assign_random_positions, format_markdown, load_dataset
from ..meter import Meter


def measure_snare():
    rna, atac = load_dataset("snare_cortex_rna"), load_dataset("snare_cortex_atac")
    rows = {}
    for name, modality in (("RNA", "rna"), ("ATAC", "atac"), ("joint", ["rna", "atac"])):
        ml.partition({"rna": rna, "atac": atac}, gamma=30, modality=modality, key_added=name)
        labels = (atac if modality == "atac" else rna).obs[name]
        result = ml.links(rna, atac, key=labels)
        permuted_counts = []
        for seed in range(5):
            permuted = rna.copy()
            order = np.random.default_rng(seed).permutation(rna.n_vars)
            permuted.var = rna.var.iloc[order].set_axis(rna.var_names)
            permuted_counts.append(len(ml.links(permuted, atac, key=labels).links))
        is_link = result.table["q_value"] < 0.05
        distances = result.table["distance"].abs()
        rows[name] = {
            "pairs": len(result.table),
            "links": len(result.links),
            "permuted (maximum of 5)": max(permuted_counts),
            "linked within 5 kb": is_link[distances < 5000].mean(),
            "linked beyond 50 kb": is_link[distances > 50_000].mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("metacells")


def sum_metacells(adata):
    codes, _ = pd.factorize(adata.obs["metacell"])
    indicator = sp.csr_matrix((np.ones(len(codes), np.float32), (codes, np.arange(len(codes)))))
    return (indicator @ adata.X).toarray()


def standardize(values):
    values = values - values.mean(axis=0)
    return values / np.maximum(np.linalg.norm(values, axis=0), 1e-12)


def normalize(sums):
    return np.log1p(1e4 * sums / sums.sum(axis=1, keepdims=True))


def score_with_peer_rules(rna, atac, table):
    """Return each pair's score under Signac's background z and ArchR's correlation."""
    genes, peaks = (
        rna.var_names.get_indexer(table["gene"]),
        atac.var_names.get_indexer(table["peak"]),
    )
    expression, counts = standardize(normalize(sum_metacells(rna))), sum_metacells(atac)
    raw = expression.T @ standardize(counts)
    chromosomes, totals = atac.var_names.str.split(":").str[0].to_numpy(), counts.sum(axis=0)
    z_scores = []
    for gene, peak in zip(genes, peaks, strict=True):
        others = np.flatnonzero(chromosomes != chromosomes[peak])
        background = raw[gene, others[np.argsort(np.abs(totals[others] - totals[peak]))[:200]]]
        z_scores.append((raw[gene, peak] - background.mean()) / background.std())
    correlations = (expression[:, genes] * standardize(normalize(counts))[:, peaks]).sum(axis=0)
    return {"Signac's z": np.array(z_scores), "ArchR's r": correlations}


def count_true_links(scores, is_true, false_count):
    """Count the true links that rank above the false link number `false_count + 1`."""
    ranked = is_true[np.argsort(-scores)]
    return int(ranked[np.cumsum(~ranked) <= false_count].sum())


def measure_planted():
    rows = []
    for covariation in ("within", "between"):
        for fraction in (0, 0.05, 0.5):
            for seed in range(5):
                rna, atac, truth = simulate_multiome(
                    1000, 200, 10, fraction, covariation, seed + 10
                )
                table = ml.links(rna, atac).table
                is_true = np.array(
                    [pair in truth for pair in zip(table["gene"], table["peak"], strict=True)]
                )
                is_link = (table["q_value"] < 0.05).to_numpy()
                false_count = int((is_link & ~is_true).sum())
                peers = score_with_peer_rules(rna, atac, table)
                rows.append(
                    {
                        "covariation": covariation,
                        "genes linked": str(fraction),
                        "planted": len(truth),
                        "FDR": false_count / max(is_link.sum(), 1),
                        "false": false_count,
                        "true": int((is_link & is_true).sum()),
                    }
                    | {
                        name: count_true_links(scores, is_true, false_count)
                        for name, scores in peers.items()
                    }
                )
    return pd.DataFrame(rows).groupby(["covariation", "genes linked"]).mean()


def simulate_atlas(cell_count=10_000, gene_count=20_000, peak_count=150_000):
    """Return independent genes and peaks at the depth of a 10x multiome, on 20 chromosomes."""
    objects = [
        ml.simulate(cells=cell_count, genes=gene_count, depth=4000),
        ml.simulate(cells=cell_count, genes=peak_count, depth=8000, modality="atac"),
    ]
    rng = np.random.default_rng(0)
    for adata in objects:
        adata.var = assign_random_positions(adata.var, rng)
        adata.obs["metacell"] = (
            objects[0].obs["state"].cat.codes.rank(method="first") // 30
        ).astype(int)
    return objects


def run_numpy_test(rna, atac, pairs):
    """The same test on the candidate `pairs`, vectorized in NumPy, without the pilot."""
    gene_sums, peak_sums = sum_metacells(rna), sum_metacells(atac)
    genes, peaks = standardize(normalize(gene_sums)), standardize(normalize(peak_sums))
    depths = np.log([np.full(len(genes), np.e), gene_sums.sum(axis=1), peak_sums.sum(axis=1)])
    covariates = np.linalg.qr(depths.T)[0].astype(np.float32)
    genes, peaks = (x - covariates @ (covariates.T @ x) for x in (genes, peaks))
    peaks = standardize(peaks)
    vectors, values, _ = np.linalg.svd(genes[:, np.argsort(-gene_sums.var(axis=0))[:1000]], False)
    weights = 3 * np.sqrt(values[29] / values[:30]) - 1
    genes += (vectors[:, :30] * weights) @ (vectors[:, :30].T @ genes)
    bins = peak_sums.sum(axis=0).argsort().argsort() * 8 // atac.n_vars
    gene_index, peak_index = pairs
    rng, z_scores, null_scores = np.random.default_rng(0), np.zeros(len(gene_index)), []
    for chromosome, members in rna.var.reset_index().groupby("chrom").indices.items():
        is_elsewhere = atac.var["chrom"].to_numpy() != chromosome
        drawn = [
            rng.choice(np.flatnonzero(is_elsewhere & (bins == b)), 192, False) for b in range(8)
        ]
        products = (genes[:, members].T @ peaks[:, np.concatenate(drawn)]).reshape(-1, 8, 192)
        means, sds = products[..., :96].mean(axis=2), products[..., :96].std(axis=2) + 1e-12
        null_scores.append(((products[..., 96:] - means[..., None]) / sds[..., None]).ravel())
        rows = np.flatnonzero(np.isin(gene_index, members))
        at = np.searchsorted(members, gene_index[rows]), bins[peak_index[rows]]
        nearby = np.einsum("ij,ij->j", genes[:, gene_index[rows]], peaks[:, peak_index[rows]])
        z_scores[rows] = (nearby - means[at]) / sds[at]
    null = np.sort(np.concatenate(null_scores))
    return scipy.stats.false_discovery_control(
        1 - np.searchsorted(null, z_scores) / (len(null) + 1)
    )


def measure_scale():
    rna, atac = simulate_atlas()
    with Meter() as meter:
        start = time.time()
        table = ml.links(rna, atac).table
        seconds = time.time() - start
    megabytes = meter.get_peak_megabytes(start) - meter.get_megabytes_at(start)
    pairs = rna.var_names.get_indexer(table["gene"]), atac.var_names.get_indexer(table["peak"])
    start = time.perf_counter()
    run_numpy_test(rna, atac, pairs)
    row = {
        "pairs": len(table),
        "seconds": seconds,
        "MB beyond the input": megabytes,
        "NumPy seconds": time.perf_counter() - start,
    }
    return pd.DataFrame([row], ["10,000 cells"])


if __name__ == "__main__":
    ml.settings.progress = False
    tables = {"snare": measure_snare, "planted": measure_planted, "scale": measure_scale}
    for name in sys.argv[1:] or tables:
        print(f"### {name}\n\n{format_markdown(tables[name]())}\n", flush=True)
