"""Detects metacell labels that were assigned separately in each sample and then concatenated.

Such labels repeat: every run has a metacell 1. A joint partition of well-mixed samples also has
every label in every sample, so repetition alone is no evidence. Two things are: each sample using
the first labels in proportion to its size, and a label's cells being less similar between samples
than within one.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np
import pandas as pd
from anndata import AnnData
from natsort import index_natsorted
from numpy.typing import NDArray

from ..errors import MetacellError
from .column_names import is_label_name
from .counts import find_counts
from .factors import Factor, to_factor
from .modalities import find_aligned_counts, get_modality_objects
from .objects import get_obs
from .row_reader import Indices, RowReader

type _Floats = NDArray[np.float64]

# The fraction of the labels up to its last one that a sample must use. Filters may remove a few.
_MIN_USED_FRACTION = 0.9
# The odds against a joint partition leaving exactly the last labels unused.
_MIN_PREFIX_ODDS = 1e4
_MAX_SAMPLED_LABEL_COUNT = 40
_MAX_CELLS_PER_LABEL = 24
_FEATURE_COUNT = 500
# The between-sample similarity of a label's cells, relative to that within a sample, is about 1 in
# a joint partition and about 0 for separate runs.
_MAX_SIMILARITY_RATIO = 0.4
# A relative gap lies in [-1, 1]. For random labels its mean is 0 and this is about its deviation.
_NULL_GAP_DEVIATION = 0.8
_MIN_Z_SCORE = 2.9


class RepeatedLabelsError(MetacellError):
    """The same labels name different metacells in each group of `columns`."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = list(columns)


def _iterate_samples(obs: pd.DataFrame) -> Iterator[tuple[str, Factor]]:
    """Yield the columns that may identify samples: by name, or by having contiguous levels."""
    for name, values in obs.items():
        is_named = is_label_name(str(name), samples_only=True)
        is_text = isinstance(values.dtype, pd.CategoricalDtype | pd.StringDtype)
        if is_named or (is_text and values.iloc[:20].nunique() == 1):
            samples = to_factor(values.astype(str) if values.dtype == object else values)
            run_count = 1 + np.count_nonzero(np.diff(samples["codes"]))
            if len(samples["levels"]) > 1 and (is_named or run_count == len(samples["levels"])):
                yield str(name), samples


def _summarize_samples(cells: pd.DataFrame) -> pd.DataFrame | None:
    """Return each sample's cell count and label count, if every sample uses the first labels."""
    table = cells.groupby("sample", sort=False)["rank"].agg(["size", "max"])
    table["max"] += 1
    if (table["size"] < _MIN_USED_FRACTION * table["max"]).any():
        return None
    table["used"] = cells.drop_duplicates().groupby("sample", sort=False).size()
    is_prefix = table["used"].sum() >= _MIN_USED_FRACTION * table["max"].sum()
    return table if is_prefix and len(table) > 1 else None


def _has_proportional_prefixes(table: pd.DataFrame) -> bool:
    """Test whether each sample uses exactly the first labels, in proportion to its size."""
    if (table["used"] < table["max"]).any():
        return False
    label_counts = table["max"].to_numpy()
    # Numbering by first cell gives a joint partition growing prefixes, so only shorter ones count.
    bounds = zip(np.maximum.accumulate(label_counts).tolist(), label_counts.tolist(), strict=True)
    odds = math.prod(math.comb(total, used) for total, used in bounds if used <= 0.8 * total)
    mean_sizes = (table["size"] / table["max"])[label_counts > 1]
    return odds >= _MIN_PREFIX_ODDS and mean_sizes.max() < 2 * mean_sizes.min()


def _read_profiles(reader: RowReader, members: list[Indices]) -> list[_Floats]:
    """Return the log-normalized variable features of each group of cells."""
    counts = reader.read_sample(np.concatenate(members)).to_csr(reader.shape[1])
    totals = np.maximum(counts.sum(axis=1), 1)
    scales = np.repeat(np.median(totals) / totals, np.diff(counts.indptr))
    counts.data = np.log1p(counts.data * scales)
    variances = counts.power(2).mean(axis=0) - counts.mean(axis=0) ** 2
    profiles = counts[:, np.argsort(-variances, kind="stable")[:_FEATURE_COUNT]].toarray()
    return np.split(profiles, np.cumsum([len(cells) for cells in members])[:-1])


