import { bisectRight, quantileSorted, range, sum } from 'd3-array';
import { groupIndicesByCode } from '../../engine/core/matrix/factor';

/** The fraction of null pairs is estimated from the p-values above this (Storey's lambda). */
const NULL_P_VALUE = 0.85;
const STRATUM_COUNT = 4;
const MIN_STRATUM_SIZE = 1000;

/** Weights each high p-value by its excess over lambda, which is less noisy than counting above a higher one. */
export function estimateNullFraction(pValues: Float64Array): number {
  const testCount = pValues.filter(p => p >= 0).length;
  const width = 1 - NULL_P_VALUE;
  const highCount = sum(pValues, p => (p > NULL_P_VALUE ? (2 * (p - NULL_P_VALUE)) / width : 0));
  return Math.min(1, (highCount + 2) / (width * testCount));
}

/**
 * Storey's q-values, with a margin of one Poisson standard deviation on the expected number of false
 * links. Without it, the false fraction would exceed the nominal rate in half of all studies. Each of
 * `stratumCount` strata takes its share of the margin.
 */
function adjustStorey(pValues: Float64Array, stratumCount: number): Float64Array {
  const order = Int32Array.from(pValues.keys())
    .filter(pair => pValues[pair] >= 0)
    .sort((a, b) => pValues[a] - pValues[b]);
  const nullCount = estimateNullFraction(pValues) * order.length;
  const qValues = pValues.slice();
  for (let rank = order.length, runningMin = 1; rank > 0; rank--) {
    const pair = order[rank - 1];
    const falseCount = nullCount * pValues[pair];
    runningMin = Math.min(runningMin, (falseCount + Math.sqrt(falseCount / stratumCount)) / rank);
    qValues[pair] = Math.max(runningMin, pValues[pair]);
  }
  return qValues;
}

/**
 * q-values over all pairs. With enough pairs, the rate is controlled within each quartile of
 * `covariate`, so that pairs without power do not dilute the others. Under the null hypothesis,
 * `covariate` must be independent of the p-values.
 */
export function computeQValues(pValues: Float64Array, covariate: Float32Array): Float64Array {
  const stratumCount = Math.min(STRATUM_COUNT, Math.floor(pValues.length / MIN_STRATUM_SIZE));
  if (stratumCount < 2) return adjustStorey(pValues, 1);
  const qValues = pValues.slice();
  const sorted = [...covariate.toSorted()];
  const edges = range(1, stratumCount).map(stratum =>
    quantileSorted(sorted, stratum / stratumCount)!,
  );
  const strata = Int32Array.from(covariate, value => bisectRight(edges, value));
  for (const pairs of groupIndicesByCode(strata, stratumCount)) {
    adjustStorey(
      Float64Array.from(pairs, pair => pValues[pair]),
      stratumCount,
    ).forEach((q, i) => (qValues[pairs[i]] = q));
  }
  return qValues;
}
