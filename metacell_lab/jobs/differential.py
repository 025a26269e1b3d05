"""Differential expression between conditions."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal

import pandas as pd
import scipy.sparse as sp
from anndata import AnnData

from ..io.design import DesignOption
from ..io.labels import LabelSource
from ..plan import register_job
from ..results import Result
from ..runtime.run import run_job
from .differential_plan import plan_differential


class DifferentialResult(Result):
    """The test of each gene between conditions."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each gene of each contrast, by ascending p-value within a contrast."""
        return self.get_table()

    @property
    def significant(self) -> pd.DataFrame:
        """The rows of `table` whose `q_value` is below `fdr`."""
        return self.table[self.table["q_value"] < self.output["fdr"]]

    @property
    def contrasts(self) -> pd.DataFrame:
        """The model and the number of significant genes of each level in each group."""
        return self.get_table("contrasts")

    @property
    def skipped(self) -> pd.DataFrame:
        """The groups that could not be tested, with the reason."""
        return self.get_table("skipped")

    @property
    def comparison(self) -> pd.DataFrame | None:
        """With `dubious="drop"`, the effect of dropping, and of dropping as many at random."""
        return self.find_table("comparison")

    @property
    def loss(self) -> pd.DataFrame | None:
        """With `dubious="drop"`, the dropped cells of each donor, condition and cell type."""
        return self.find_table("loss")

    @property
    def enrichment(self) -> pd.DataFrame | None:
        """With `gene_sets`, their enrichment among the upregulated and the downregulated genes."""
        return self.find_table("enrichment")

    @property
    def pseudobulk(self) -> AnnData:
        """The summed counts that were tested, with one row for each replicate."""
        sums = self.output["sums"]
        parts = (sums["values"].astype("float32"), sums["indices"], sums["indptr"])
        return AnnData(
            sp.csr_matrix(parts, (sums["rows"], sums["columns"]), copy=True),
            self.get_table("replicates").rename(index=str),
            pd.DataFrame(index=self.output["genes"]),
        )


def differential(
    data: AnnData,
    condition: DesignOption = None,
    *,
    reference: str | None = None,
    donor: DesignOption = None,
    groupby: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    dubious: Literal["keep", "drop"] = "keep",
    unit: Literal["donor", "metacell"] = "donor",
    gene_sets: str | os.PathLike[str] | Mapping[str, Iterable[str]] | None = None,
    fdr: float = 0.05,
    min_cells: int = 1,
    batch: DesignOption = None,
    cell_type: DesignOption = None,
    key: LabelSource = "metacell",
    key_added: str = "differential",
    layer: str | None = None,
    modality: Literal["rna", "atac"] = "rna",
    seed: int = 0,
    client: object = None,
) -> DifferentialResult:
    """Find genes that differ between conditions, by DESeq2's algorithm on donor sums.

    Pairing by donor is detected. Writes the result to `uns["metacell_lab"]`.

    Parameters
    ----------
    data
        Cells or metacells, with raw counts.
    condition
        The `obs` column whose levels are compared. By default it is proposed from `obs`.
    reference
        The level that the others are compared with. By default, one that names a control, such as
        "ctrl" or "healthy", or else the first.
    donor
        The `obs` column of biological replicates. By default it is proposed from `obs`.
    groupby
        `obs` columns, such as cell type, whose groups are tested separately.
    covariates
        Numeric or categorical `obs` columns to adjust for, such as age or sex.
    dubious
        "drop" tests without the dubious metacells, and compares the result with keeping all and
        with dropping as many at random.
    unit
        "metacell" treats each metacell as a replicate, as the mcRigor paper does. It ranks genes,
        but its p-values are invalid.
    gene_sets
        A GMT file or a dict of gene lists, tested against the genes that go up and down.
    fdr
        The q-value below which a gene is significant. Independent filtering is tuned to it.
    min_cells
        Replicates with fewer cells are omitted.
    batch
        The `obs` column of technical batches, which the model adjusts for. By default it is
        proposed from `obs`; False disables it.
    cell_type
        The `obs` column of cell types, by which the loss from `dubious="drop"` is reported.
    key
        On cells, the metacell labels that `dubious="drop"` and `unit="metacell"` use.
    key_added
        The key of the stored result.
    layer
        The location of the raw counts: a layer, "X" or "raw". By default they are found by value.
    modality
        Whether the columns are genes or chromatin peaks.
    seed
        The seed of the random control of `dubious="drop"`.
    client
        A Dask client, whose workers run the tasks. The result is the same.

    Returns
    -------
    `.table` has `gene`, `level`, `base_mean`, `log2_fold_change`, `lfc_se`, `p_value`, `q_value`
    and with `groupby` also `group`. `.select(gene=, group=)` plots one gene in each donor.
    """
    return run_job("differential", locals())


register_job(differential, plan_differential, DifferentialResult)
