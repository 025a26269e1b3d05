import type { Arena } from '../../../../engine/core/kernels/arena';
import { kernels } from '../../../../engine/core/kernels/wasm';
import { selectColumns, loadCsr } from '../../../../engine/core/matrix/arena-csr';
import { type Counts, type Csr, range } from '../../../../engine/core/matrix/csr';
import type { Embedding } from '../../../../engine/core/neighbors/points';
import type { Similarity } from './samplers';

const PSEUDOCOUNT = 1e-5;

/**
 * Returns the Pearson correlation between cells of log2(count + 1e-5). It is computed on ln(1 +
 * count / 1e-5), which is an affine function of that value and preserves sparsity.
 */
export function createCountCorrelation(
  arena: Arena,
  counts: Counts,
  excluded: Int32Array,
): Similarity {
  let matrix = loadCsr(arena, counts);
  if (excluded.length > 0) {
    const isExcluded = new Set(excluded);
    const includedGenes = range(0, counts.columns).filter(gene => !isExcluded.has(gene));
    matrix = selectColumns(arena, matrix, includedGenes);
  }
  const { indptr, indices, values, rows, columns } = matrix;
  const [scales, weights] = [arena.f32(rows), arena.f32(columns)];
  scales.view.fill(1 / PSEUDOCOUNT);
  weights.view.fill(1);
  kernels.scaleEntries(indptr.ptr, indices.ptr, values.ptr, rows, scales.ptr, weights.ptr);
  kernels.log1pAll(values.ptr, indptr.view[rows]);
  const [sums, squares, dense] = [arena.f64(rows), arena.f64(rows), arena.f32(columns)];
  kernels.computeRowMoments(indptr.ptr, values.ptr, rows, sums.ptr, squares.ptr);
  const totals = sums.copy();
  const norms = squares.view.map((sum, a) => Math.sqrt(sum - (totals[a] * totals[a]) / columns));
  return (a, b) => {
    const product = kernels.multiplySparseRows(
      indptr.ptr,
      indices.ptr,
      values.ptr,
      a,
      b,
      dense.ptr,
    );
    const norm = norms[a] * norms[b];
    return norm > 0 ? (product - (totals[a] * totals[b]) / columns) / norm : 0;
  };
}

/** Returns the cosine similarity between cells, after the embedding is centered. */
export function createEmbeddingCosine({ dimensions, values }: Embedding): Similarity {
  const cellCount = values.length / dimensions;
  const center = new Float64Array(dimensions);
  values.forEach((value, index) => (center[index % dimensions] += value / cellCount));
  const centered = values.map((value, index) => value - center[index % dimensions]);
  const computeProduct = (a: number, b: number): number => {
    let sum = 0;
    for (let d = 0; d < dimensions; d++)
      sum += centered[a * dimensions + d] * centered[b * dimensions + d];
    return sum;
  };
  const norms = new Float64Array(cellCount).map((_, cell) => Math.sqrt(computeProduct(cell, cell)));
  return (a, b) => computeProduct(a, b) / (norms[a] * norms[b]) || 0;
}

/** Selects the rows and columns of ascending `cells`. */
export function selectSubmatrix(matrix: Csr, cells: Int32Array): Csr {
  const localIndices = new Int32Array(matrix.columns).fill(-1);
  cells.forEach((cell, localIndex) => (localIndices[cell] = localIndex));
  const capacity = cells.reduce(
    (sum, cell) => sum + matrix.indptr[cell + 1] - matrix.indptr[cell],
    0,
  );
  const indptr = new Int32Array(cells.length + 1);
  const [indices, values] = [new Int32Array(capacity), new Float32Array(capacity)];
  let entryCount = 0;
  cells.forEach((cell, row) => {
    for (let k = matrix.indptr[cell]; k < matrix.indptr[cell + 1]; k++) {
      indices[entryCount] = localIndices[matrix.indices[k]];
      if (indices[entryCount] >= 0) values[entryCount++] = matrix.values[k];
    }
    indptr[row + 1] = entryCount;
  });
  const size = cells.length;
  return {
    rows: size,
    columns: size,
    indptr,
    indices: indices.slice(0, entryCount),
    values: values.slice(0, entryCount),
  };
}
