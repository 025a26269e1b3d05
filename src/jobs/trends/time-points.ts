// Discrete time points, and the position of each metacell among them.
import { bisectRight, mean, sum } from 'd3-array';
import { groupIndicesByCode } from '../../engine/core/matrix/factor';

/** A time with more distinct values is continuous, and is binned at its quantiles. */
const MAX_TIME_POINTS = 50;
const BIN_COUNT = 20;

export interface TimePoints {
  /** Each row's index in `times`, or -1. */
  readonly codes: Int32Array;
  /** Ascending. */
  readonly times: number[];
}

/** `times` has one value for each row, or NaN. */
export function createTimePoints(times: Float64Array): TimePoints {
  const sorted = [...times.filter(Number.isFinite).sort()];
  let lowerBounds = [...new Set(sorted)];
  if (lowerBounds.length > MAX_TIME_POINTS) {
    const quantiles = Array.from({ length: BIN_COUNT }, (_, bin) => bin / BIN_COUNT);
    lowerBounds = [...new Set(quantiles.map(p => sorted[Math.floor(p * sorted.length)]))];
  }
  const codes = Int32Array.from(times, time =>
    Number.isFinite(time) ? bisectRight(lowerBounds, time) - 1 : -1,
  );
  const members = groupIndicesByCode(codes, lowerBounds.length);
  return { codes, times: members.map(rows => mean(rows, row => times[row])!) };
}

/**
 * cTET, from each time point's number of cells in each metacell. Time points get equal weight. With
 * F the cumulative fraction of a metacell, it is 1 - sum(F(t) (last - t)) / sum(last - t).
 */
export function computeCtet(cellCounts: Float64Array[], times: number[]): Float64Array {
  const remaining = times.map(time => times.at(-1)! - time);
  const pureValues = times.map((_, point) => sum(remaining.slice(0, point)) / sum(remaining));
  const totals = cellCounts.map(counts => sum(counts));
  return cellCounts[0].map((_, metacell) => {
    const fractions = cellCounts.map((counts, point) => counts[metacell] / (totals[point] || 1));
    const total = sum(fractions);
    return total > 0
      ? sum(fractions, (fraction, point) => (fraction / total) * pureValues[point])
      : NaN;
  });
}