def _compare_samples(reader: RowReader, cells: pd.DataFrame, max_label_count: int) -> _Floats:
    """Return how well the difference of adjacent labels replicates within and between two samples.

    Tools may number metacells by cell type, which the difference of adjacent labels removes.
    """
    sizes = cells.groupby(["rank", "sample"]).size().unstack(fill_value=0)
    ranks = sizes.index[(sizes >= 2).all(axis=1)][:max_label_count]
    if len(ranks) < 3:
        return np.empty((0, 2))
    # Cells are often sorted by type, which would correlate the halves of any label.
    groups = (
        cells[cells["rank"].isin(ranks)].sample(frac=1, random_state=0).groupby(["sample", "rank"])
    )
    profiles = _read_profiles(
        reader, [g.index.to_numpy()[:_MAX_CELLS_PER_LABEL] for _, g in groups]
    )
    halves = np.array([[part[::2].mean(axis=0), part[1::2].mean(axis=0)] for part in profiles])
    halves = halves.reshape(2, len(ranks), 2, -1)  # Sample, label, half, feature.
    differences = np.diff(halves, axis=1)
    within = (differences[:, :, 0] * differences[:, :, 1]).sum(axis=-1).mean(axis=0)
    between = differences.mean(axis=2).prod(axis=0).sum(axis=-1)
    return np.column_stack([within, between])


def _has_unrelated_cells(adata: AnnData, cells: pd.DataFrame, table: pd.DataFrame) -> bool:
    try:
        if names := list(get_modality_objects(adata) or ())[:1]:
            reader = find_aligned_counts(adata, None, names, [])[names[0]].source
        else:
            reader = find_counts(adata, None).source
    except MetacellError:
        return False
    similarities = np.empty((0, 2))
    samples = table.sort_values("size", ascending=False, kind="stable").index
    for pair in batched(samples[:_MAX_SAMPLED_LABEL_COUNT], 2, strict=False):
        if len(pair) == 2 and (count := _MAX_SAMPLED_LABEL_COUNT - len(similarities)) > 2:
            compared = _compare_samples(reader, cells[cells["sample"].isin(pair)], count)
            similarities = np.concatenate([similarities, compared])
    if len(similarities) < 3:
        return False
    within, between = similarities.T
    # Relative gaps keep one pair of very different metacells from dominating the variance.
    gaps = (within - between) / (np.abs(within) + np.abs(between) + 1e-12)
    is_significant = gaps.mean() * math.sqrt(len(gaps)) > _MIN_Z_SCORE * _NULL_GAP_DEVIATION
    return bool(is_significant and between.mean() < _MAX_SIMILARITY_RATIO * within.mean())


def reject_repeated_labels(adata: AnnData, metacells: Factor, groupby: Sequence[object]) -> None:
    """Raise an error if the same labels name different metacells in different samples."""
    ranks = np.argsort(index_natsorted(metacells["levels"]))[metacells["codes"]]
    columns = sorted(_iterate_samples(get_obs(adata)), key=lambda item: -len(item[1]["levels"]))
    for name, samples in columns:
        cells = pd.DataFrame({"sample": samples["codes"], "rank": ranks})
        cells = cells[(metacells["codes"] >= 0) & (samples["codes"] >= 0)]
        if (table := _summarize_samples(cells)) is not None and (
            _has_proportional_prefixes(table) or _has_unrelated_cells(adata, cells, table)
        ):
            names = [*(column for column in groupby if isinstance(column, str)), name]
            raise RepeatedLabelsError(
                f"key: the same labels name different metacells in each level of obs[{name!r}], "
                f"as after one run per sample. Pass groupby={names!r} to separate them, or "
                "groupby=False to merge them.",
                names,
            )
