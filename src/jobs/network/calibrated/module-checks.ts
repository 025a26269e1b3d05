// Statistics of the row-by-row evidence for one module.
import { max, mean, sum } from 'd3-array';
import { range } from '../../../engine/core/matrix/csr';
import { Random } from '../../../engine/core/stats/random';
import { addValues } from './vectors';

const SPLIT_COUNT = 10;
/** A row has a structural zero if it has no count of the module where this many were expected. */
const MIN_EXPECTED_COUNT = 10;

/** Whether one row contributes more than half of the covariance among the module's genes. */
export function isDrivenByOneRow(rowCovariances: Float64Array): boolean {
  return 2 * max(rowCovariances)! > sum(rowCovariances);
}

/**
 * Whether the genes are absent from many rows without the traces that ambient RNA and errors leave
 * of a gene that is only switched off. An outer join of two gene lists produces that pattern.
 */
export function isZeroFilled(counts: Float64Array, expectedCounts: Float64Array): boolean {
  const ratio =
    sum(counts) / sum(expectedCounts, (expected, row) => (counts[row] > 0 ? expected : 0));
  const informative = counts.filter((_, row) => ratio * expectedCounts[row] >= MIN_EXPECTED_COUNT);
  const zeroCount = informative.filter(count => count === 0).length;
  const traceCount = informative.filter(count => count > 0 && count < 2).length;
  const zeroFraction = zeroCount / informative.length;
  return (
    zeroCount >= 3 && zeroFraction >= 0.05 && zeroFraction <= 0.9 && traceCount <= zeroCount / 200
  );
}

export interface DominantDonor {
  /** -1 if there are fewer than two donors. */
  readonly donor: number;
  readonly fraction: number;
}

/** The largest fraction of the mean covariance that is lost by omitting one donor, and that donor. */
export function findDominantDonor(rowCovariances: Float64Array, donors: Int32Array): DominantDonor {
  const totals = new Map<number, { covariance: number; rowCount: number }>();
  donors.forEach((donor, row) => {
    if (donor < 0) return;
    const { covariance = 0, rowCount = 0 } = totals.get(donor) ?? {};
    totals.set(donor, { covariance: covariance + rowCovariances[row], rowCount: rowCount + 1 });
  });
  const total = sum(rowCovariances);
  let dominant = { donor: -1, fraction: NaN };
  for (const [donor, { covariance, rowCount }] of totals.size > 1 ? totals : []) {
    const remaining = (total - covariance) / (donors.length - rowCount);
    const fraction = Math.min(Math.max(1 - (remaining * donors.length) / total, 0), 1);
    if (!(fraction <= dominant.fraction)) dominant = { donor, fraction };
  }
  return dominant;
}

/**
 * The mean fraction of genes whose covariance with the rest of the module, in a random half of the
 * folds, is at least half of its value in all rows. `products` is folds by genes.
 */
export function measureStability(
  products: Float64Array[],
  foldSizes: Float64Array,
  seed: number,
): number {
  const random = new Random(seed);
  const computeCovariances = (folds: Int32Array): Float64Array => {
    const totals = new Float64Array(products[0].length);
    for (const fold of folds) addValues(totals, products[fold]);
    const size = sum(folds, fold => foldSizes[fold]);
    return totals.map(total => total / size);
  };
  const folds = range(0, products.length);
  const overall = computeCovariances(folds);
  const halves = Array.from({ length: SPLIT_COUNT }).flatMap(() => {
    random.shuffle(folds);
    return [folds.slice(0, folds.length >> 1), folds.slice(folds.length >> 1)];
  });
  return mean(halves, half =>
    mean(computeCovariances(half), (value, gene) => Number(2 * value >= overall[gene])),
  )!;
}

/** The slope of the log of `counts` over `expectedCounts` on log depth, by one Poisson scoring step. */
export function estimateDepthSlope(
  counts: Float64Array,
  expectedCounts: Float64Array,
  logDepths: Float64Array,
): number {
  const center =
    sum(expectedCounts, (expected, row) => expected * logDepths[row]) / sum(expectedCounts);
  const offsets = logDepths.map(logDepth => logDepth - center);
  const score = sum(offsets, (offset, row) => offset * (counts[row] - expectedCounts[row]));
  return score / sum(offsets, (offset, row) => offset * offset * expectedCounts[row]);
}
