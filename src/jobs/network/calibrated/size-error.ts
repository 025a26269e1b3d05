// A size factor is a sum of noisy counts. Its error enters every residual, and would make a module
// of the abundant genes, whose own counts are not in the sum to offset it.
import { sum } from 'd3-array';
import { dot } from '../eigengene';
import type { CountModel } from './count-model';

/** The error variance is a first-order estimate, so it is multiplied by this. */
const MARGIN = 1.5;

export interface GeneMoments {
  readonly means: Float64Array;
  readonly dispersions: Float64Array;
  readonly sensitivity: Float32Array;
  /** 1 for each gene that is not part of the size factors. */
  readonly isAbundant: Uint8Array;
}

/** Returns each gene's loading on the error, so that a null correlation is a product of two. */
export function computeSizeErrorLoadings(
  { sizeFactors, rowWeights, rates, strata }: CountModel,
  { means, dispersions, sensitivity, isAbundant }: GeneMoments,
): Float32Array {
  const weights = rowWeights.map(weight => (weight * weight) / rowWeights.length);
  const excessVariances = rates.map(stratumRates =>
    sum(stratumRates, (rate, gene) => (isAbundant[gene] ? 0 : dispersions[gene] * rate * rate)),
  );
  const variance = sum(
    weights,
    (weight, row) => weight * (1 / sizeFactors[row] + excessVariances[strata[row]]),
  );
  const meanSize = dot(weights, sizeFactors);
  return sensitivity.map((value, gene) => {
    const offset = isAbundant[gene]
      ? 0
      : (1 + dispersions[gene] * means[gene]) / meanSize / variance;
    return value * Math.sqrt(MARGIN * variance) * Math.max(1 - offset, 0);
  });
}
