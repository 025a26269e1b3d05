// The null's upper tail is a shifted gamma distribution with matched mean, SD and skewness, in the
// Wilson-Hilferty approximation: its cube root is normal.
import normalQuantile from '@stdlib/stats-base-dists-normal-quantile';

export interface NullMoments {
  readonly mean: number;
  readonly sd: number;
  readonly skew: number;
}

/** The standard normal quantile with upper tail probability `cutoff`. */
export function getUpperNormalQuantile(cutoff: number): number {
  return -normalQuantile(cutoff, 0, 1);
}

/** Converts the standard normal quantile `normal` to that of a standardized gamma with `skew`. */
export function getSkewedQuantile(normal: number, skew: number): number {
  const root = 1 + (skew * normal) / 6 - (skew * skew) / 36;
  return (2 / skew) * (root * root * root - 1);
}
