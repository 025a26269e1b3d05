import trigamma from '@stdlib/math-base-special-trigamma';
import { mean, median } from 'd3-array';
import { log } from '../../../engine/core/kernels/math';
import { MIN_DISPERSION, MIN_RESOLVED_DISPERSION } from './gene-model';

/** The prior of each gene's dispersion: log-normal around `intercept + slope / baseMean`. */
export interface DispersionTrend {
  readonly intercept: number;
  readonly slope: number;
  /** The robust standard deviation of the genewise log dispersions around the trend. */
  readonly residualSd: number;
  readonly priorVariance: number;
}

type Coefficients = readonly [intercept: number, slope: number];

/** Scales a median absolute deviation to the standard deviation of a normal distribution. */
const MAD_TO_SD = 1.4826;
const MIN_PRIOR_VARIANCE = 0.25;

/** Gamma regression with an identity link of `y` on `x`, for `genes`. Null unless both coefficients are positive. */
function fitGammaRegression(
  x: Float64Array,
  y: Float64Array,
  genes: number[],
  [intercept, slope]: Coefficients,
): Coefficients | null {
  for (let iteration = 0; iteration < 100; iteration++) {
    let [sw, sx, sy, sxx, sxy] = [0, 0, 0, 0, 0];
    for (const gene of genes) {
      const weight = 1 / (intercept + slope * x[gene]) ** 2;
      sw += weight;
      sx += weight * x[gene];
      sy += weight * y[gene];
      sxx += weight * x[gene] * x[gene];
      sxy += weight * x[gene] * y[gene];
    }
    const nextSlope = (sw * sxy - sx * sy) / (sw * sxx - sx * sx);
    const nextIntercept = (sy - nextSlope * sx) / sw;
    const change = Math.abs(nextIntercept / intercept - 1) + Math.abs(nextSlope / slope - 1);
    if (change < 1e-6) return [nextIntercept, nextSlope];
    // A step shrinks a coefficient at most tenfold, so a negative optimum never converges.
    intercept = Math.max(nextIntercept, intercept / 10);
    slope = Math.max(nextSlope, slope / 10);
  }
  return null;
}

/** Refits the trend without the genes that are far from it, until it converges. */
function fitParametricTrend(
  x: Float64Array,
  y: Float64Array,
  genes: number[],
): Coefficients | null {
  let coefficients: Coefficients = [1, 1];
  for (let inliers = genes; ;) {
    const next = fitGammaRegression(x, y, inliers, coefficients);
    if (!next) return null;
    const [intercept, slope] = next;
    if (log(intercept / coefficients[0]) ** 2 + log(slope / coefficients[1]) ** 2 < 1e-6)
      return next;
    coefficients = next;
    inliers = inliers.filter(gene => {
      const ratio = y[gene] / (intercept + slope * x[gene]);
      return ratio >= 1e-4 && ratio < 15;
    });
  }
}

/** Fits the trend to the genewise `dispersions`. If that fails, the trend is their mean. */
export function fitDispersionTrend(
  baseMeans: Float64Array,
  dispersions: Float64Array,
  residualDegreesOfFreedom: number,
): DispersionTrend {
  const expressed = [...dispersions.keys()].filter(gene => baseMeans[gene] > 0);
  const genes = expressed.filter(gene => dispersions[gene] > MIN_RESOLVED_DISPERSION);
  const inverseMeans = baseMeans.map(baseMean => 1 / baseMean);
  const [intercept, slope] = fitParametricTrend(inverseMeans, dispersions, expressed) ?? [
    mean(genes, gene => dispersions[gene]) ?? MIN_DISPERSION,
    0,
  ];
  const residuals = genes.map(gene =>
    log(dispersions[gene] / (intercept + slope * inverseMeans[gene])),
  );
  const center = median(residuals) ?? 0;
  const residualSd = MAD_TO_SD * (median(residuals, residual => Math.abs(residual - center)) ?? 0);
  const excessVariance = residualSd ** 2 - trigamma(residualDegreesOfFreedom / 2);
  return {
    intercept,
    slope,
    residualSd,
    priorVariance: Math.max(excessVariance, MIN_PRIOR_VARIANCE),
  };
}
