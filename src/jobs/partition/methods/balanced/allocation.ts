import { sum } from 'd3-array';
import { SHALLOW_FRACTION } from '../../tables';

/** The target coefficient of variation (CV) of library size. A lower target reduces purity. */
export const TARGET_CV = 0.066;

/** A set of microclusters whose cells share no metacell with other cells. */
export interface Region {
  readonly microclusters: number[];
  readonly cellCount: number;
  /** The total library size, in units of the target library size of one metacell. */
  readonly depth: number;
}

export function isShallow({ depth }: Region): boolean {
  return depth < SHALLOW_FRACTION;
}

/**
 * Returns the sum of squared depth errors if the region has `allocation` metacells of equal depth.
 */
function computeDepthError({ depth }: Region, allocation: number): number {
  return ((depth - allocation) * (depth - allocation)) / allocation;
}

function getBestAllocation(region: Region): number {
  const lower = Math.max(1, Math.floor(region.depth));
  return Math.min(
    lower + Number(computeDepthError(region, lower + 1) < computeDepthError(region, lower)),
    region.cellCount,
  );
}

/**
 * Allocates `total` metacells to minimize the depth error. Each region gets from 1 to `cellCount`
 * metacells.
 */
export function allocateMetacells(regions: readonly Region[], total: number): number[] {
  // The error is convex, so greedy steps from each region's own optimum reach the joint optimum.
  const allocations = regions.map(getBestAllocation);
  const surplus = total - sum(allocations);
  const step = Math.sign(surplus);
  for (let remaining = Math.abs(surplus); remaining > 0; remaining--) {
    let [best, minChange] = [-1, Infinity];
    regions.forEach((region, i) => {
      const allocation = allocations[i] + step;
      if (allocation < 1 || allocation > region.cellCount) return;
      const change =
        computeDepthError(region, allocation) - computeDepthError(region, allocations[i]);
      if (change < minChange) [best, minChange] = [i, change];
    });
    if (best < 0) break;
    allocations[best] += step;
  }
  return allocations;
}

/** Returns the CV of depth that results from rounding the allocations to integers. */
export function computeRoundingCv(regions: readonly Region[], total: number): number {
  const allocations = allocateMetacells(regions, total);
  return Math.sqrt(sum(regions, (region, i) => computeDepthError(region, allocations[i])) / total);
}

/**
 * Returns the rounding CV that counts against `TARGET_CV`. If shallow regions alone raise it above
 * the target, it is computed from the other regions, rescaled to the remaining metacells.
 */
export function computeEffectiveRoundingCv(regions: readonly Region[], total: number): number {
  const overall = computeRoundingCv(regions, total);
  const full = regions.filter(region => !isShallow(region));
  const remaining = total - (regions.length - full.length);
  if (overall <= TARGET_CV || full.length === 0 || remaining < full.length) return overall;
  const scale = remaining / sum(full, region => region.depth);
  const scaled = full.map(region => ({ ...region, depth: scale * region.depth }));
  return Math.min(overall, computeRoundingCv(scaled, remaining));
}

export function mergeRegions(regions: readonly Region[]): Region {
  return {
    microclusters: regions.flatMap(region => region.microclusters),
    cellCount: sum(regions, region => region.cellCount),
    depth: sum(regions, region => region.depth),
  };
}
