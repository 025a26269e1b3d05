// Each gene's correlation with one module, and the null variance of that correlation.
import { log } from '../../../engine/core/kernels/math';
import { dot } from '../eigengene';
import type { GeneProfile } from './gene-fit';
import { selectQuantile } from './vectors';

/** The 0.99 quantile of the standard normal distribution. */
const NORMAL_QUANTILE_99 = 2.326;
/** A generous bound on the dispersion of a gene among the cells of one state. */
const MAX_CELL_DISPERSION = 1;
/** A null gene that a search selected can have this many times its sampling variance. */
const NOISE_MARGIN = 2;

/** A module score is the weighted sum of residuals. Both arrays have one value for each gene. */
export interface ModuleFit {
  readonly weights: Float32Array;
  readonly covariances: Float32Array;
}

export interface TestOptions {
  readonly fdr: number;
  /** The number of genes for which the FDR is controlled. */
  readonly testCount: number;
  /** The effective number of independent rows. */
  readonly sampleSize: number;
  /** The fraction of the degrees of freedom that the count model and shared cells leave. */
  readonly residualFraction: number;
  /** The mean number of cells in a row. */
  readonly meanCellCount: number;
  /** The largest factor by which pooling similar cells can inflate a null variance. */
  readonly maxInflation: number;
}

export interface ModuleProfile {
  /** By gene: its correlation with the score of the other genes. */
  readonly correlations: Float32Array;
  /** The members' correlation per unit of sensitivity, and per unit of root reliability. */
  readonly slope: number;
  readonly coherence: number;
  /** The typical correlation of a hub. */
  readonly hub: number;
  /** The estimated factor on the null variance. */
  readonly inflation: number;
}

const clampCorrelation = (r: number): number => Math.min(Math.max(r, -0.999), 0.999);
export const transformFisher = (r: number): number => log((1 + r) / (1 - r)) / 2;

/** Correlates each gene with the score of the other genes, and describes the module. */
export function correlateLeavingOneOut(
  { weights, covariances }: ModuleFit,
  { sensitivity, reliability, sizeErrorLoading }: GeneProfile,
  { sampleSize, maxInflation }: TestOptions,
): ModuleProfile {
  const variance = dot(weights, covariances);
  const scoreSizeError = dot(weights, sizeErrorLoading);
  const correlations = new Float32Array(weights.length);
  const slopes = new Float32Array(weights.length);
  for (let gene = 0; gene < weights.length; gene++) {
    const weight = weights[gene];
    const rest = variance - weight * (2 * covariances[gene] - weight);
    const nullCovariance =
      sizeErrorLoading[gene] * (scoreSizeError - weight * sizeErrorLoading[gene]);
    correlations[gene] =
      (covariances[gene] - weight - nullCovariance) / Math.sqrt(Math.max(rest, 1e-9));
    slopes[gene] = correlations[gene] / sensitivity[gene];
  }
  // A fold change that the median gene shares is an error of the size factors.
  const commonSlope = Math.max(selectQuantile(slopes, 0.5), 0);
  let [slopeSum, slopeNorm, coherenceSum, coherenceNorm, hubSum, hubNorm] = [0, 0, 0, 0, 0, 0];
  for (let gene = 0; gene < weights.length; gene++) {
    const weight = weights[gene];
    const r = clampCorrelation(correlations[gene] - commonSlope * sensitivity[gene]);
    correlations[gene] = r;
    if (weight === 0) continue;
    coherenceSum += weight * Math.sqrt(reliability[gene]) * r;
    coherenceNorm += weight * reliability[gene];
    slopeSum += weight * sensitivity[gene] * r;
    slopeNorm += weight * sensitivity[gene] * sensitivity[gene];
    hubSum += weight * weight * r;
    hubNorm += weight * weight;
  }
  // Noise that a partition amplified is symmetric, so the negative tail measures it.
  const tail =
    maxInflation > 1
      ? transformFisher(selectQuantile(correlations.slice(), 0.01)) / NORMAL_QUANTILE_99
      : 0;
  const inflation = Math.min(Math.max(tail * tail * (sampleSize - 3), 1), maxInflation);
  return {
    correlations,
    slope: slopeSum / slopeNorm,
    coherence: coherenceSum / coherenceNorm,
    hub: hubSum / hubNorm,
    inflation,
  };
}

/**
 * The factor on a gene's null variance. A partition amplifies only the noise of single cells, so
 * the module's `inflation` is capped for a gene whose variance is mostly not that noise.
 */
export function getGeneInflation(
  gene: number,
  inflation: number,
  genes: GeneProfile,
  options: TestOptions,
): number {
  const sensitivity = genes.sensitivity[gene];
  const noiseFraction =
    1 -
    genes.reliability[gene] +
    (MAX_CELL_DISPERSION * sensitivity * sensitivity) / options.meanCellCount;
  return Math.min(inflation, 1 + (options.maxInflation - 1) * NOISE_MARGIN * noiseFraction);
}
