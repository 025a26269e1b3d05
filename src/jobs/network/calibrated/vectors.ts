// Small array operations of the calibrated method.
import { quickselect } from 'd3-array';
import { exp } from '../../../engine/core/kernels/math';

type NumberArray = Int32Array | Float32Array | Float64Array;

/** The ascending indices of the elements other than 0. */
export function findNonZeroIndices(values: ArrayLike<number>): Int32Array {
  const indices = [];
  for (let i = 0; i < values.length; i++) if (values[i] !== 0) indices.push(i);
  return Int32Array.from(indices);
}

/** A vector of `length` zeros with `values` at `indices`. */
export function scatterValues(
  values: ArrayLike<number>,
  indices: ArrayLike<number>,
  length: number,
): Float32Array {
  const vector = new Float32Array(length);
  for (let i = 0; i < indices.length; i++) vector[indices[i]] = values[i];
  return vector;
}

/** Adds `scale` times `terms` to `sums` element by element. */
export function addValues(sums: NumberArray, terms: ArrayLike<number>, scale = 1): void {
  for (let i = 0; i < sums.length; i++) sums[i] += scale * terms[i];
}

/** The order statistic at `fraction`. It reorders `values`. */
export function selectQuantile(values: NumberArray, fraction: number): number {
  const index = Math.floor(fraction * (values.length - 1));
  return quickselect(values, index)[index];
}

/** The indices of the `count` largest values, descending. It is fast where `count` is small. */
export function findLargestIndices(values: ArrayLike<number>, count: number): Int32Array {
  const indices = new Int32Array(Math.min(count, values.length));
  const largest = new Float64Array(indices.length).fill(-Infinity);
  const last = indices.length - 1;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value <= largest[last]) continue;
    let slot = last;
    for (; slot > 0 && largest[slot - 1] < value; slot--) {
      largest[slot] = largest[slot - 1];
      indices[slot] = indices[slot - 1];
    }
    largest[slot] = value;
    indices[slot] = i;
  }
  return indices;
}

export function computeLogistic(logOdds: number): number {
  return 1 / (1 + exp(-logOdds));
}
