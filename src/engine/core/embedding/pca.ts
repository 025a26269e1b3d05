import { type Arena, type Block, withArena } from '../kernels/arena';
import { kernels } from '../kernels/wasm';
import type { ArenaCsr } from '../matrix/arena-csr';
import {
  type Eigenpairs,
  computeLeadingEigenpairs,
  KRYLOV_BLOCK_SIZE,
  interleaveVectors,
} from '../linalg/krylov';

/** The dense matrix `sparse - rowShifts columnShiftsᵀ`, which is never formed. */
export interface ShiftedMatrix {
  readonly sparse: ArenaCsr;
  readonly rowShifts: Block<Float32Array>;
  readonly columnShifts: Block<Float32Array>;
}

/** The Krylov subspace has twice the requested component count, and at least this many vectors. */
const MIN_KRYLOV_VECTORS = 96;

function getKernelArguments({ sparse, rowShifts, columnShifts }: ShiftedMatrix) {
  const { indptr, indices, values, rows, columns } = sparse;
  return [
    indptr.ptr,
    indices.ptr,
    values.ptr,
    rows,
    columns,
    rowShifts.ptr,
    columnShifts.ptr,
  ] as const;
}

/** Returns the leading right singular vectors, with the variance of the rows along each. */
export function computePrincipalAxes(
  matrix: ShiftedMatrix,
  componentCount: number,
  seed: number,
): Eigenpairs {
  const { rows, columns } = matrix.sparse;
  const axisCount = Math.max(1, Math.min(componentCount, rows - 1, columns));
  const { values, vectors } = computeLeadingEigenpairs({
    size: columns,
    count: axisCount,
    subspaceSize: Math.min(Math.max(2 * axisCount, MIN_KRYLOV_VECTORS), rows + KRYLOV_BLOCK_SIZE),
    seed,
    multiply: (panel, out) =>
      kernels.multiplyCovarianceByPanel(...getKernelArguments(matrix), panel, out),
  });
  return { values: values.map(value => Math.max(value, 0) / Math.max(rows - 1, 1)), vectors };
}

function projectOnPanel(arena: Arena, matrix: ShiftedMatrix, axes: Float32Array): Float32Array {
  const { rows, columns } = matrix.sparse;
  const panel = arena.f32(columns * KRYLOV_BLOCK_SIZE);
  interleaveVectors(axes, columns, columns, panel.view);
  const scores = arena.f32(rows * KRYLOV_BLOCK_SIZE);
  kernels.multiplyShiftedByPanel(...getKernelArguments(matrix), panel.ptr, scores.ptr);
  return scores.view;
}

/** Returns the row-major scores of the rows on each axis. */
export function projectOnAxes(
  matrix: ShiftedMatrix,
  { values, vectors }: Eigenpairs,
): Float32Array {
  const { rows, columns } = matrix.sparse;
  const axisCount = values.length;
  const scores = new Float32Array(rows * axisCount);
  for (let firstAxis = 0; firstAxis < axisCount; firstAxis += KRYLOV_BLOCK_SIZE) {
    const width = Math.min(KRYLOV_BLOCK_SIZE, axisCount - firstAxis);
    withArena(arena => {
      const axes = vectors.subarray(firstAxis * columns, (firstAxis + width) * columns);
      const panelScores = projectOnPanel(arena, matrix, axes);
      for (let row = 0; row < rows; row++) {
        for (let k = 0; k < width; k++)
          scores[row * axisCount + firstAxis + k] = panelScores[row * KRYLOV_BLOCK_SIZE + k];
      }
    });
  }
  return scores;
}
