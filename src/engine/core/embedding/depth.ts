import { withArena } from '../kernels/arena';
import { log } from '../kernels/math';
import { kernels } from '../kernels/wasm';

function computeDotProduct(x: Float64Array, y: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < x.length; i++) sum += x[i] * y[i];
  return sum;
}

/**
 * Returns orthonormal polynomials of log library size up to `degree`, or fewer if the sizes have
 * few distinct values.
 */
function computeDepthPolynomials(librarySizes: Float64Array, degree: number): Float64Array[] {
  const logSizes = librarySizes.map(size => log(size / librarySizes[0]));
  const polynomials: Float64Array[] = [];
  const next = new Float64Array(logSizes.length).fill(1);
  while (polynomials.length <= degree) {
    const initialNormSquared = computeDotProduct(next, next);
    for (const polynomial of polynomials) {
      const projection = computeDotProduct(next, polynomial);
      for (let i = 0; i < next.length; i++) next[i] -= projection * polynomial[i];
    }
    const residualNormSquared = computeDotProduct(next, next);
    if (residualNormSquared <= 1e-9 * initialNormSquared) break;
    const norm = Math.sqrt(residualNormSquared);
    const polynomial = new Float64Array(next.length);
    for (let i = 0; i < next.length; i++) {
      polynomial[i] = next[i] / norm;
      next[i] *= logSizes[i];
    }
    polynomials.push(polynomial);
  }
  return polynomials;
}

/**
 * Regresses a polynomial of log library size out of each component in place, and returns the slopes
 * on each orthonormal term. The usual correction for LSI drops the first component, which also
 * removes the cell types that differ along it.
 */
export function regressOutDepth(
  scores: Float32Array,
  librarySizes: Float64Array,
  degree = 1,
): Float32Array[] {
  const cellCount = librarySizes.length;
  const dimensions = scores.length / cellCount;
  return withArena(arena => {
    const points = arena.f32(scores);
    const slopes = computeDepthPolynomials(librarySizes, degree).map(polynomial => {
      const slopeBuffer = arena.f32(dimensions);
      kernels.regressOutTrend(
        points.ptr,
        cellCount,
        dimensions,
        arena.f32(polynomial).ptr,
        slopeBuffer.ptr,
      );
      return slopeBuffer.copy();
    });
    scores.set(points.view);
    return slopes;
  });
}
