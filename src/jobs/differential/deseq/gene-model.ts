import digamma from '@stdlib/math-base-special-digamma';
import { exp, log, log1p } from '../../../engine/core/kernels/math';
import { countCoefficients, type DesignMatrix, WeightedLeastSquares } from './least-squares';

/** The samples of one differential test. */
export interface SampleModel extends DesignMatrix {
  readonly sizeFactors: Float64Array;
  /** Equal for samples with the same row of the design matrix, and numbered from 0. */
  readonly replicateGroups: Int32Array;
  readonly replicateGroupCount: number;
}

/** A normal prior on the log dispersion. */
export interface DispersionPrior {
  readonly logMean: number;
  readonly variance: number;
}

export const MIN_DISPERSION = 1e-8;
/** Below this dispersion, rounding error dominates the score, and the estimate is `MIN_DISPERSION`. */
export const MIN_RESOLVED_DISPERSION = 1e-6;
/** DESeq2's lower bound of a fitted mean, which keeps fold changes finite where a level has no counts. */
const MIN_MEAN = 0.5;
const RIDGE = 1e-6;
const MAX_ITERATIONS = 100;
/** After this many iterations, steps are halved to end an oscillation. */
const UNDAMPED_ITERATIONS = 12;
const LOG_TOLERANCE = 1e-5;

/** digamma(shape + count) - digamma(shape), for an integer `count`. */
function computeDigammaDifference(shape: number, count: number, digammaOfShape: number): number {
  if (count > 12) return digamma(shape + count) - digammaOfShape;
  let sum = 0;
  for (let k = 0; k < count; k++) sum += 1 / (shape + k);
  return sum;
}

/** The negative binomial regression of one gene at a time. Its buffers are reused between genes. */
export class GeneModel {
  readonly counts: Float64Array;
  readonly normalized: Float64Array;
  /** The fitted mean of each sample's count. */
  readonly means: Float64Array;
  readonly leastSquares: WeightedLeastSquares;
  readonly maxDispersion: number;
  baseMean = 0;
  private readonly unweighted: WeightedLeastSquares;
  private readonly weights: Float64Array;
  private readonly response: Float64Array;
  private readonly predictor: Float64Array;
  private readonly nextPredictor: Float64Array;
  private readonly logSizeFactors: Float64Array;

  constructor(readonly samples: SampleModel) {
    const createBuffer = () => new Float64Array(samples.sizeFactors.length);
    this.counts = createBuffer();
    this.normalized = createBuffer();
    this.means = createBuffer();
    this.weights = createBuffer();
    this.response = createBuffer();
    this.predictor = createBuffer();
    this.nextPredictor = createBuffer();
    this.logSizeFactors = samples.sizeFactors.map(factor => log(factor));
    this.maxDispersion = Math.max(10, this.counts.length);
    this.leastSquares = new WeightedLeastSquares(samples, RIDGE);
    this.unweighted = new WeightedLeastSquares(samples, RIDGE);
    this.unweighted.setWeights(createBuffer().fill(1));
  }

  setCounts(counts: ArrayLike<number>): void {
    this.counts.set(counts);
    let sum = 0;
    for (let i = 0; i < counts.length; i++) {
      sum += this.normalized[i] = counts[i] / this.samples.sizeFactors[i];
    }
    this.baseMean = sum / counts.length;
  }

  /** Fits `means` for the dispersion estimates, and returns a method-of-moments dispersion. */
  fitInitialMeans(): number {
    const { normalized, means, baseMean, samples } = this;
    const sampleCount = means.length;
    this.unweighted.solve(normalized, means);
    let [residualSum, squareSum, inverseFactorSum] = [0, 0, 0];
    for (let i = 0; i < sampleCount; i++) {
      const fitted = Math.max(means[i], 1);
      residualSum += ((normalized[i] - fitted) ** 2 - fitted) / (fitted * fitted);
      squareSum += (normalized[i] - baseMean) ** 2;
      inverseFactorSum += 1 / samples.sizeFactors[i];
      means[i] = Math.max(means[i] * samples.sizeFactors[i], MIN_MEAN);
    }
    const poissonVariance = (baseMean * inverseFactorSum) / sampleCount;
    const estimate = Math.min(
      residualSum / (sampleCount - countCoefficients(samples)),
      (squareSum / (sampleCount - 1) - poissonVariance) / (baseMean * baseMean),
    );
    const dispersion = Math.min(Math.max(estimate, MIN_DISPERSION), this.maxDispersion);
    // With one coefficient for each replicate group, the group means above are the fit.
    if (samples.replicateGroupCount > countCoefficients(samples)) this.fitMeans(dispersion);
    return dispersion;
  }

