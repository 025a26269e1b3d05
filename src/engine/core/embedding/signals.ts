import { decomposeSymmetric } from '../linalg/symmetric-eigen';
import type { Embedding } from '../neighbors/points';
import { regressOutDepth } from './depth';
import type { Spectrum } from './noise';

/** A component is a signal if its variance exceeds this multiple of the noise edge. */
export const EDGE_MARGIN = 1.08;
/** There are no signals unless one variance exceeds this multiple of the noise edge. */
const SIGNIFICANCE_MARGIN = 1.2;
/** Weak structure lies just below the noise edge, so this many components are retained for each one above it. */
const COMPONENTS_PER_SIGNAL = 4;
const DEPTH_TREND_DEGREE = 3;

/** Returns the eigenvalues of diag(`variances`) minus the outer product of each of `nuisances`. */
function computeResidualVariances(
  variances: Float64Array,
  nuisances: ArrayLike<number>[],
): Float64Array {
  const size = variances.length;
  const covariance = new Float64Array(size * size);
  variances.forEach((variance, j) => (covariance[j * size + j] = variance));
  for (const nuisance of nuisances) {
    for (let j = 0; j < size; j++) {
      for (let k = j; k < size; k++) covariance[j * size + k] -= nuisance[j] * nuisance[k];
    }
  }
  return decomposeSymmetric(covariance, size).values;
}

/**
 * Counts the components that have structure, after the depth trends in `depthSlopes` are removed.
 */
function countSignals(
  { variances, noiseEdge, closureCosines: closure }: Spectrum,
  depthSlopes: Float32Array[],
  cellCount: number,
): number {
  const depth = depthSlopes.map(slopes => slopes.map(slope => slope / Math.sqrt(cellCount - 1)));
  const residuals = depth.length > 0 ? computeResidualVariances(variances, depth) : variances;
  const threshold = SIGNIFICANCE_MARGIN * noiseEdge;
  // Compositional closure can explain one component. Clustering on that one alone creates false
  // correlations.
  if (!(residuals[1] > threshold)) {
    const closureLoadings = closure.map((cosine, j) => cosine * Math.sqrt(variances[j]));
    if (computeResidualVariances(variances, [...depth, closureLoadings])[0] <= threshold) return 0;
  }
  return residuals.filter(variance => variance > EDGE_MARGIN * noiseEdge).length;
}

/**
 * Returns `scores` without artifacts of library size, and the number of leading components that may
 * have structure. `retainedCount` is 0 if all are noise, and can exceed `scores.dimensions`.
 */
export function selectSignals(
  { dimensions, values }: Embedding,
  spectrum: Spectrum,
  librarySizes: Float64Array,
): { scores: Embedding; retainedCount: number } {
  const { isDepthDependent } = spectrum;
  // The logarithm of sparse counts increases with library size even among identical cells.
  const scores = { dimensions, values: isDepthDependent ? values : values.slice() };
  const slopes = isDepthDependent
    ? []
    : regressOutDepth(scores.values, librarySizes, DEPTH_TREND_DEGREE);
  return {
    scores,
    retainedCount: COMPONENTS_PER_SIGNAL * countSignals(spectrum, slopes, librarySizes.length),
  };
}
