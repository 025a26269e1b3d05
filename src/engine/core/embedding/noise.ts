import { type Arena, withArena } from '../kernels/arena';
import { exp, log } from '../kernels/math';
import { kernels } from '../kernels/wasm';
import type { ArenaCsr } from '../matrix/arena-csr';
import type { Eigenpairs } from '../linalg/krylov';
import type { ShiftedMatrix } from './pca';
import { computeColumnMoments, type Scaling } from './transform';

/** The statistics that distinguish components with structure from components with only noise. */
export interface Spectrum {
  /** The variance of the fitted cells along each component. */
  readonly variances: Float64Array;
  readonly noiseEdge: number;
  readonly isDepthDependent: boolean;
  /** Each component's cosine with the direction in which all features increase proportionally. */
  readonly closureCosines: Float64Array;
}

const EDGE_STEPS = 40;

/**
 * Returns E[s²] / E[s]² for the squared row norms s. It exceeds 1 if the noise level varies among
 * cells.
 */
function computeHeteroscedasticity(arena: Arena, { sparse, columnShifts }: ShiftedMatrix): number {
  const { indptr, indices, values, rows } = sparse;
  const scatters = arena.f64(rows);
  const meanNormSquared = columnShifts.view.reduce((sum, mean) => sum + mean * mean, 0);
  const csr = [indptr.ptr, indices.ptr, values.ptr, rows] as const;
  kernels.computeRowScatters(...csr, columnShifts.ptr, meanNormSquared, scatters.ptr);
  const sum = scatters.view.reduce((a, b) => a + b);
  return (rows * scatters.view.reduce((a, b) => a + b * b, 0)) / (sum * sum) || 1;
}

/**
 * Returns the maximum variance of a component if the columns are independent: the Marchenko-Pastur
 * edge for column variances v, min over m of 1 / m + sum(v / (1 - v m)) / rows.
 */
export function computeNoiseEdge(matrix: ShiftedMatrix): number {
  return withArena(arena => {
    const { rows } = matrix.sparse;
    const { sums, squares } = computeColumnMoments(arena, matrix.sparse);
    const variances = squares.map((square, j) => (square - (sums[j] * sums[j]) / rows) / rows);
    const maxVariance = variances.reduce((a, b) => Math.max(a, b), 0);
    const weight = computeHeteroscedasticity(arena, matrix) / rows;
    let edge = Infinity;
    for (let step = 1; step < EDGE_STEPS && maxVariance > 0; step++) {
      // The minimizer approaches 1 / `maxVariance` as `rows` increases, so the grid is finest
      // there.
      const gridFraction = step / EDGE_STEPS;
      const m = (1 - gridFraction * gridFraction) / maxVariance;
      let sum = 0;
      for (let j = 0; j < variances.length; j++) sum += variances[j] / (1 - variances[j] * m);
      edge = Math.min(edge, 1 / m + weight * sum);
    }
    return edge;
  });
}

/**
 * Tests whether the expression profile depends on library size. Each gene's fraction of the counts
 * is regressed on log library size, with a sandwich variance. The sum of squared z-scores must
 * exceed its null mean by 6 standard deviations, and by the variance of 2 genes.
 */
export function testDepthDependence(counts: ArenaCsr, librarySizes: Float64Array): boolean {
  return withArena(arena => {
    const { indptr, indices, values, rows, columns } = counts;
    const logSizes = librarySizes.map(size => log(size / librarySizes[0]));
    const meanLog = logSizes.reduce((a, b) => a + b) / rows;
    const trend = logSizes.map(value => value - meanLog);
    const trendSquares = trend.reduce((sum, t) => sum + t * t, 0);
    const moments = arena.f32(4 * columns);
    const rowScales = arena.f32(librarySizes.map(size => 1 / size));
    const csr = [indptr.ptr, indices.ptr, values.ptr, rows] as const;
    kernels.addTrendMoments(...csr, rowScales.ptr, arena.f32(trend).ptr, moments.ptr);
    const sums = moments.view;
    let excess = 0;
    for (let offset = 0; offset < sums.length; offset += 4) {
      const mean = sums[offset] / rows;
      const variance = sums[offset + 3] - 2 * mean * sums[offset + 2] + mean * mean * trendSquares;
      if (variance > 1e-4 * sums[offset + 3])
        excess += (sums[offset + 1] * sums[offset + 1]) / variance - 1;
    }
    return excess > Math.max(6 * Math.sqrt(2 * columns), 2 * rows);
  });
}

/**
 * Returns the cosine of each axis with the closure direction. Fractions sum to 1, so variation in a
 * few abundant genes scales all other genes together, which changes ln(1 + x) in proportion to x /
 * (1 + x).
 */
export function computeClosureCosines(
  { values, vectors }: Eigenpairs,
  { scales, shifts }: Scaling,
): Float64Array {
  const change = scales.map((scale, j) => scale && scale * (1 - exp(-shifts[j] / scale)));
  const norm = Math.sqrt(change.reduce((sum, x) => sum + x * x, 0)) || 1;
  return values.map((_, axis) => {
    let product = 0;
    for (let j = 0; j < change.length; j++)
      product += change[j] * vectors[axis * change.length + j];
    return product / norm;
  });
}
