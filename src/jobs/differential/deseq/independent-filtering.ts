import { max, mean, quantileSorted, range } from 'd3-array';
import { adjustBenjaminiHochberg } from '../../../engine/core/stats/fdr';
import { fitLowess } from '../../../engine/core/stats/lowess';

const THRESHOLD_COUNT = 50;
/** With at most this many discoveries at every threshold, no expressed gene is filtered. */
const MAX_DISCOVERIES_WITHOUT_FILTER = 10;

/** The number of Benjamini-Hochberg discoveries among ascending p-values. */
function countDiscoveries(sortedPValues: number[], fdr: number): number {
  return sortedPValues.findLastIndex((p, i) => p * sortedPValues.length < fdr * (i + 1)) + 1;
}

/**
 * Benjamini-Hochberg q-values for the genes above a threshold on `baseMeans`, and NaN for the rest.
 * The threshold is the lowest whose discoveries at `fdr` are close to the maximum.
 */
export function adjustWithIndependentFiltering(
  pValues: Float64Array,
  baseMeans: Float64Array,
  fdr: number,
): Float64Array {
  const order = range(pValues.length)
    .filter(gene => !Number.isNaN(pValues[gene]))
    .sort((a, b) => pValues[a] - pValues[b]);
  const sortedMeans = [...baseMeans.toSorted()];
  const lowest = mean(baseMeans, baseMean => Number(baseMean === 0))!;
  const highest = lowest < 0.95 ? 0.95 : 1;
  const quantiles = range(THRESHOLD_COUNT).map(
    i => lowest + ((highest - lowest) * i) / (THRESHOLD_COUNT - 1),
  );
  const thresholds = quantiles.map(quantile => quantileSorted(sortedMeans, quantile)!);
  const discoveries = thresholds.map(threshold =>
    countDiscoveries(
      order.filter(gene => baseMeans[gene] >= threshold).map(gene => pValues[gene]),
      fdr,
    ),
  );
  let threshold = thresholds[0];
  if (max(discoveries)! > MAX_DISCOVERIES_WITHOUT_FILTER) {
    const smoothed = fitLowess(quantiles, discoveries, 1 / 5);
    const variance = mean(discoveries, (count, i) =>
      count > 0 ? (count - smoothed[i]) ** 2 : NaN,
    );
    const required = max(smoothed)! - Math.sqrt(variance!);
    threshold = thresholds.find((_, i) => discoveries[i] > required) ?? threshold;
  }
  return adjustBenjaminiHochberg(
    pValues.map((p, gene) => (baseMeans[gene] >= threshold ? p : NaN)),
  );
}
