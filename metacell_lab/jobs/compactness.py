"""The compactness job, which computes the SEACells metrics of any partition."""

from collections.abc import Sequence

import pandas as pd
from anndata import AnnData

from ..io.counts import find_counts
from ..io.feature_types import Modality
from ..io.labels import LabelSource, get_key_name
from ..io.metacell_labels import read_metacells
from ..io.objects import MultimodalData
from ..plan import Options, Plan, register_job
from ..results import Result
from ..runtime.run import run_job
from .partition_input import read_partition_input


class CompactnessResult(Result):
    """The compactness and separation of each metacell."""

    @property
    def table(self) -> pd.DataFrame:
        """One row per metacell: `size`, `compactness` and `separation`."""
        return self.get_table()


def compactness(
    adata: MultimodalData,
    key: LabelSource = "metacell",
    *,
    groupby: str | Sequence[str] | None = None,
    use_rep: str | None = None,
    exclude_genes: Sequence[str] | None = None,
    key_added: str | None = None,
    layer: str | None = None,
    modality: Modality = "rna",
    seed: int = 0,
) -> CompactnessResult:
    """Compute the SEACells compactness and separation of each metacell.

    Both are measured in one diffusion space of all cells, which does not depend on the partition.
    Writes the parameters and the table to ``uns["metacell_lab"]``.

    Parameters
    ----------
    adata
        Cells, with raw counts in ``X``, a layer or ``raw``.
    key
        The ``obs`` column of metacell labels, from any tool, or the labels themselves.
    groupby
        ``obs`` columns in whose groups equal labels denote different metacells.
    use_rep
        An ``obsm`` key from which to compute the diffusion space, instead of the counts.
    exclude_genes
        Genes to exclude from the embedding.
    key_added
        The key of the result in `uns["metacell_lab"]`. By default, `key`.
    layer
        The location of the raw counts: a layer, ``"X"`` or ``"raw"``. By default it is inferred.
    modality
        Whether the features are genes, chromatin peaks or antibodies.
    seed
        The same seed gives the same numbers, on any host and any number of workers.

    Returns
    -------
    CompactnessResult
        ``.table`` has ``compactness``, the variance within each metacell (lower is better), and
        ``separation``, the distance to the nearest other metacell (higher is better).
    """
    return run_job("compactness", locals())


def _plan(adata: AnnData, options: Options) -> Plan:
    counts = find_counts(adata, options["layer"], options["modality"])
    notes = list(counts.notes)
    name = get_key_name(adata, options["key"])
    metacells = read_metacells(adata, options["key"], options["groupby"], notes)
    resolved = read_partition_input(adata, counts, options, notes) | {
        "key": name,
        "metacells": metacells,
    }
    return Plan(resolved, counts, notes)


register_job(
    compactness,
    _plan,
    CompactnessResult,
    default_key=lambda adata, options: get_key_name(adata, options["key"]),
)
