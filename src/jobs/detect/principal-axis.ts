import { maxIndex, range } from 'd3-array';
import { type Block, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import type { Observation } from './metacell';

/** The first principal component of a metacell's z-scores. */
export interface PrincipalAxis {
  /** Each cell's score, scaled to unit variance. */
  readonly scores: Float32Array;
  /** Each selected feature's correlation with `scores`. The largest in magnitude is positive. */
  readonly loadings: Float32Array;
}

/** Power iteration converges quickly for dubious metacells, which have a large eigengap. */
const MAX_ITERATIONS = 40;

/** The sum of the rows of `matrix`, weighted by `weights`. */
function combineRows(
  matrix: Block<Float32Array>,
  width: number,
  weights: Float32Array,
): Float32Array {
  return withArena(arena => {
    const sum = arena.f32(width);
    kernels.combineRows(matrix.ptr, weights.length, width, arena.f32(weights).ptr, sum.ptr);
    return sum.copy();
  });
}

function computeDotProduct(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

function scaleToNorm(vector: Float32Array, length: number): Float32Array {
  const scale = length / Math.sqrt(computeDotProduct(vector, vector));
  const scaled = new Float32Array(vector.length);
  for (let i = 0; i < vector.length; i++) scaled[i] = vector[i] * scale || 0;
  return scaled;
}

function computeLeadingEigenvector(gram: Block<Float32Array>, order: number): Float32Array {
  const largestRow = maxIndex(range(order), row =>
    kernels.sumOfSquares(gram.at(row * order), order),
  );
  let vector = scaleToNorm(gram.copy(largestRow * order, (largestRow + 1) * order), 1);
  for (let step = 0, change = 1; step < MAX_ITERATIONS && change > 1e-6; step++) {
    const next = scaleToNorm(combineRows(gram, order, vector), 1);
    change = 1 - computeDotProduct(next, vector);
    vector = next;
  }
  return vector;
}

export function computePrincipalAxis(cellCount: number, observed: Observation): PrincipalAxis {
  const { z, gram, width, selected, order, isFeatureGram } = observed;
  const vector = computeLeadingEigenvector(gram, order);
  const scores = new Float32Array(cellCount).map((_, cell) =>
    isFeatureGram ? computeDotProduct(vector, z.view.subarray(cell * width)) : vector[cell],
  );
  const unitScores = scaleToNorm(scores, Math.sqrt(cellCount - 1));
  const sums = combineRows(z, width, unitScores).subarray(0, selected.length);
  const sign = Math.sign(sums.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a)));
  return {
    scores: unitScores.map(score => sign * score),
    loadings: sums.map(sum => (sign * sum) / (cellCount - 1)),
  };
}

/** The `count` columns with the largest absolute loadings, descending. */
export function selectTopLoadings({ loadings }: PrincipalAxis, count: number): number[] {
  const columns: number[] = [];
  for (let column = 0; column < loadings.length; column++) {
    const strength = Math.abs(loadings[column]);
    let index = columns.length;
    while (index > 0 && strength > Math.abs(loadings[columns[index - 1]])) index--;
    if (index === count) continue;
    columns.splice(index, 0, column);
    columns.length = Math.min(columns.length, count);
  }
  return columns;
}