  /** Fits `means` and the coefficients of `leastSquares` by iteratively reweighted least squares. */
  fitMeans(dispersion: number): void {
    const { counts, means, response, predictor, nextPredictor, logSizeFactors } = this;
    const logMinMean = log(MIN_MEAN);
    for (let i = 0; i < counts.length; i++) response[i] = log(this.normalized[i] + 0.1);
    this.unweighted.solve(response, predictor);
    for (let iteration = 0, change = Infinity; ; iteration++) {
      for (let i = 0; i < counts.length; i++) {
        const logMean = Math.max(predictor[i] + logSizeFactors[i], logMinMean);
        means[i] = exp(logMean);
        response[i] = logMean - logSizeFactors[i] + counts[i] / means[i] - 1;
      }
      this.setWeights(dispersion);
      this.leastSquares.solve(response, nextPredictor);
      if (change < 100 * LOG_TOLERANCE || iteration === MAX_ITERATIONS) return;
      const stepSize = iteration < UNDAMPED_ITERATIONS ? 1 : 0.5;
      change = 0;
      for (let i = 0; i < counts.length; i++) {
        const step = nextPredictor[i] - predictor[i];
        change = Math.max(change, Math.abs(step));
        // One extreme count can overshoot by hundreds of log units.
        predictor[i] += Math.min(stepSize * step, 5);
      }
    }
  }

  /** The dispersion that maximizes the Cox-Reid adjusted likelihood at `means`, times any `prior`. */
  fitDispersion(start: number, prior?: DispersionPrior): number {
    // The likelihood is flat in the log dispersion here, so DESeq2's search does not move either.
    if (!prior && start < MIN_RESOLVED_DISPERSION) return MIN_DISPERSION;
    const [lowest, highest] = [log(MIN_RESOLVED_DISPERSION), log(this.maxDispersion)];
    const clamp = (value: number) => Math.min(Math.max(value, lowest), highest);
    const computeGradient = (value: number) =>
      this.computeScore(exp(value)) - (prior ? (value - prior.logMean) / prior.variance : 0);
    // Steps of doubling length in the direction of the gradient bracket the nearest maximum.
    let a = clamp(log(start));
    let gradientA = computeGradient(a);
    let [b, gradientB] = [a, gradientA];
    for (let step = Math.sign(gradientA); gradientA * gradientB > 0; step *= 2) {
      if (b === (step > 0 ? highest : lowest))
        return step > 0 ? this.maxDispersion : MIN_DISPERSION;
      [a, gradientA] = [b, gradientB];
      gradientB = computeGradient((b = clamp(b + step)));
    }
    // The Illinois variant of regula falsi finds the root of the gradient between `a` and `b`.
    for (let iteration = 0; iteration < MAX_ITERATIONS && gradientB !== 0; iteration++) {
      const next = b - (gradientB * (b - a)) / (gradientB - gradientA);
      if (Math.abs(next - b) < 10 * LOG_TOLERANCE) return exp(next);
      const gradient = computeGradient(next);
      if (gradient * gradientB < 0) [a, gradientA] = [b, gradientB];
      else gradientA /= 2;
      [b, gradientB] = [next, gradient];
    }
    return exp(b);
  }

  private setWeights(dispersion: number): void {
    const { means, weights } = this;
    for (let i = 0; i < means.length; i++) weights[i] = means[i] / (1 + dispersion * means[i]);
    this.leastSquares.setWeights(weights);
  }

  /** The derivative of the Cox-Reid adjusted log-likelihood with respect to the log dispersion. */
  private computeScore(dispersion: number): number {
    const { counts, means, weights, leastSquares } = this;
    const shape = 1 / dispersion;
    const digammaOfShape = digamma(shape);
    this.setWeights(dispersion);
    let [likelihood, adjustment] = [0, 0];
    for (let i = 0; i < counts.length; i++) {
      likelihood +=
        log1p(dispersion * means[i]) +
        (counts[i] - means[i]) / (means[i] + shape) -
        computeDigammaDifference(shape, counts[i], digammaOfShape);
      adjustment += leastSquares.computeLeverage(i) * weights[i];
    }
    return shape * likelihood + (dispersion * adjustment) / 2;
  }
}
