// Whether a gene set that a search selected co-varies more than the best set of null genes would.
import { log, log1p } from '../../../engine/core/kernels/math';
import { sum } from 'd3-array';
import type { SparseWeights } from './tiles';

/**
 * The union bound is 1. It is loose, because overlapping sets are dependent and a local search does
 * not reach the optimum: docs/validation/networks.md has the null results at this value.
 */
export const MIN_EVIDENCE = 0.8;
/** Nats that a final module must have in addition. A search is nearly exhaustive for small sets. */
export const FINAL_PENALTY = 20;
const MIN_SET_SIZE = 6;

interface EvidenceOptions {
  readonly penalty?: number;
  /** By gene. The product of two is their correlation under the null hypothesis. */
  readonly nullLoadings?: Float32Array;
}

/** The log of `weights` divided by their sum. */
export function computeLogPriors(weights: Float32Array): Float32Array {
  const total = sum(weights);
  return weights.map(weight => log(weight / total));
}

/**
 * Finds the prefix of `genes` with the highest evidence: the log likelihood ratio of the variance of
 * its weighted sum, less `penalty`, divided by minus the log prior probability of that set.
 */
export function measureEvidence(
  correlations: Float32Array,
  width: number,
  { genes, values: weights }: SparseWeights,
  logPriors: Float32Array,
  sampleSize: number,
  { penalty = 0, nullLoadings }: EvidenceOptions = {},
): { evidence: number; size: number } {
  let best = { evidence: 0, size: 0 };
  let [covariance, variance, cost, nullSum] = [0, 0, 0, 0];
  for (let i = 0; i < genes.length; i++) {
    const offset = genes[i] * width;
    let total = 0;
    for (let j = 0; j < i; j++) total += weights[j] * correlations[offset + genes[j]];
    const nullLoading = nullLoadings?.[genes[i]] ?? 0;
    covariance += 2 * weights[i] * (total - nullLoading * nullSum);
    nullSum += weights[i] * nullLoading;
    variance += weights[i] * weights[i];
    cost -= logPriors[genes[i]] + log(i + 1);
    const excess = Math.max(covariance / variance, 0);
    // In a small gene panel the cost can approach zero, so it is at least one nat for each gene.
    const evidence =
      ((sampleSize * (excess - log1p(excess))) / 2 - penalty) / Math.max(cost, i + 1);
    if (i + 1 >= MIN_SET_SIZE && evidence > best.evidence) best = { evidence, size: i + 1 };
  }
  return best;
}
