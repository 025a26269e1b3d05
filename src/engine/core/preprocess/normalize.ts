import type { Arena } from '../kernels/arena';
import { kernels } from '../kernels/wasm';
import type { ArenaCsr } from '../matrix/arena-csr';
import type { Modality } from './features';
import type { CountStatistics } from './count-statistics';

/** Counts are scaled to this library size before their logarithm is taken. */
export const TARGET_LIBRARY_SIZE = 1e4;

/** The normalization weight of each feature: cellCount / total for a peak (TF-IDF), else 1. */
export function computeFeatureWeights(
  statistics: CountStatistics,
  modality: Modality,
  features: Int32Array,
): Float32Array {
  return Float32Array.from(features, feature =>
    modality === 'atac' ? statistics.cellCount / (statistics.totals[feature] || 1) : 1,
  );
}

/** Replaces each count, in place, by ln(1 + 10,000 weight count / library size). */
export function logNormalize(
  arena: Arena,
  { indptr, indices, values, rows, columns }: ArenaCsr,
  librarySizes: Float64Array,
  weights: Float32Array = new Float32Array(columns).fill(1),
): void {
  const rowScales = arena.f32(librarySizes.map(size => TARGET_LIBRARY_SIZE / size));
  kernels.scaleEntries(
    indptr.ptr,
    indices.ptr,
    values.ptr,
    rows,
    rowScales.ptr,
    arena.f32(weights).ptr,
  );
  kernels.log1pAll(values.ptr, indptr.view[rows]);
}
