"""Fits the number of engine workers to the available memory."""

import logging

from ..io import limits
from ..io.reader import MAX_CACHED_NON_ZEROS
from ..plan import Plan

_ENGINE_BYTES = 100e6
_BYTES_PER_CELL = 200
_CACHED_BYTES_PER_VALUE = 4
# A worker takes 20 MB when idle, and about 300 MB for its largest batch.
_IDLE_WORKER_BYTES = 20e6
_BATCH_BYTES_PER_VALUE = 28
_MAX_BATCH_VALUES = 10e6

_logger = logging.getLogger(__name__)


def estimate_engine_memory(cell_count: int, non_zero_count: int, worker_count: int) -> float:
    """Return the bytes that a job needs. Each worker holds one batch of cells at a time."""
    batch_values = min(non_zero_count, worker_count * _MAX_BATCH_VALUES)
    return (
        _ENGINE_BYTES
        + _BYTES_PER_CELL * cell_count
        + _CACHED_BYTES_PER_VALUE * min(non_zero_count, MAX_CACHED_NON_ZEROS)
        + _IDLE_WORKER_BYTES * worker_count
        + _BATCH_BYTES_PER_VALUE * batch_values
    )


def select_worker_count(plan: Plan, max_count: int) -> int:
    """Return the largest count up to `max_count` that fits in memory. Raises if one does not."""
    if not (matrices := plan.get_matrices().values()):
        return max_count
    cell_count = max(len(counts.cells) for counts in matrices)
    non_zero_count = sum(counts.source.count_non_zeros() for counts in matrices)
    available_bytes = limits.get_available_memory()
    count = max_count
    while count > 1 and estimate_engine_memory(cell_count, non_zero_count, count) > available_bytes:
        count -= 1
    limits.require_memory(
        estimate_engine_memory(cell_count, non_zero_count, count),
        f"A job on {cell_count:,} cells",
        'Delete objects that you no longer need, or open the file with backed="r".',
    )
    if count < max_count:
        _logger.warning("Using %d of %d workers, because memory is limited.", count, max_count)
    return count
