"""Selects the matrix of raw counts by its values, and rejects an ambiguous choice."""

from enum import Enum, auto
from typing import NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import MetacellError
from .candidates import Candidate
from .matrix_kind import MatrixKind
from .origin import get_metacell_sizes
from .raw_var import match_rows
from .row_reader import SAMPLE_CELL_COUNT

type Candidates = dict[str, Candidate]

# A layer that has this fraction of the counts in `raw` gives valid library sizes by itself.
_MIN_LIBRARY_FRACTION = 0.8
# A cell with this fraction of the median number of detected genes is not an empty droplet.
_MIN_DETECTED_FRACTION = 0.1
_MIN_MISSING_CELL_COUNT = 3


class _Relation(Enum):
    EQUAL = auto()
    CORRECTED = auto()
    """The values are at most those of the other matrix, as after ambient RNA removal."""
    DIFFERENT = auto()


def _compare_samples(candidate: Candidate, reference: Candidate) -> tuple[_Relation, float]:
    """Compare the shared genes of sampled cells that `candidate` has values for.

    The second result is the fraction of `reference`'s counts that are in those genes.
    """
    cells = candidate.reader.get_sample_cells()
    values = candidate.reader.sample.to_csr(len(candidate.var))
    expected = reference.reader.read_sample(cells).to_csr(len(reference.var))
    has_values = np.flatnonzero(values.sum(axis=1) > 0)
    columns = match_rows(candidate.var, reference.var)
    values, expected = values[has_values][:, columns >= 0], expected[has_values]
    shared = expected[:, columns[columns >= 0]]
    library_fraction = float(shared.sum() / max(expected.sum(), 1))
    differences = (values - shared).data
    if not differences.any():
        return _Relation.EQUAL, library_fraction
    is_corrected = (differences < 1e-3).all() and values.sum() > 0.5 * shared.sum()
    return _Relation.CORRECTED if is_corrected else _Relation.DIFFERENT, library_fraction


def describe_candidates(candidates: Candidates) -> str:
    return "; ".join(candidate.describe() for candidate in candidates.values())


def _reject_ambiguous(cause: str, *choices: Candidate) -> NoReturn:
    options = " or ".join(f"layer={candidate.name!r}" for candidate in choices)
    raise MetacellError(f"{cause}. Pass {options}.")


def find_missing_cell(candidate: Candidate, candidates: Candidates) -> tuple[int, str] | None:
    """Detect cells that are empty in `candidate` only, as in a layer that one study lacked.

    Return the first such row and the expression of a matrix that has it.
    """
    others = [
        other
        for other in candidates.values()
        if other is not candidate and other.all_var is candidate.all_var
    ]
    if not others or len(empty := candidate.reader.find_empty_rows()) < _MIN_MISSING_CELL_COUNT:
        return None
    cells = empty[:: len(empty) // SAMPLE_CELL_COUNT + 1]
    for other in others:
        if other.kind not in (MatrixKind.SCALED, MatrixKind.EMPTY):
            typical_count = np.median(np.diff(other.reader.sample.indptr))
            block = other.reader.read_sample(cells).to_csr(len(other.var))
            has_values = (block > 0).sum(axis=1) > _MIN_DETECTED_FRACTION * typical_count
            if has_values.sum() >= _MIN_MISSING_CELL_COUNT:
                return int(cells[has_values.argmax()]), other.expression
    return None


def _is_sum_of_fractions(candidate: Candidate, obs: pd.DataFrame) -> bool:
    """Test whether fractional values are still the sums that `aggregate` returned."""
    if candidate.kind is not MatrixKind.FRACTIONAL or get_metacell_sizes(obs) is None:
        return False
    totals: NDArray[np.float64] = candidate.reader.sample.to_csr(len(candidate.var)).sum(axis=1)
    library_sizes = obs["library_size"].to_numpy(float)[candidate.reader.get_sample_cells()]
    return bool(((totals >= 0.5 * library_sizes) & (totals <= 1.001 * library_sizes)).all())


def _select_primary(candidates: Candidates, obs: pd.DataFrame) -> Candidate | None:
    """Return `layers["counts"]` or `X`, whichever first holds counts."""
    primary = (candidates[name] for name in ("counts", "X") if name in candidates)
    return next(
        (c for c in primary if c.kind is MatrixKind.COUNTS or _is_sum_of_fractions(c, obs)), None
    )


def _prefer_wider_raw(primary: Candidate, raw: Candidate) -> Candidate:
    """Library sizes must include all genes, but `raw` must not undo a correction."""
    relation, library_fraction = _compare_samples(primary, raw)
    if relation is _Relation.EQUAL:
        return raw
    if library_fraction < _MIN_LIBRARY_FRACTION:
        _reject_ambiguous(
            f"{primary.expression} has {len(primary.var):,} of the {len(raw.var):,} genes in "
            "raw.X, which is too few for library sizes, and its counts differ from those in raw.X",
            primary,
            raw,
        )
    return primary


def _reject_corrected_alternative(selected: Candidate, candidates: Candidates) -> None:
    for name in ("counts", "X"):
        if (other := candidates.get(name)) is None:
            continue
        if other.kind is MatrixKind.COUNTS:
            return
        is_fractional = other.kind is MatrixKind.FRACTIONAL
        if is_fractional and _compare_samples(other, selected)[0] is _Relation.CORRECTED:
            cause = f"{other.expression} holds corrected counts, and {selected.describe()}"
            _reject_ambiguous(f"{cause} before correction", other, selected)


def _select_other(candidates: Candidates) -> Candidate | None:
    others = [candidate for candidate in candidates.values() if candidate.kind is MatrixKind.COUNTS]
    if any(_compare_samples(other, others[0])[0] is not _Relation.EQUAL for other in others[1:]):
        _reject_ambiguous("Several different matrices hold counts", *others)
    return others[0] if others else None


def select_candidate(candidates: Candidates, obs: pd.DataFrame) -> Candidate | None:
    """Return the matrix to use when `layer` is None, or None if no matrix holds counts."""
    gene_count = len(candidates["X"].var)
    wider = (c for c in candidates.values() if len(c.var) > gene_count)
    raw = next((c for c in wider if c.kind is MatrixKind.COUNTS), None)
    primary = _select_primary(candidates, obs)
    selected = _prefer_wider_raw(primary, raw) if primary and raw else primary or raw
    if (selected := selected or _select_other(candidates)) is None:
        return None
    _reject_corrected_alternative(selected, candidates)
    if find_missing_cell(selected, candidates):
        for other in candidates.values():
            is_complete = other.kind is MatrixKind.COUNTS and not find_missing_cell(
                other, candidates
            )
            if is_complete and _compare_samples(selected, other)[0] is _Relation.EQUAL:
                return other
    return selected
