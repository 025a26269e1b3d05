// The null of the mcRigor package and paper, which permutes each cell's z-scores among features.
import type { Arena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import type { Random } from '../../engine/core/stats/random';
import { computeDistance, Int16Matrix, computeStandardizedDistance } from './distance';
import type { Observation } from './metacell';

/**
 * Computes mcDiv and `drawCount` null draws.
 *
 * Fisher-Yates dominates the run time, so one round of shuffles serves several draws. A shuffled
 * row rotated by a random offset is again uniformly shuffled, and one set of column permutations is
 * uniform for each new matrix. Each draw therefore has exactly the package's distribution, and the
 * draws of one round are nearly independent.
 */
export function runPermutationTest(
  arena: Arena,
  cellCount: number,
  observed: Observation,
  drawCount: number,
  random: Random,
): { mcdiv: number; draws: Float32Array } {
  const { z, width, selected, varyingCount } = observed;
  const featureCount = selected.length;
  const length = cellCount * width;
  const byRow = new Int16Matrix(arena, cellCount, width);
  const byColumn = new Int16Matrix(arena, cellCount, width);
  // |z| is below sqrt(cellCount), and centering can double it.
  const scale = byRow.getQuantizationScale(2 * Math.sqrt(cellCount));
  const unit = 1 / (scale * scale * (cellCount - 1));
  const base = arena.scratch(2 * length);
  const permutation = arena.scratch(4 * length);
  kernels.quantize(z.ptr, length, scale, base);

  kernels.createColumnPermutation(permutation, cellCount, width, random.uint32());
  kernels.applyPermutation(base, permutation, length, byColumn.values.ptr);
  const mcdiv =
    observed.distance /
    computeStandardizedDistance(byColumn.computeGramNorm(), featureCount, varyingCount);

  const drawsPerRound = Math.min(25, Math.ceil(featureCount / 16));
  const draws = new Float32Array(drawCount).map((_, draw) => {
    if (draw % drawsPerRound === 0) {
      kernels.shuffleRows(base, cellCount, featureCount, width, random.uint32());
      if (draw > 0) kernels.createColumnPermutation(permutation, cellCount, width, random.uint32());
    }
    kernels.rotateRows(base, cellCount, featureCount, width, random.uint32(), byRow.values.ptr);
    kernels.centerColumns(byRow.values.ptr, cellCount, width);
    kernels.applyPermutation(byRow.values.ptr, permutation, length, byColumn.values.ptr);
    return (
      computeDistance(byRow.computeGramNorm(), unit, featureCount) /
      computeDistance(byColumn.computeGramNorm(), unit, featureCount)
    );
  });
  return { mcdiv, draws };
}
