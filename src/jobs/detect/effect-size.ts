// If cell states explain the fraction f of the variance, effectSize² = 1 + (cellCount - 2) f². That
// fraction is the separation of the states times the metacell's redetection rate.

/**
 * The metacell to which a standardized `min_effect` refers. For peaks it is larger, which lowers the
 * required effect: cell types differ less in peaks, and single types show almost no excess.
 */
export const STANDARD_CELL_COUNTS = { rna: 25, adt: 25, atac: 150 } as const;
const STANDARD_REDETECTION_RATE = 0.5;

/** Without this limit, a very large metacell could merge related states and remain trustworthy. */
const MAX_EFFECT_SCALE = 1.5;
const DEPTH_BIAS_SCALE = 0.45;

/** The squared effect size, minus 1, of a mixture whose states have separation 1. */
export function computeUnitExcess(cellCount: number, redetectionRate: number): number {
  return (cellCount - 2) * redetectionRate * redetectionRate;
}

/**
 * The ratio of `effectSize² - 1` in a metacell to that in the standard metacell. Uneven depth biases
 * the distribution-free effect size upward, so `logDepthVariance` sets a lower limit.
 */
export function computeEffectScale(
  cellCount: number,
  redetectionRate: number,
  standardCellCount: number,
  logDepthVariance: number,
): number {
  const scale =
    computeUnitExcess(cellCount, redetectionRate) /
    computeUnitExcess(standardCellCount, STANDARD_REDETECTION_RATE);
  return Math.min(Math.max(scale, DEPTH_BIAS_SCALE * logDepthVariance), MAX_EFFECT_SCALE);
}

/** The effect size that a dubious metacell must exceed. */
export function computeMinEffectSize(minEffect: number, effectScale = 1): number {
  return Math.sqrt(1 + effectScale * minEffect * (2 + minEffect));
}
