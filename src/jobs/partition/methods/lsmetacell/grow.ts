import { range } from '../../../../engine/core/matrix/csr';
import { Random } from '../../../../engine/core/stats/random';
import type { CellSampler } from './samplers';
import { UnassignedCells } from './unassigned';

export interface GrowthInput {
  readonly librarySizes: Float64Array;
  /** Each cell's contribution to the target: its library size, or 1 in the primary variant. */
  readonly weights: Float64Array;
  readonly metacellCount: number;
  readonly seed: number;
}

/**
 * Algorithm 1: each metacell starts from the unassigned cell with the lowest library size, and
 * samples cells until its weight is nearest to the target. The R package uses a fixed target, which
 * leaves an arbitrary remainder. Here the target is recomputed from the remaining weight, so the
 * last metacell has the same weight as the first.
 */
export function growMetacells(input: GrowthInput, sampler: CellSampler): Int32Array {
  const { librarySizes, weights } = input;
  const random = new Random(input.seed);
  const unassigned = new UnassignedCells(weights.length);
  const labels = new Int32Array(weights.length);
  let remainingWeight = weights.reduce((sum, weight) => sum + weight, 0);
  const mean = remainingWeight / input.metacellCount;
  const shallowestFirst = range(0, weights.length).sort(
    (a, b) => librarySizes[a] - librarySizes[b] || a - b,
  );

  let metacell = -1;
  for (const first of shallowestFirst) {
    if (!unassigned.has(first)) continue;
    // A remainder below half the mean weight joins the preceding metacell.
    if (remainingWeight >= mean / 2) metacell++;
    const remainingCount = Math.round(remainingWeight / mean);
    const target = remainingCount > 1 ? remainingWeight / remainingCount : Infinity;
    const sampleNext = sampler(unassigned, random);
    const isUndersized = (total: number) => total < Math.max(target, mean) / 2;
    let total = 0;
    for (let cell = first; ;) {
      labels[cell] = metacell;
      unassigned.remove(cell);
      total += weights[cell];
      if (total >= target || unassigned.size === 0) break;
      cell = sampleNext(cell);
      const overshoots = total + weights[cell] - target > target - total;
      if (overshoots && !isUndersized(total)) break;
    }
    remainingWeight -= total;
  }
  return labels;
}
