// Seeds of strong modules: the principal components above the noise, rotated to be sparse.
import { takeValues } from '../../../engine/core/matrix/arrays';
import { withArena } from '../../../engine/core/kernels/arena';
import { kernels } from '../../../engine/core/kernels/wasm';
import { computeLeadingEigenpairs, KRYLOV_BLOCK_SIZE } from '../../../engine/core/linalg/krylov';
import type { CorrelationMatrix } from './correlations';
import { findLargestIndices, scatterValues } from './vectors';

const MAX_COMPONENTS = 40;
const SUBSPACE_SIZE = 96;
/** A component is kept above this multiple of the Marchenko-Pastur edge. */
const EDGE_MARGIN = 1.02;
const MAX_SWEEPS = 12;
const MAX_FINAL_SINE = 0.02;
const SEED_SIZE = 30;

/** Returns the unit eigenvectors above the noise, as rows of `size` values. */
function computeSignalComponents(
  { geneCount, size, values }: CorrelationMatrix,
  sampleSize: number,
  seed: number,
): Float32Array {
  const eigenpairs = withArena(arena => {
    const transposed = arena.f32(KRYLOV_BLOCK_SIZE * size);
    return computeLeadingEigenpairs({
      size,
      count: Math.min(MAX_COMPONENTS, size),
      subspaceSize: SUBSPACE_SIZE,
      seed,
      multiply: (block, out) => {
        kernels.transposeBlocks4x4(block, size, KRYLOV_BLOCK_SIZE, transposed.ptr);
        kernels.multiplyTransposed(values.ptr, size, transposed.ptr, KRYLOV_BLOCK_SIZE, size, out);
      },
    });
  });
  const edge = 1 + Math.sqrt(geneCount / sampleSize);
  const rank = eigenpairs.values.filter(value => value > EDGE_MARGIN * edge * edge).length;
  return eigenpairs.vectors.subarray(0, rank * size);
}

/** Rotates orthonormal rows by Jacobi sweeps to maximize the sum of their fourth powers. */
function rotateComponents(components: Float32Array, size: number): Float32Array[] {
  const rank = components.length / size;
  return withArena(arena => {
    const rows = arena.f32(components);
    for (let sweep = 0, maxSine = 1; sweep < MAX_SWEEPS && maxSine > MAX_FINAL_SINE; sweep++) {
      maxSine = 0;
      for (let i = 0; i < rank; i++) {
        for (let j = 0; j < i; j++) {
          const sine = kernels.rotateToQuartimax(rows.at(i * size), rows.at(j * size), size);
          maxSine = Math.max(maxSine, Math.abs(sine));
        }
      }
    }
    return Array.from({ length: rank }, (_, i) => rows.copy(i * size, (i + 1) * size));
  });
}

/** Returns the rotated components above the noise, each with one value for each gene. */
export function findComponents(
  matrix: CorrelationMatrix,
  sampleSize: number,
  seed: number,
): Float32Array[] {
  const components = computeSignalComponents(matrix, sampleSize, seed);
  return rotateComponents(components, matrix.size).map(axis => axis.slice(0, matrix.geneCount));
}

/** Returns gene weights for the positive and the negative pole of `component`. */
export function createPoleSeeds(component: Float32Array): Float32Array[] {
  return [1, -1].map(sign => {
    const pole = component.map(value => Math.max(sign * value, 0));
    const genes = findLargestIndices(pole, SEED_SIZE);
    return scatterValues(takeValues(pole, genes), genes, pole.length);
  });
}
