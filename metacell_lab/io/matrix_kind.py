"""Classifies a matrix as counts or normalized values, from a sample of its rows."""

from enum import Enum
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .row_reader import Block

# log1p of a count per million is below this value, also in base 2.
_MAX_LOG_VALUE = 20
_RELATIVE_TOLERANCE = 1e-3


class MatrixKind(Enum):
    COUNTS = "counts"
    FRACTIONAL = "fractional values, possibly corrected counts"
    NORMALIZED = "values normalized to a constant total"
    LOG = "log-normalized values"
    SCALED = "scaled values, some negative"
    EMPTY = "no positive value"


def _is_constant(totals: list[float]) -> bool:
    return len(totals) > 1 and max(totals) - min(totals) < _RELATIVE_TOLERANCE * max(totals)


def _are_multiples_of_minimum(row: NDArray[np.float64]) -> bool:
    """Test for integer multiples of the row minimum, as in counts divided by a size factor."""
    steps = np.unique(row)[:4] / row.min()
    return bool((np.abs(steps - steps.round()) < _RELATIVE_TOLERANCE * steps).all())


def _is_log_normalized(rows: list[NDArray[np.float64]]) -> bool:
    varied = [row for row in rows if 2 * row.min() < row.max() or len(np.unique(row)) > 2]
    for log_of_base in (1, np.log(2), np.log(10)):
        if _is_constant([np.expm1(row * log_of_base).sum() for row in rows]):
            return True
        if sum(
            _are_multiples_of_minimum(np.expm1(row * log_of_base)) for row in varied
        ) > 0.6 * len(varied):
            return True
    return False


def classify_matrix(sample: Block) -> MatrixKind:
    """Ignore a NaN or negative value among integers: the reader reports it with its cell."""
    values = sample.values.astype(np.float64)
    is_positive = np.isfinite(values) & (values > 0)
    positive = values[is_positive]
    if not len(positive):
        return MatrixKind.EMPTY
    if (positive == positive.round()).all():
        return MatrixKind.COUNTS
    if np.count_nonzero(values < 0) > 0.01 * len(values):
        return MatrixKind.SCALED
    spans = [slice(*bounds) for bounds in pairwise(sample.indptr)]
    rows = [row for span in spans if len(row := values[span][is_positive[span]])]
    if _is_constant([row.sum() for row in rows]):
        return MatrixKind.NORMALIZED
    return (
        MatrixKind.LOG
        if positive.max() < _MAX_LOG_VALUE and _is_log_normalized(rows)
        else MatrixKind.FRACTIONAL
    )
