import { mean } from 'd3-array';

/** The target of a metacell's cell count or total weight, and its bounds. */
export interface Bounds {
  readonly low: number;
  readonly target: number;
  readonly high: number;
}

/** The size targets of one pile. A cell's weight is its library size. */
export interface SizeTargets {
  readonly weights: Float64Array;
  /** A metacell with fewer cells is dissolved. */
  readonly minSize: number;
  readonly size: Bounds;
  readonly weight: Bounds;
}

const MIN_METACELL_SIZE = 12;

/** The weight target is `size` cells of mean weight, so that both targets give the same gamma. */
export function createSizeTargets(weights: Float64Array, size: number): SizeTargets {
  const weight = size * mean(weights)!;
  const low = Math.max(1, Math.floor(size / 2));
  return {
    weights,
    minSize: Math.min(MIN_METACELL_SIZE, low),
    size: { low, target: size, high: Math.max(2 * size - 1, size + 1) },
    weight: { low: weight / 2, target: weight, high: 2 * weight },
  };
}

/** Returns the middle of the range of metacell counts that satisfy both pairs of bounds. */
export function getSeedCount(
  { size, weight }: SizeTargets,
  cellCount: number,
  totalWeight: number,
): number {
  const minCount = Math.ceil(Math.max(cellCount / size.high, totalWeight / weight.high));
  const maxCount = Math.ceil(Math.min(cellCount / size.low, totalWeight / weight.low));
  return Math.min(cellCount, Math.round((minCount + maxCount) / 2));
}
