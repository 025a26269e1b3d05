// Cook's distance: how much one sample's count moves a gene's fit.
import fCdf from '@stdlib/stats-base-dists-f-cdf';
import { range } from '../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../engine/core/matrix/factor';
import type { GeneModel } from './gene-model';
import { countCoefficients } from './least-squares';

/** A sample's outlier voids the gene's p-value if its replicate group has this many samples. */
const MIN_REPLICATES_TO_FLAG = 3;
/** A sample's outlier is replaced, and the gene refitted, if its group has this many. */
const MIN_REPLICATES_TO_REPLACE = 7;
const MIN_ROBUST_DISPERSION = 0.04;

/** Sorts `values` in place, and returns their mean without `fraction` of them at each end. */
function computeTrimmedMean(values: Float64Array, fraction: number): number {
  const trimmedCount = Math.floor(values.length * fraction);
  let sum = 0;
  values.sort();
  for (let i = trimmedCount; i < values.length - trimmedCount; i++) sum += values[i];
  return sum / (values.length - 2 * trimmedCount);
}

/** The trimmed variance of `values`, rescaled to be unbiased for normal data. It overwrites them. */
function computeTrimmedVariance(values: Float64Array): number {
  const { length } = values;
  const [fraction, scale] =
    length > 23 ? [1 / 8, 1.51] : length > 3 ? [1 / 4, 1.86] : [1 / 3, 2.04];
  const center = computeTrimmedMean(values, fraction);
  for (let i = 0; i < length; i++) values[i] = (values[i] - center) ** 2;
  return scale * computeTrimmedMean(values, fraction);
}

/** The 99th percentile of F, by bisection: stdlib's quantile function needs the environment. */
function computeCutoff(numeratorDf: number, denominatorDf: number): number {
  let [low, high] = [0, 1e4];
  while (high - low > 1e-6) {
    const middle = (low + high) / 2;
    if (fCdf(middle, numeratorDf, denominatorDf) < 0.99) low = middle;
    else high = middle;
  }
  return high;
}

/** Finds outlying counts in the gene that `model` last fitted. */
export class OutlierDetector {
  private readonly groups: { samples: Int32Array; buffer: Float64Array }[];
  private readonly cutoff: number;
  private readonly isTwoGroupDesign: boolean;

  constructor(private readonly model: GeneModel) {
    const { replicateGroups, replicateGroupCount } = model.samples;
    const coefficientCount = countCoefficients(model.samples);
    this.groups = groupIndicesByCode(replicateGroups, replicateGroupCount)
      .filter(samples => samples.length >= MIN_REPLICATES_TO_FLAG)
      .map(samples => ({ samples, buffer: new Float64Array(samples.length) }));
    this.cutoff = computeCutoff(coefficientCount, replicateGroups.length - coefficientCount);
    this.isTwoGroupDesign = coefficientCount === 2 && replicateGroupCount === 2;
  }

  /** The counts with their outliers replaced, if any were, and whether an outlier remains. */
  findOutliers(): { replacedCounts: Float64Array | null; hasOutlier: boolean } {
    const { counts, normalized, means, leastSquares, samples } = this.model;
    const dispersion = this.estimateRobustDispersion();
    let replacedCounts: Float64Array | null = null;
    let [worstSample, worstDistance] = [-1, this.cutoff];
    for (const group of this.groups) {
      for (const i of group.samples) {
        const leverage = leastSquares.computeLeverage(i);
        const squaredResidual =
          (counts[i] - means[i]) ** 2 / (means[i] + dispersion * means[i] ** 2);
        const distance =
          (squaredResidual * leverage) / (countCoefficients(samples) * (1 - leverage) ** 2);
        if (distance <= this.cutoff) continue;
        if (group.samples.length >= MIN_REPLICATES_TO_REPLACE) {
          const typical = computeTrimmedMean(normalized.slice(), 0.2);
          (replacedCounts ??= counts.slice())[i] = Math.floor(typical * samples.sizeFactors[i]);
        } else if (distance > worstDistance) [worstSample, worstDistance] = [i, distance];
      }
    }
    return { replacedCounts, hasOutlier: worstSample >= 0 && !this.isLowCount(worstSample) };
  }

  /** In a two-group design, DESeq2 keeps a gene if three samples exceed the outlying count. */
  private isLowCount(sample: number): boolean {
    const { counts } = this.model;
    const higher = range(0, counts.length).filter(i => counts[i] > counts[sample]);
    return this.isTwoGroupDesign && higher.length >= 3;
  }

  private estimateRobustDispersion(): number {
    const { normalized, baseMean } = this.model;
    let variance = 0;
    for (const { samples, buffer } of this.groups) {
      for (let i = 0; i < samples.length; i++) buffer[i] = normalized[samples[i]];
      variance = Math.max(variance, computeTrimmedVariance(buffer));
    }
    return Math.max((variance - baseMean) / (baseMean * baseMean), MIN_ROBUST_DISPERSION);
  }
}
