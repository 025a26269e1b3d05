"""Genes whose expression follows time, and the position of each metacell in time."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, cast

import numpy as np
import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..io.counts import Counts, find_counts
from ..io.design import DesignOption, StudyDesign, resolve_design
from ..io.factors import format_label, to_factor
from ..io.fractions import read_fractions
from ..io.genes import get_gene_names, match_genes
from ..io.labels import LabelSource, read_labels
from ..io.metacell_labels import read_metacells
from ..io.objects import get_obs
from ..io.origin import get_metacell_sizes
from ..io.source_cells import find_source_cells
from ..plan import Options, Plan, register_job
from ..results import Result
from ..runtime.run import run_job
from .cell_columns import read_cell_column, read_pure_donors
from .trends_times import encode_times, map_labels_to_times

_MAX_UNPARTITIONED_ROWS = 20_000

type _EngineInput = dict[str, object]


class TrendsResult(Result):
    """The genes that follow time, and the metacells' positions in time."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """The tested genes by ascending p-value: `gene`, `correlation`, `p_value`, `q_value`."""
        return self.get_table()

    @cached_property
    def metacells(self) -> pd.DataFrame:
        """By metacell: `ctet`, from 0 for the earliest time to 1 for the latest, and `size`."""
        return self.get_table("metacells")

    @cached_property
    def smoothed(self) -> pd.DataFrame:
        """The genes of `table` by 36 values of cTET. Each curve is scaled to the range 0 to 1."""
        grid = pd.Index(self.output["grid"], name="ctet")
        values = self.output["smoothed"].reshape(-1, len(grid))
        return pd.DataFrame(values, pd.Index(self.table["gene"]), grid)


def trends(
    data: AnnData,
    time: LabelSource,
    order: Iterable[str] | None = None,
    *,
    key: LabelSource = "metacell",
    donor: DesignOption = None,
    permutations: int = 1000,
    key_added: str = "trends",
    layer: str | None = None,
    modality: Literal["rna", "atac"] = "rna",
    seed: int = 0,
) -> TrendsResult:
    """Order metacells in time, and find the genes whose expression follows time.

    P-values come from permuting time labels: between donors if each donor has one time, within
    donors if they have several, and between cells if there are no donors.

    Parameters
    ----------
    data
        Cells with raw counts, or metacells from `ml.aggregate`.
    time
        The `obs` column of sampling times: numbers, an ordered category, or labels that differ
        only in a number, such as "12h" and "24h".
    order
        The labels of `time` from the earliest to the latest. Other labels are excluded.
    key
        For cells, the `obs` column of metacell labels. If `obs` has no column "metacell", each row
        is its own metacell.
    donor
        The `obs` column of the replicates. By default it is proposed from `obs`; False disables it.
    permutations
        The number of permutations of the time labels.
    key_added
        The key of the result in `uns["metacell_lab"]`.
    layer
        The location of the raw counts: a layer, "X" or "raw". By default they are found by value.
    modality
        Whether the columns are genes or chromatin peaks.
    seed
        The seed of the permutations.

    Returns
    -------
    TrendsResult
        `.table` has the test of each gene, `.metacells` the cTET of each metacell, and `.smoothed`
        each gene's curve along cTET.

    Writes
    ------
    `uns["metacell_lab"]`.
    """
    return run_job("trends", locals())


def _read_source_cells(
    data: AnnData, options: Options, design: StudyDesign
) -> tuple[_EngineInput, Counts] | None:
    """Read the cells behind metacells, which give exact time mixtures and unmixed donors."""
    time = options["time"]
    is_column = isinstance(time, str) and time in data.obs.columns
    if not is_column or design.provided or options["layer"]:
        return None
    if (source := find_source_cells(data)) is None:
        return None
    names = filter(None, [time, design.donor])
    columns = [read_cell_column(data, source, name, design) for name in names]
    known = [column for column in columns if column is not None]
    if len(known) < len(columns):
        return None
    matches = match_genes(source.counts.var, get_gene_names(cast("pd.DataFrame", data.var)))
    return {
        "times": encode_times(known[0], options["order"]),
        "metacells": source.metacells,
        "donors": to_factor(known[1]) if design.donor else None,
        "columns": np.unique(matches[matches >= 0]),
    }, source.counts


def _read_rows(
    data: AnnData, options: Options, design: StudyDesign, notes: list[str]
) -> tuple[_EngineInput, Counts]:
    values = read_labels(data, options["time"], "time", notes)
    key, order, sizes = options["key"], options["order"], get_metacell_sizes(get_obs(data))
    if not (isinstance(key, str) and key == "metacell" and key not in data.obs.columns):
        metacells = read_metacells(data, key, None, notes)
    elif sizes is None and data.n_obs > _MAX_UNPARTITIONED_ROWS:
        raise MetacellError(
            f"data has {data.n_obs:,} cells and no metacell labels; the limit is "
            f"{_MAX_UNPARTITIONED_ROWS:,}. Run ml.partition first, or name the labels with key=."
        )
    else:
        metacells = {"codes": np.arange(data.n_obs, dtype=np.int32), "levels": list(data.obs_names)}
    mixture = None
    if (fractions := read_fractions(data, values)) is not None:
        labels = pd.Series(pd.Categorical(fractions.columns, fractions.columns), name=values.name)
        is_ordered = isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered
        values = values.map(format_label, na_action="ignore").astype(labels.dtype)
        times = map_labels_to_times(labels.cat.as_ordered() if is_ordered else labels, order)
        ordered = sorted(times, key=times.__getitem__)
        mixture = {
            "times": [times[label] for label in ordered],
            "fractions": [fractions[label].to_numpy(np.float64) for label in ordered],
        }
        values, order = values.map(times).astype(float), None
    counts = find_counts(data, options["layer"], options["modality"])
    return {
        "times": encode_times(values, order),
        "metacells": metacells,
        "donors": read_pure_donors(data, design, notes),
        "sizes": None if sizes is None else np.asarray(sizes, np.float64),
        "mixture": mixture,
        "columns": np.arange(len(counts.var), dtype=np.int32),
    }, counts


def _create_plan(data: AnnData, options: Options) -> Plan:
    notes: list[str] = []
    design = resolve_design(data, options, notes)
    rows, counts = _read_source_cells(data, options, design) or _read_rows(
        data, options, design, notes
    )
    shared: _EngineInput = {"sizes": None, "mixture": None, "geneNames": get_gene_names(counts.var)}
    return Plan(shared | rows, counts, [*counts.notes, *notes], design=design)


register_job(trends, _create_plan, TrendsResult)
