import { withArena } from '../../../../engine/core/kernels/arena';
import { exp, pow } from '../../../../engine/core/kernels/math';
import { kernels } from '../../../../engine/core/kernels/wasm';
import { loadCsr } from '../../../../engine/core/matrix/arena-csr';
import { computeLeadingEigenpairs, KRYLOV_BLOCK_SIZE } from '../../../../engine/core/linalg/krylov';
import { type Graph, buildUnionGraph } from '../../../../engine/core/neighbors/graph';
import type { Neighbors } from '../../../../engine/core/neighbors/search';
import type { Embedding } from '../../../../engine/core/neighbors/points';

export const DIFFUSION_NEIGHBOR_COUNT = 29;
const AXIS_COUNT = 9;
const KRYLOV_VECTORS = 96;
/** Each connected component has eigenvalue 1. This cap keeps λ / (1 - λ) finite. */
const MAX_EIGENVALUE = 0.9999;

/**
 * Returns each cell's distance to the neighbor at `quantile` of its list, or 1 if that distance is
 * 0.
 */
export function computeBandwidths({ k, distances }: Neighbors, quantile: number): Float64Array {
  const rank = Math.max(0, Math.round(k * quantile) - 1);
  return new Float64Array(distances.length / k).map((_, cell) => distances[cell * k + rank] || 1);
}

/** Computes S = D^(-1/2) W D^(-1/2) in place, and returns the square roots of the degrees D. */
function normalizeGraph({ rows, indptr, indices, values }: Graph): Float32Array {
  const roots = new Float32Array(rows).map((_, cell) => {
    let degree = 0;
    for (let k = indptr[cell]; k < indptr[cell + 1]; k++) degree += values[k];
    return Math.sqrt(degree);
  });
  for (let cell = 0; cell < rows; cell++) {
    for (let k = indptr[cell]; k < indptr[cell + 1]; k++)
      values[k] /= roots[cell] * roots[indices[k]];
  }
  return roots;
}

function normalizeVector(vector: Float32Array): Float32Array {
  const norm = Math.sqrt(vector.reduce((sum, x) => sum + x * x, 0));
  return vector.map(x => x / norm);
}

/**
 * Returns the leading eigenpairs of S orthogonal to `trivial`. A power of S separates the
 * eigenvalues near 1.
 */
function computeDiffusionEigenpairs(graph: Graph, trivial: Float32Array, seed: number) {
  const size = graph.rows;
  const power = Math.min(2 * Math.floor(size / 512) + 1, 21);
  return withArena(arena => {
    const { indptr, indices, values } = loadCsr(arena, graph);
    const shift = arena.f32(trivial).ptr;
    const scratch = arena.f32(size * KRYLOV_BLOCK_SIZE).ptr;
    const multiplyOnce = (from: number, to: number) =>
      kernels.multiplyShiftedByPanel(
        indptr.ptr,
        indices.ptr,
        values.ptr,
        size,
        size,
        shift,
        shift,
        from,
        to,
      );
    const multiply = (panel: number, out: number) => {
      multiplyOnce(panel, out);
      for (let exponent = 1; exponent < power; exponent += 2) {
        multiplyOnce(out, scratch);
        multiplyOnce(scratch, out);
      }
    };
    const count = Math.min(AXIS_COUNT, size - 1);
    const pairs = computeLeadingEigenpairs({
      size,
      count,
      subspaceSize: KRYLOV_VECTORS,
      seed,
      multiply,
    });
    return { ...pairs, values: pairs.values.map(value => pow(Math.max(value, 0), 1 / power)) };
  });
}

/** Palantir's multiscale space: eigenvectors 2 to 10 of the diffusion operator, times λ / (1 - λ). */
export function computeDiffusionSpace(neighbors: Neighbors, seed: number): Embedding {
  const widths = computeBandwidths(neighbors, 1 / 3);
  const graph = buildUnionGraph(
    neighbors,
    (cell, _, distance) => exp(-distance / widths[cell]),
    (a, b) => a + b,
  );
  const roots = normalizeGraph(graph);
  const eigenpairs = computeDiffusionEigenpairs(graph, normalizeVector(roots), seed);
  const dimensions = eigenpairs.values.length;
  const values = new Float32Array(graph.rows * dimensions);
  eigenpairs.values.forEach((eigenvalue, axis) => {
    const vector = normalizeVector(
      roots.map((root, cell) => eigenpairs.vectors[axis * graph.rows + cell] / root),
    );
    const capped = Math.min(eigenvalue, MAX_EIGENVALUE);
    vector.forEach((x, cell) => (values[cell * dimensions + axis] = (x * capped) / (1 - capped)));
  });
  return { dimensions, values };
}
