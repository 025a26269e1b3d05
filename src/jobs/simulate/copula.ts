import gammaCdf from '@stdlib/stats-base-dists-gamma-cdf';
import normalCdf from '@stdlib/stats-base-dists-normal-cdf';
import { MetacellError } from '../../engine/errors';
import { defineTask } from '../../engine/execution/task';
import { padToLanes, withArena } from '../../engine/core/kernels/arena';
import { exp } from '../../engine/core/kernels/math';
import { kernels } from '../../engine/core/kernels/wasm';
import { type RowBlock, createRowBlock } from '../../engine/core/matrix/row-block';
import { Random } from '../../engine/core/stats/random';
import { samplePoisson } from '../../engine/core/stats/sampling';

/** A marginal is tabulated at these normal scores. Its logarithm is nearly linear between them. */
const [MIN_SCORE, SCORE_STEP, KNOT_COUNT] = [-5, 0.25, 41];

/** A gene without variance beyond sampling gets `MAX_SHAPE`, a CV of 0.1. */
const [MIN_SHAPE, MAX_SHAPE] = [0.1, 100];

/** The rounding error allowed in a correlation matrix. */
const TOLERANCE = 1e-6;

/** The method-of-moments shape, rounded to two digits so that many genes share a quantile table. */
export function fitGammaShape(mean: number, variance: number): number {
  if (variance <= 0) return MAX_SHAPE;
  return Number(Math.min(MAX_SHAPE, Math.max(MIN_SHAPE, (mean * mean) / variance)).toPrecision(2));
}

/** Uses bisection: stdlib's gamma quantile reads environment variables, which the sandbox denies. */
function computeLogQuantiles(shape: number): Float32Array {
  return new Float32Array(KNOT_COUNT).map((_, knot) => {
    const probability = normalCdf(MIN_SCORE + SCORE_STEP * knot, 0, 1);
    let [low, high] = [-200, 6];
    while (high - low > 1e-4) {
      const middle = (low + high) / 2;
      if (gammaCdf(exp(middle), shape, shape) < probability) low = middle;
      else high = middle;
    }
    return (low + high) / 2;
  });
}

/** For each shape, the log quantiles of the gamma distribution with mean 1. */
export const tabulateMarginals = defineTask('tabulateMarginals', (shapes: Float64Array) => {
  const tables = new Map([...new Set(shapes)].map(shape => [shape, computeLogQuantiles(shape)]));
  const marginals = new Float32Array(shapes.length * KNOT_COUNT);
  shapes.forEach((shape, gene) => marginals.set(tables.get(shape)!, gene * KNOT_COUNT));
  return marginals;
});

function interpolateQuantile(marginals: Float32Array, gene: number, score: number): number {
  const position = (score - MIN_SCORE) / SCORE_STEP;
  const knot = Math.min(KNOT_COUNT - 2, Math.max(0, Math.floor(position)));
  const offset = gene * KNOT_COUNT + knot;
  return exp(marginals[offset] + (position - knot) * (marginals[offset + 1] - marginals[offset]));
}

/**
 * The Cholesky factor of a correlation matrix, padded for `multiplyTransposed`. A small ridge
 * admits singular matrices, such as those from fewer samples than genes.
 */
export const computeCholeskyFactor = defineTask(
  'computeCholeskyFactor',
  (correlation: Float64Array): Float32Array => {
    const geneCount = Math.sqrt(correlation.length);
    const width = padToLanes(geneCount);
    const factor = new Float64Array(width * width);
    for (let i = 0; i < geneCount; i++) {
      for (let j = 0; j <= i; j++) {
        let remainder = correlation[i * geneCount + j];
        const expected = i === j ? 1 : correlation[j * geneCount + i];
        if (!(Math.abs(remainder - expected) <= TOLERANCE)) {
          throw new MetacellError(
            'correlation must be symmetric, with ones on its diagonal and no missing value.',
          );
        }
        for (let k = 0; k < j; k++) remainder -= factor[i * width + k] * factor[j * width + k];
        factor[i * width + j] =
          i === j
            ? Math.sqrt(remainder + TOLERANCE * geneCount)
            : remainder / factor[j * width + j];
      }
      if (!(factor[i * width + i] > 0)) {
        throw new MetacellError(
          'correlation is not positive semi-definite, so no data can have it. Shrink it towards the identity.',
        );
      }
    }
    return new Float32Array(factor);
  },
);

interface CopulaBlock {
  readonly factor: Float32Array;
  readonly marginals: Float32Array;
  readonly means: Float64Array;
  readonly depths: Float64Array;
  readonly seed: number;
}

/** Maps correlated normal scores through each gene's gamma marginal, then samples Poisson counts. */
export const drawCopulaCounts = defineTask(
  'drawCopulaCounts',
  ({ factor, marginals, means, depths, seed }: CopulaBlock): RowBlock =>
    withArena(arena => {
      const random = new Random(seed);
      const [height, width] = [padToLanes(depths.length), padToLanes(means.length)];
      const noise = arena.f32(new Float32Array(height * width).map(() => random.normal()));
      const scores = arena.f32(height * width);
      kernels.multiplyTransposed(
        noise.ptr,
        height,
        arena.f32(factor).ptr,
        width,
        width,
        scores.ptr,
      );
      const { view } = scores;
      const rows = Array.from(depths, (depth, cell) => {
        const row = { indices: [] as number[], values: [] as number[] };
        for (let gene = 0; gene < means.length; gene++) {
          const fraction =
            means[gene] * interpolateQuantile(marginals, gene, view[cell * width + gene]);
          const count = samplePoisson(random, depth * fraction);
          if (count === 0) continue;
          row.indices.push(gene);
          row.values.push(count);
        }
        return row;
      });
      return createRowBlock(rows, means.length);
    }),
);
