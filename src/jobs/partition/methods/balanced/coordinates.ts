import { padToLanes } from '../../../../engine/core/kernels/arena';
import { Random } from '../../../../engine/core/stats/random';
import { selectSignals } from '../../../../engine/core/embedding/signals';
import type { Components } from '../../../../engine/core/embedding/embed';
import type { Spectrum } from '../../../../engine/core/embedding/noise';
import type { Embedding } from '../../../../engine/core/neighbors/points';

/**
 * Random coordinates pad to this dimension, so that the noise of one component cannot determine the
 * clusters.
 */
const MIN_DIMENSIONS = 24;
/** The noise variance of each component, as a fraction of the variance of the last one. */
const NOISE_FRACTION = 0.8;
/** The radius `r` in `normalizeRadially`, as a fraction of the median radius. */
const RADIAL_SCALE = 0.5;

/**
 * Returns the first `weights.length` coordinates times `weights`, zero-padded to a multiple of 8.
 */
function weightComponents(
  { dimensions, values }: Embedding,
  weights: Float64Array,
  minWidth = 0,
): Embedding {
  const width = padToLanes(Math.max(weights.length, minWidth), 8);
  const cellCount = values.length / dimensions;
  const rows = new Float32Array(cellCount * width);
  for (let i = 0; i < cellCount; i++) {
    for (let j = 0; j < weights.length; j++) {
      rows[i * width + j] = weights[j] * values[i * dimensions + j];
    }
  }
  return { dimensions: width, values: rows };
}

/**
 * Replaces the components that have no structure by random coordinates. Cells that are clustered by
 * their noise have correlated noise, which creates false correlations between genes.
 */
function replaceNoiseComponents(
  components: Embedding,
  spectrum: Spectrum,
  librarySizes: Float64Array,
  seed: number,
): Embedding {
  const { variances, noiseEdge } = spectrum;
  const { scores, retainedCount } = selectSignals(components, spectrum, librarySizes);
  // Clustering on a few denoised axes inflates the correlations along them, so those are not
  // shrunk.
  const noise =
    retainedCount >= MIN_DIMENSIONS
      ? NOISE_FRACTION * Math.min(variances[scores.dimensions - 1], noiseEdge)
      : 0;
  const weights = variances
    .slice(0, retainedCount)
    .map(variance => Math.sqrt(1 - noise / variance) || 0);
  const points = weightComponents(scores, weights, MIN_DIMENSIONS);
  const random = new Random(seed);
  const noiseRange = Math.sqrt(12 * Math.min(noiseEdge, variances[0])) || 1;
  for (let row = 0; row < points.values.length; row += points.dimensions) {
    for (let j = weights.length; j < MIN_DIMENSIONS; j++) {
      points.values[row + j] = noiseRange * (random.uniform() - 0.5);
    }
  }
  return points;
}

/**
 * Centers the points and maps them in place to x / sqrt(|x|² + r²). This bounds the influence of
 * outliers and gives distances the same scale in every data set.
 */
function normalizeRadially({ dimensions, values }: Embedding): void {
  const cellCount = values.length / dimensions;
  const means = new Float64Array(dimensions);
  for (let i = 0; i < cellCount; i++) {
    for (let j = 0; j < dimensions; j++) means[j] += values[i * dimensions + j];
  }
  for (let j = 0; j < dimensions; j++) means[j] /= cellCount;
  const squares = new Float64Array(cellCount).map((_, i) => {
    let square = 0;
    for (let j = 0; j < dimensions; j++) {
      const value = (values[i * dimensions + j] -= means[j]);
      square += value * value;
    }
    return square;
  });
  const offsetSquared = RADIAL_SCALE * RADIAL_SCALE * squares.slice().sort()[cellCount >> 1];
  for (let i = 0; i < cellCount; i++) {
    const scale = 1 / (Math.sqrt(squares[i] + offsetSquared) || 1);
    for (let j = 0; j < dimensions; j++) values[i * dimensions + j] *= scale;
  }
}

/** Returns the coordinates in which cells are clustered. */
export function computeCoordinates(
  components: Components,
  librarySizes: Float64Array,
  seed: number,
): Embedding {
  const { spectrum } = components;
  const points = spectrum
    ? replaceNoiseComponents(components, spectrum, librarySizes, seed)
    : weightComponents(components, new Float64Array(components.dimensions).fill(1));
  normalizeRadially(points);
  return points;
}
