"""Links between peaks and nearby genes."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from ..io.csv_text import write_csv
from ..io.genes import get_gene_names, resolve_gene_indices
from ..io.labels import LabelSource
from ..io.modalities import find_aligned_counts
from ..io.objects import MultimodalData
from ..io.positions import normalize_chromosomes, read_gene_positions, read_peak_positions
from ..plan import Options, Plan, register_job
from ..results import Result
from ..runtime.run import run_job
from .metacell_input import read_row_metacells, read_row_verdicts

_MODALITIES = ("rna", "atac")


class LinksResult(Result):
    """The test of each peak against each nearby gene."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each tested pair: the links first, by descending correlation."""
        return self.get_table()

    @property
    def links(self) -> pd.DataFrame:
        """The rows of `table` whose `q_value` is below `fdr`."""
        return self.table[self.table["q_value"] < self.output["fdr"]]

    @property
    def comparison(self) -> pd.DataFrame | None:
        """The links with all metacells, without dubious ones and without as many random ones."""
        return self.find_table("comparison")

    def to_csv(self, path: str | os.PathLike[str]) -> Path:
        """Write `table` as CSV."""
        return write_csv(self.table, path, index=False)

    def to_bedpe(self, path: str | os.PathLike[str]) -> Path:
        """Write `links` as BEDPE, with the peak first and the transcription start site second.

        The name is the gene, the score is the correlation, and column 11 is the q-value.
        """
        links = self.links
        genes, peaks = (self.output["table"][name][links.index] for name in ("gene", "peak"))
        gene_positions, peak_positions = self.output["genePositions"], self.output["peakPositions"]
        chromosomes = np.array(self.output["chromosomes"])[peak_positions["chromosome"][peaks]]
        tss = gene_positions["tss"][genes].astype(int)
        columns = {
            "#chrom1": chromosomes,
            "start1": peak_positions["start"][peaks].astype(int),
            "end1": peak_positions["end"][peaks].astype(int),
            "chrom2": chromosomes,
            "start2": np.maximum(tss - 1, 0),
            "end2": np.maximum(tss, 1),
            "name": links["gene"],
            "score": links["correlation"],
            "strand1": ".",
            "strand2": np.where(gene_positions["strand"][genes] > 0, "+", "-"),
            "q_value": links["q_value"],
        }
        return write_csv(pd.DataFrame(columns), path, index=False, sep="\t", newline="\n")


def links(
    data: MultimodalData,
    atac: AnnData | None = None,
    *,
    key: LabelSource = "metacell",
    window: int = 100000,
    genes: Sequence[str] | None = None,
    annotation: str | os.PathLike[str] | None = None,
    dubious: Literal["keep", "drop"] = "keep",
    covariation: Literal["between", "within"] | None = None,
    fdr: float = 0.05,
    groupby: str | Sequence[str] | Literal[False] | None = None,
    key_added: str = "links",
    layer: str | None = None,
    modality: Sequence[str] = _MODALITIES,
    seed: int = 0,
) -> LinksResult:
    """Find peaks whose accessibility follows a nearby gene more closely than distant peaks do.

    Writes the result to `uns["metacell_lab"]`.

    Parameters
    ----------
    data
        Cells with metacell labels, or metacells: a MuData, one matrix of genes and peaks with
        `var["feature_types"]`, or with `atac` the AnnData of genes.
    atac
        The AnnData of peaks. Cells are matched by barcode.
    key
        The `obs` column of metacell labels, or the labels themselves.
    window
        The maximum distance in base pairs from the transcription start site to a peak's center.
    genes
        The genes to test. By default, all that have a position.
    annotation
        A GTF, GFF or BED file of gene positions, gzipped or not. By default they come from `var`.
    dubious
        Whether the main columns use dubious metacells. With verdicts, the result has both cases.
    covariation
        Whether to test differences between cell states, or covariation within them. By default it
        is chosen from the data.
    fdr
        The q-value below which a pair is a link.
    groupby
        `obs` columns within which the labels were assigned, as after one run for each sample.
    key_added
        The key of the stored result.
    layer
        The location of the raw counts in both modalities. By default they are found by value.
    modality
        The two modalities, which are always genes and peaks.
    seed
        The same seed draws the same background peaks.

    Returns
    -------
    `.table` has every tested pair, and `.links` the significant ones. `.select(gene=, peak=)` draws
    a locus and a scatter plot. `.to_bedpe` and `.to_csv` export them.
    """
    if atac is not None:
        data = {"rna": data, "atac": atac}  # type: ignore[dict-item]
    return run_job("links", locals())


def _plan(adata: AnnData, options: Options) -> Plan:
    notes: list[str] = []
    matrices = find_aligned_counts(adata, options["layer"], _MODALITIES, notes)
    gene_var, peak_var = matrices["rna"].var, matrices["atac"].var
    peaks = read_peak_positions(peak_var)
    genes = read_gene_positions(gene_var, options["annotation"], peaks["chromosome"], notes)
    spellings = peaks["chromosome"].dropna().drop_duplicates()
    spellings = spellings[~normalize_chromosomes(spellings).duplicated()]
    chromosomes = pd.Index(normalize_chromosomes(spellings))

    def encode_positions(table: pd.DataFrame) -> dict[str, object]:
        codes = chromosomes.get_indexer(pd.Index(normalize_chromosomes(table["chromosome"])))
        coordinates = {name: table[name].to_numpy(float) for name in table.columns[1:]}
        return coordinates | {
            "chromosome": np.where(table.isna().any(axis=1), -1, codes).astype(np.int32)
        }

    requested = options["genes"]
    metacells = read_row_metacells(adata, options["key"], options["groupby"], notes)
    resolved = {
        "metacells": metacells,
        "verdicts": read_row_verdicts(adata, metacells, options, notes),
        "geneNames": get_gene_names(gene_var),
        "peakNames": get_gene_names(peak_var),
        "chromosomes": spellings.tolist(),
        "genePositions": encode_positions(genes),
        "peakPositions": encode_positions(peaks),
        "geneColumns": requested and resolve_gene_indices(gene_var, requested, "genes", notes),
    }
    return Plan(resolved, matrices["rna"], notes, matrices={"atac": matrices["atac"]})


register_job(links, _plan, LinksResult)
