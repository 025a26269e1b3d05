// A sequential Monte Carlo test with a moment-fitted tail.
import normalCdf from '@stdlib/stats-base-dists-normal-cdf';
import { log, pow } from '../../engine/core/kernels/math';
import { type NullMoments, getSkewedQuantile, getUpperNormalQuantile } from './tail';

export interface DrawLimits {
  readonly min: number;
  readonly max: number;
  /** After `drawCount` draws, drawing also stops if `minEffectSize` clearly decides the verdict. */
  readonly effect?: { readonly minEffectSize: number; readonly drawCount: number };
}

/** The default draw limit is `OPERATION_BUDGET` over the cost of a draw, within `MAX_DRAWS`. */
const OPERATION_BUDGET = 6e7;
const MAX_DRAWS = { expensive: 300, cheap: 3000 };

/** The default draw limit. A z-score costs as much as two sampled molecules. */
export function getMaxDraws(moleculeCount: number, zScoreCount: number): number {
  const draws = Math.round(OPERATION_BUDGET / (moleculeCount + 2 * zScoreCount));
  return Math.min(Math.max(draws, MAX_DRAWS.expensive), MAX_DRAWS.cheap);
}

/** Stopping always refers to p = 0.01, so that p-values do not depend on `cutoff`. */
const BOUNDARY = getUpperNormalQuantile(0.01);

/** Drawing stops once the statistic is this many standard errors below or above `BOUNDARY`. */
const LOWER_STOPPING_Z = 2.3;
const UPPER_STOPPING_Z = 3;

/** A z-score that is significant even if the SD is estimated from four draws. */
const DECISIVE_Z = 8;

/** The sample skewness is noisy, so it is shrunk to a prior with the weight of this many draws. */
const PRIOR_DRAWS = 100;
const MIN_SKEW = 0.01;
const MAX_SKEW = 3;

/** The floor of the null SD: the quantization error of mcDiv. */
const MIN_SD = 2e-5;

/** The floor of p-values, below which the fitted tail is unreliable. */
const MIN_P_VALUE = 1e-10;

export function clampMoments({ mean, sd, skew }: NullMoments): NullMoments {
  return { mean, sd: Math.max(sd, MIN_SD), skew: Math.min(Math.max(skew, MIN_SKEW), MAX_SKEW) };
}

/** Running moments, by Welford's updates. */
class RunningMoments {
  count = 0;
  private mean = 0;
  private second = 0;
  private third = 0;

  add(x: number): void {
    const n = ++this.count;
    const step = (x - this.mean) / n;
    const gain = step * step * n * (n - 1);
    this.mean += step;
    this.third += gain * step * (n - 2) - 3 * step * this.second;
    this.second += gain;
  }

  /** T² sums squared products over pairs of cells, so the prior is the skewness of a chi-square. */
  fitMoments(cellCount: number): NullMoments {
    const { count: n, mean } = this;
    const sd = Math.max(Math.sqrt(this.second / (n - 1)) || 0, MIN_SD);
    const measured = n > 2 ? (n * this.third) / ((n - 1) * (n - 2) * sd * sd * sd) : 0;
    const prior = 0.1 + 0.75 * Math.sqrt(8 / ((cellCount * (cellCount - 1)) / 2 - 1));
    const skew = (n * measured + PRIOR_DRAWS * prior) / (n + PRIOR_DRAWS);
    return clampMoments({ mean, sd, skew });
  }
}

/** The stopping threshold decreases as `drawCount` approaches `maxDraws` (Chernoff's boundary). */
function getStoppingZ(maxZ: number, drawCount: number, maxDraws: number): number {
  return Math.min(maxZ, Math.sqrt(4 * log(maxDraws / drawCount)));
}

function canStop(
  mcdiv: number,
  { mean, sd, skew }: NullMoments,
  drawCount: number,
  maxDraws: number,
): boolean {
  const z = (mcdiv - mean) / sd;
  const boundary = getSkewedQuantile(BOUNDARY, skew);
  // The standard error of a z-score whose mean and SD are estimated from skewed draws.
  const at = Math.max(z, boundary);
  const error = Math.sqrt((1 + at * skew + at * at * (0.5 + 0.375 * skew * skew)) / drawCount);
  const maxZ = z < boundary ? LOWER_STOPPING_Z : UPPER_STOPPING_Z;
  return Math.abs(z - boundary) > getStoppingZ(maxZ, drawCount, maxDraws) * error;
}

/** The distance of `mcdiv` from the minimum effect size, in standard errors of the null mean. */
function computeEffectZ(
  mcdiv: number,
  { mean, sd }: NullMoments,
  drawCount: number,
  minEffectSize: number,
): number {
  return (mcdiv - minEffectSize * mean) / (sd / Math.sqrt(drawCount));
}

/** Calls `draw` until `mcdiv` is clearly above or below the boundary, within the draw limits. */
export function drawSequentially(
  mcdiv: number,
  cellCount: number,
  draw: () => number,
  { min: minDraws, max: maxDraws, effect }: DrawLimits,
): Float32Array {
  const moments = new RunningMoments();
  const draws = [];
  const isDecided = () => {
    const fitted = moments.fitMoments(cellCount);
    const isSignificanceDecided = canStop(mcdiv, fitted, moments.count, maxDraws);
    if (!effect) return isSignificanceDecided;
    const effectZ = computeEffectZ(mcdiv, fitted, moments.count, effect.minEffectSize);
    if (isSignificanceDecided) {
      // The verdict of a significant metacell also depends on the precision of the null mean.
      const isSignificant =
        mcdiv > fitted.mean + getSkewedQuantile(BOUNDARY, fitted.skew) * fitted.sd;
      return (
        !isSignificant ||
        Math.abs(effectZ) > getStoppingZ(UPPER_STOPPING_Z, moments.count, maxDraws)
      );
    }
    if (moments.count < effect.drawCount) return false;
    const isDecisive = mcdiv > fitted.mean + DECISIVE_Z * fitted.sd;
    return effectZ < -UPPER_STOPPING_Z || (effectZ > UPPER_STOPPING_Z && isDecisive);
  };
  while (draws.length < minDraws || (draws.length < maxDraws && !isDecided())) {
    draws.push(draw());
    moments.add(draws.at(-1)!);
  }
  return Float32Array.from(draws);
}

export function computeMoments(draws: Float32Array, cellCount: number): NullMoments {
  const moments = new RunningMoments();
  for (const draw of draws) moments.add(draw);
  return moments.fitMoments(cellCount);
}

/** The upper tail probability of `mcdiv`: the inverse of `getSkewedQuantile`. */
export function computeTailProbability(mcdiv: number, { mean, sd, skew }: NullMoments): number {
  const shifted = 1 + (skew * (mcdiv - mean)) / (2 * sd);
  if (shifted <= 0) return 1;
  const normal = (6 / skew) * (pow(shifted, 1 / 3) - 1) + skew / 6;
  return Math.max(normalCdf(-normal, 0, 1), MIN_P_VALUE);
}
