import { mean, median } from 'd3-array';
import { exp, log } from '../../../engine/core/kernels/math';

/** A median of ratios needs this many genes that have counts in every sample, or half of all genes. */
const MIN_COMPLETE_GENES = 50;

export interface SizeFactors {
  readonly values: Float64Array;
  readonly method: 'median of ratios' | 'library size';
}

/** Each sample's depth. `counts` is genes by samples, row-major, and no sample is empty. */
export function estimateSizeFactors(counts: Float32Array, sampleCount: number): SizeFactors {
  const geneCount = counts.length / sampleCount;
  const librarySizes = new Float64Array(sampleCount);
  const logRatios: Float64Array[] = [];
  for (let gene = 0; gene < geneCount; gene++) {
    const row = counts.subarray(gene * sampleCount, (gene + 1) * sampleCount);
    for (let sample = 0; sample < sampleCount; sample++) librarySizes[sample] += row[sample];
    if (!row.includes(0)) logRatios.push(computeCenteredLogs(row));
  }
  if (logRatios.length < Math.min(MIN_COMPLETE_GENES, geneCount / 2)) {
    return { values: computeCenteredLogs(librarySizes).map(x => exp(x)), method: 'library size' };
  }
  const values = librarySizes.map((_, sample) => exp(median(logRatios, row => row[sample])!));
  return { values, method: 'median of ratios' };
}

/** The log of each value divided by their geometric mean. */
function computeCenteredLogs(values: ArrayLike<number>): Float64Array {
  const logs = new Float64Array(values).map(value => log(value));
  const center = mean(logs)!;
  return logs.map(value => value - center);
}
