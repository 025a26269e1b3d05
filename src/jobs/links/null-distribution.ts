// The empirical distribution of z-scores among pairs that are too far apart to be linked.
import { bisectRight, sum } from 'd3-array';

/** Pairs share a null distribution if the skewness of their background lies between two of these. */
const SKEWNESS_EDGES = [-0.15, 0.15, 0.4, 0.75, 1.25, 2];
const STRATUM_COUNT = SKEWNESS_EDGES.length + 1;
/** A stratum with a smaller fraction of the null pairs is merged with its neighbor. */
const MIN_STRATUM_FRACTION = 0.03;
const [MIN_Z, BINS_PER_UNIT, BIN_COUNT] = [-8, 32, 1536];

export function getStratum(skewness: number): number {
  return bisectRight(SKEWNESS_EDGES, skewness);
}

/** Counts of null z-scores, strata by bins. */
export function createHistogram(): Float64Array {
  return new Float64Array(STRATUM_COUNT * BIN_COUNT);
}

function getPosition(z: number): number {
  return Math.min(Math.max((z - MIN_Z) * BINS_PER_UNIT, 0), BIN_COUNT - 1);
}

export function addNullScore(histogram: Float64Array, stratum: number, z: number): void {
  histogram[stratum * BIN_COUNT + (getPosition(z) | 0)]++;
}

/** For each stratum, the count of null scores in or above each bin, with a final 0. */
function computeTails(histogram: Float64Array): Float64Array[] {
  const getCounts = (stratum: number) =>
    histogram.subarray(stratum * BIN_COUNT, (stratum + 1) * BIN_COUNT);
  const minCount = MIN_STRATUM_FRACTION * sum(histogram);
  const tails: Float64Array[] = [];
  let tail = new Float64Array(BIN_COUNT + 1);
  for (let stratum = 0; stratum < STRATUM_COUNT; stratum++) {
    const remainingCount = sum(histogram.subarray(stratum * BIN_COUNT));
    if (tail[0] >= minCount && remainingCount >= minCount) tail = new Float64Array(BIN_COUNT + 1);
    const counts = getCounts(stratum);
    for (let bin = BIN_COUNT - 1, cumulative = 0; bin >= 0; bin--)
      tail[bin] += cumulative += counts[bin];
    tails.push(tail);
  }
  return tails;
}

/** The fraction of null scores in each pair's stratum that reach its own. NaN stays NaN. */
export function computePValues(
  histogram: Float64Array,
  zScores: Float32Array,
  strata: Uint8Array,
): Float64Array {
  const tails = computeTails(histogram);
  return new Float64Array(zScores).map((z, pair) => {
    if (Number.isNaN(z)) return NaN;
    const tail = tails[strata[pair]];
    const position = getPosition(z);
    const bin = Math.floor(position);
    const exceedingCount = tail[bin] + (position - bin) * (tail[bin + 1] - tail[bin]);
    return (exceedingCount + 1) / (tail[0] + 1);
  });
}
