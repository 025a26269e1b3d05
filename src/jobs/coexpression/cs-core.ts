// CS-CORE (Su et al. 2023). The count of a gene in a cell of library size s has mean s mu and
// variance s mu + s² v, and two genes covary by s² times the covariance of their expression levels.
import normalCdf from '@stdlib/stats-base-dists-normal-cdf';
import { max, median } from 'd3-array';
import { padToLanes, withArena } from '../../engine/core/kernels/arena';
import { log } from '../../engine/core/kernels/math';
import { kernels } from '../../engine/core/kernels/wasm';
import { defineTask } from '../../engine/execution/task';
import { createCorrelationMatrix, MIN_OBSERVATIONS } from './pearson';

const MAX_ITERATIONS = 10;
/** The iteration stops when no gene's log(mu² / v) changes by more than this. */
const TOLERANCE = 0.05;
/** The number of cells in one single-precision Gram product. */
const CHUNK_SIZE = 2048;

export interface CsCoreInput {
  /** The counts of each gene in each cell. */
  readonly genes: Float32Array[];
  /** Positive library sizes, on any scale. */
  readonly sizes: Float64Array;
}

/** Both matrices are genes by genes, with NaN for a gene that has no counts. */
export interface CsCoreResult {
  readonly correlations: Float32Array;
  readonly pValues: Float64Array;
}

interface GeneFit {
  readonly counts: Float32Array;
  readonly mean: number;
  /** The biological variance v. Its estimate can be negative. */
  readonly variance: number;
}

/**
 * Weighted least squares, where a count's variance is taken as `linear` s + `quadratic` s². If
 * `weighting` is null, the cells have equal weights.
 */
function fitGene(
  counts: Float32Array,
  sizes: Float64Array,
  weighting: { linear: number; quadratic: number } | null,
): GeneFit {
  const weights = sizes.map(s =>
    weighting ? 1 / (s * (weighting.linear + weighting.quadratic * s)) : 1,
  );
  let [numerator, denominator] = [0, 0];
  for (let cell = 0; cell < sizes.length; cell++) {
    numerator += weights[cell] * sizes[cell] * counts[cell];
    denominator += weights[cell] * sizes[cell] * sizes[cell];
  }
  const mean = numerator / denominator;
  [numerator, denominator] = [0, 0];
  for (let cell = 0; cell < sizes.length; cell++) {
    const s = sizes[cell];
    const residual = counts[cell] - s * mean;
    const weight = weights[cell] * weights[cell] * s * s;
    numerator += weight * (residual * residual - s * mean);
    denominator += weight * s * s;
  }
  return { counts, mean, variance: numerator / denominator };
}

const computeTheta = ({ mean, variance }: GeneFit) =>
  variance > 0 ? (mean * mean) / variance : NaN;

/** The median of mu² / v, which regularizes the weights. It is infinite if no v is positive. */
const computeMedianTheta = (fits: GeneFit[]) => median(fits, computeTheta) ?? Infinity;

function fitGenes(genes: Float32Array[], sizes: Float64Array): GeneFit[] {
  let fits = genes.map(counts => fitGene(counts, sizes, null));
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const [previous, theta] = [fits, computeMedianTheta(fits)];
    fits = previous.map(({ counts, mean }) =>
      fitGene(counts, sizes, { linear: mean, quadratic: (mean * mean) / theta }),
    );
    const changes = fits.map((fit, gene) => log(computeTheta(fit) / computeTheta(previous[gene])));
    if ((max(changes, Math.abs) ?? 0) <= TOLERANCE) break;
  }
  return fits;
}

/**
 * For each pair of genes, the sums over cells of s² e e' / (w w') and of s⁴ / (w w'), where e is a
 * residual and w = s mu + s² v for the gene's entry of `variances`.
 */
function computePairSums(fits: GeneFit[], sizes: Float64Array, variances: number[]) {
  const order = padToLanes(fits.length);
  const [numerators, denominators] = [0, 1].map(() => new Float64Array(order * order));
  for (let first = 0; first < sizes.length; first += CHUNK_SIZE) {
    const cellCount = Math.min(CHUNK_SIZE, sizes.length - first);
    const width = padToLanes(cellCount);
    withArena(arena => {
      const [residuals, weights] = [arena.f32(order * width), arena.f32(order * width)];
      const products = arena.f32(order * order);
      const [residualView, weightView] = [residuals.view, weights.view];
      fits.forEach(({ counts, mean }, gene) => {
        for (let i = 0; i < cellCount; i++) {
          const s = sizes[first + i];
          const ratio = 1 / (mean + s * variances[gene]);
          residualView[gene * width + i] = ratio * (counts[first + i] - s * mean);
          weightView[gene * width + i] = ratio * s;
        }
      });
      for (const [terms, totals] of [
        [residuals, numerators],
        [weights, denominators],
      ] as const) {
        kernels.computeGram(terms.ptr, order, width, products.ptr);
        products.view.forEach((product, entry) => (totals[entry] += product));
      }
    });
  }
  return (a: number, b: number) => ({
    numerator: numerators[a * order + b],
    denominator: denominators[a * order + b],
  });
}

/** Estimates and tests the co-expression of each pair of genes. */
export const fitCsCore = defineTask('fitCsCore', ({ genes, sizes }: CsCoreInput): CsCoreResult => {
  const detected = [...genes.keys()].filter(
    gene => sizes.length >= MIN_OBSERVATIONS && genes[gene].some(count => count > 0),
  );
  const fits = fitGenes(
    detected.map(gene => genes[gene]),
    sizes,
  );
  const theta = computeMedianTheta(fits);
  const regularized = fits.map(({ mean }) => (mean * mean) / theta);
  const getEstimateSums = computePairSums(fits, sizes, regularized);
  const correlations = createCorrelationMatrix(genes.length, detected, (a, b) => {
    if (fits[a].variance <= 0 || fits[b].variance <= 0) return 0;
    const { numerator, denominator } = getEstimateSums(a, b);
    return numerator / denominator / Math.sqrt(fits[a].variance * fits[b].variance);
  });

  const variances = fits.map(({ variance }) => Math.max(variance, 0));
  const getTestSums = computePairSums(fits, sizes, variances);
  const pValues = new Float64Array(genes.length ** 2).fill(NaN);
  detected.forEach((row, a) =>
    detected.slice(0, a).forEach((column, b) => {
      const { numerator, denominator } = getTestSums(a, b);
      const pValue = 2 * normalCdf(-Math.abs(numerator) / Math.sqrt(denominator), 0, 1);
      pValues[row * genes.length + column] = pValues[column * genes.length + row] = pValue;
    }),
  );
  return { correlations, pValues };
});
