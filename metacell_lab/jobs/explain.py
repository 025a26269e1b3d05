"""Explains the verdict of one metacell."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError, format_suggestion
from ..io.counts import find_counts
from ..io.feature_types import Modality
from ..io.labels import Factor, LabelSource
from ..io.metacell_labels import read_metacells
from ..io.objects import MultimodalData
from ..io.verdicts import read_verdicts
from ..plan import Options, Plan, register_job
from ..results import Result
from ..runtime.run import run_job
from .detect import create_feature_input, read_cell_annotations


class Explanation(Result):
    """One metacell along its main axis, the first principal component of its cells."""

    @property
    def drivers(self) -> pd.Series:
        """The correlation with the axis of the genes that follow it most closely."""
        return pd.Series(self.output["loadings"], self.output["genes"], name="loading")

    @property
    def cells(self) -> pd.Series:
        """Each member's score on the axis. The sign is its side."""
        subject = self.output["subject"]
        return pd.Series(subject["axis"], subject["names"], name="axis")

    @property
    def composition(self) -> pd.DataFrame:
        """The cell count of each label on the low and on the high side of the axis."""
        return self.get_table("composition")


def _find_level(metacells: Factor, label: str, option: str) -> int:
    if label not in metacells["levels"]:
        hint = format_suggestion(label, metacells["levels"])
        raise MetacellError(f"{option}={label!r} is not the label of a metacell.{hint}")
    return metacells["levels"].index(label)


def _find_comparison_levels(
    adata: AnnData, options: Options, metacells: Factor
) -> NDArray[np.int32]:
    if options["beside"] is not None:
        return np.array([_find_level(metacells, options["beside"], "beside")], np.int32)
    known = read_verdicts(adata, options["key"], metacells) or []
    return np.flatnonzero([verdict == "trustworthy" for verdict in known]).astype(np.int32)


def _plan(adata: AnnData, options: Options) -> Plan:
    counts = find_counts(adata, options["layer"], options["modality"])
    notes = [*counts.notes]
    key = options["key"]
    metacells = read_metacells(adata, key, options["groupby"], notes)
    return Plan(
        input={
            "metacells": metacells,
            "subject": _find_level(metacells, options["metacell"], "metacell"),
            "comparisonLevels": _find_comparison_levels(adata, options, metacells),
            "cellNames": [str(name) for name in adata.obs_names],
            "annotations": [
                {"column": column, "labels": labels}
                for column, labels in read_cell_annotations(adata, key).items()
            ],
            **create_feature_input(counts, options, notes),
        },
        counts=counts,
        notes=notes,
    )


def explain(
    adata: MultimodalData,
    key: LabelSource = "metacell",
    metacell: str | None = None,
    *,
    beside: str | None = None,
    n_genes: int = 30,
    features: Sequence[str] | None = None,
    n_features: int = 2000,
    correlation: Literal["pearson", "spearman"] = "pearson",
    groupby: str | Sequence[str] | None = None,
    key_added: str | None = None,
    layer: str | None = None,
    modality: Modality = "rna",
    seed: int = 0,
) -> Explanation:
    """Show why a metacell is dubious: its driver genes, and its cells along its main axis.

    Writes nothing.

    Parameters
    ----------
    adata
        Cells, with raw counts in `X`, a layer or `raw`.
    key
        The `obs` column of metacell labels.
    metacell
        The label of the metacell to explain, as in the index of `detect`'s table.
    beside
        The label of a metacell to compare with. By default, the trustworthy one nearest in size.
    n_genes
        How many driver genes to show.
    key_added
        If given, the result is stored under this key in `uns["metacell_lab"]`.
    features, n_features, correlation, groupby, layer, modality, seed
        As in `detect`.
    """
    return run_job("explain", locals())


register_job(explain, _plan, Explanation)
