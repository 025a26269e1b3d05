import { padToLanes, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import { createCorrelationMatrix, type DenseExpression, createUnitVectors } from './pearson';

/** Like `correlateGenes`, but in single precision on the SIMD kernel, for many genes. */
export function correlateGenesSimd(
  expression: DenseExpression,
  rows: Int32Array,
  columns: Int32Array,
): Float32Array {
  const { geneIndices, width, values } = createUnitVectors(expression, rows, columns);
  const paddedCount = padToLanes(geneIndices.length);
  return withArena(arena => {
    const products = arena.f32(paddedCount * paddedCount);
    kernels.computeGram(arena.f32(values).ptr, paddedCount, width, products.ptr);
    const { view } = products;
    return createCorrelationMatrix(
      columns.length,
      geneIndices,
      (i, j) => view[i * paddedCount + j],
    );
  });
}
