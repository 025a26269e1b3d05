import type { Arena } from '../kernels/arena';
import { kernels } from '../kernels/wasm';
import type { ArenaCsr } from '../matrix/arena-csr';
import { logNormalize, TARGET_LIBRARY_SIZE } from '../preprocess/normalize';
import type { ShiftedMatrix } from './pca';

/**
 * The transform that is applied to counts before PCA.
 * - `log`: ln(1 + 10,000 weight count / library size), centered. With peak weights it is TF-IDF.
 * - `zscore`: the same, divided by each feature's standard deviation.
 * - `damped`: scaled to the median library size and divided by sqrt(variance + 0.07), which
 *   keeps the sampling noise of rare genes from being inflated as it is by z-scores.
 */
export type Transform = 'log' | 'zscore' | 'damped';

const DAMPING = 0.07;

/** The constants of a transform, fitted to one set of cells and applicable to any other. */
export interface Scaling {
  readonly weights: Float32Array;
  readonly scales: Float32Array;
  readonly shifts: Float32Array;
}

/** Returns the sum and the sum of squares of each column. */
export function computeColumnMoments(
  arena: Arena,
  { indptr, indices, values, rows, columns }: ArenaCsr,
): { sums: Float64Array; squares: Float64Array } {
  const moments = arena.f64(2 * columns);
  kernels.addColumnMoments(indices.ptr, values.ptr, indptr.view[rows], moments.ptr);
  const pairs = moments.view;
  return {
    sums: Float64Array.from({ length: columns }, (_, column) => pairs[2 * column]),
    squares: Float64Array.from({ length: columns }, (_, column) => pairs[2 * column + 1]),
  };
}

function createShiftedMatrix(
  arena: Arena,
  sparse: ArenaCsr,
  { scales, shifts }: Scaling,
): ShiftedMatrix {
  const { indptr, indices, values, rows } = sparse;
  const ones = arena.f32(new Float32Array(rows).fill(1));
  kernels.scaleEntries(indptr.ptr, indices.ptr, values.ptr, rows, ones.ptr, arena.f32(scales).ptr);
  return { sparse, rowShifts: ones, columnShifts: arena.f32(shifts) };
}

/** Fits the transform to `counts` and applies it in place. */
export function fitTransform(
  arena: Arena,
  counts: ArenaCsr,
  librarySizes: Float64Array,
  transform: Transform,
  featureWeights: Float32Array,
): { matrix: ShiftedMatrix; scaling: Scaling } {
  const { rows } = counts;
  const depth =
    transform === 'damped' ? librarySizes.slice().sort()[rows >> 1] : TARGET_LIBRARY_SIZE;
  const weights = featureWeights.map(weight => (weight * depth) / TARGET_LIBRARY_SIZE);
  logNormalize(arena, counts, librarySizes, weights);
  const { sums, squares } = computeColumnMoments(arena, counts);
  const scales = Float32Array.from(sums, (sum, column) => {
    if (transform === 'log') return 1;
    const scatter = squares[column] - (sum * sum) / rows;
    if (scatter <= 1e-9 * squares[column]) return 0;
    return 1 / Math.sqrt(scatter / (rows - 1) + (transform === 'damped' ? DAMPING : 0));
  });
  const shifts = scales.map((scale, column) => (scale * sums[column]) / rows);
  const scaling = { weights, scales, shifts };
  return { matrix: createShiftedMatrix(arena, counts, scaling), scaling };
}

/** Applies a fitted transform to `counts` in place. */
export function applyTransform(
  arena: Arena,
  counts: ArenaCsr,
  librarySizes: Float64Array,
  scaling: Scaling,
): ShiftedMatrix {
  logNormalize(arena, counts, librarySizes, scaling.weights);
  return createShiftedMatrix(arena, counts, scaling);
}
