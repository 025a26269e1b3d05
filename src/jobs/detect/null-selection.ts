// Chooses the null of the calibrated rule. The choice depends on the counts, not on the partition.
import { deviation, mean, sum, variance } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import type { CountStatistics } from '../../engine/core/preprocess/count-statistics';
import { type Modality, selectTopIndices } from '../../engine/core/preprocess/features';
import { subsampleCells } from '../../engine/core/stats/random';
import type { JobContext } from '../../engine/execution/context';
import { formatPercent } from '../../engine/text';
import {
  type CountDiagnostics,
  diagnoseCountsTask,
  type PairDispersion,
} from './count-diagnostics';

export interface CountDiagnosis {
  /** The evidence that the multinomial null is invalid for the counts, or null. */
  readonly violation: string | null;
  readonly isDepthCorrected?: boolean;
  /** Whether each molecule contributes many counts, as in reads without UMIs. */
  readonly isAmplified?: boolean;
}

const SAMPLE_CELL_COUNT = 256;
const NEIGHBOR_FEATURE_COUNT = 256;

/** Fractions of all counts: the rarest features hold the first, the most abundant the second. */
const RARE_FRACTION = 0.1;
const ABUNDANT_FRACTION = 0.4;

const MAX_FRACTIONAL_RATE = 0.02;

/** Real UMIs measure 1.0 to 1.4, cut sites 2, reads over 4, and binarized peaks under 0.2. */
const DISPERSION_RANGE = { min: 0.6, max: 1.5 };
const MIN_AMPLIFIED_DISPERSION = 2.5;

/** Single pairs of UMI cells vary more. Many outside this range indicate a mix of protocols. */
const PAIR_DISPERSION_RANGE = { min: 0.4, max: 2.5 };
const MAX_OUTLIER_PAIR_RATE = 0.05;

/** Molecule counts measure 0.65 to 1, and SCTransform's corrected counts under 0.2. */
const MIN_DEPTH_SLOPE = 0.45;
const MIN_RARE_VARIANCE_RATIO = 1.5;
const MAX_RESCALED_LIBRARY_CV = 0.4;

/** At most `maxCount` ascending indices of cells with a positive library size. */
export function sampleNonEmptyCells(
  { librarySizes }: CountStatistics,
  maxCount: number,
  seed: number,
): Int32Array {
  const cells = range(0, librarySizes.length).filter(cell => librarySizes[cell] > 0);
  return subsampleCells(cells, maxCount, seed);
}

function poolDispersions(pairs: PairDispersion[]): PairDispersion {
  return {
    chiSquare: sum(pairs, pair => pair.chiSquare),
    featureCount: sum(pairs, pair => pair.featureCount),
  };
}

/** Whether the dispersion is outside the range, and over three standard errors from 1. */
function isOutsideRange(
  { chiSquare, featureCount }: PairDispersion,
  { min, max }: typeof DISPERSION_RANGE,
): boolean {
  const dispersion = chiSquare / featureCount;
  const isSignificant = Math.abs(dispersion - 1) > 3 * Math.sqrt(2 / featureCount);
  return isSignificant && (dispersion < min || dispersion > max);
}

/**
 * Depth correction equalizes the abundant features, but it cannot restore the zeros of the rare
 * ones. Cells that were sampled to one depth, exactly or with Poisson noise, are molecule counts.
 */
function isDepthCorrected(diagnostics: CountDiagnostics, librarySizes: Float64Array): boolean {
  const meanSize = mean(librarySizes)!;
  return (
    diagnostics.rareVarianceRatio > MIN_RARE_VARIANCE_RATIO &&
    Math.max(diagnostics.depthSlope, diagnostics.neighborDepthSlope) < MIN_DEPTH_SLOPE &&
    variance(librarySizes)! > 1.5 * meanSize &&
    deviation(librarySizes)! < MAX_RESCALED_LIBRARY_CV * meanSize
  );
}

async function diagnoseSample(
  context: JobContext,
  statistics: CountStatistics,
): Promise<CountDiagnosis> {
  const { totals } = statistics;
  const cells = sampleNonEmptyCells(statistics, SAMPLE_CELL_COUNT, 0);
  if (cells.length < 2) return { violation: null };
  const descending = selectTopIndices(totals, totals.length);
  const abundanceClasses = new Int8Array(totals.length);
  const grandTotal = sum(totals);
  let fractionAbove = 0;
  for (const column of descending) {
    if (fractionAbove < ABUNDANT_FRACTION) abundanceClasses[column] = 1;
    else if (fractionAbove > 1 - RARE_FRACTION) abundanceClasses[column] = -1;
    fractionAbove += totals[column] / grandTotal;
  }
  const librarySizes = Float64Array.from(cells, cell => statistics.librarySizes[cell]);
  const diagnostics = await context.runOnCells(diagnoseCountsTask, cells, {
    librarySizes,
    neighborColumns: descending.filter(column => column % 2 === 0).slice(0, NEIGHBOR_FEATURE_COUNT),
    abundanceClasses,
  });

  const isCorrected = isDepthCorrected(diagnostics, librarySizes);
  const violation =
    findDistributionViolation(diagnostics) ??
    (isCorrected ? 'the counts are corrected for depth' : null);
  const { chiSquare, featureCount } = poolDispersions(diagnostics.pairs);
  const isAmplified = violation !== null && chiSquare > MIN_AMPLIFIED_DISPERSION * featureCount;
  return { violation, isDepthCorrected: isCorrected, isAmplified };
}

function findDistributionViolation({ fractionalRate, pairs }: CountDiagnostics): string | null {
  if (fractionalRate > MAX_FRACTIONAL_RATE) {
    return `${formatPercent(fractionalRate)} of the non-zero counts are not integers`;
  }
  const { chiSquare, featureCount } = poolDispersions(pairs);
  if (isOutsideRange({ chiSquare, featureCount }, DISPERSION_RANGE)) {
    const dispersion = (chiSquare / featureCount).toFixed(2);
    return `the variance between neighboring cells is ${dispersion} times that of molecule counts`;
  }
  const outlierRate = mean(pairs, pair => Number(isOutsideRange(pair, PAIR_DISPERSION_RANGE)))!;
  if (outlierRate > MAX_OUTLIER_PAIR_RATE) {
    return `${formatPercent(outlierRate)} of the cells do not have the variance of molecule counts`;
  }
  return null;
}

/** Diagnoses the kind of count, and caches the result across jobs. */
export async function diagnoseCounts(
  context: JobContext,
  statistics: CountStatistics,
  modality: Modality,
): Promise<CountDiagnosis> {
  if (modality === 'adt') {
    return { violation: 'antibody counts are overdispersed' };
  }
  if (statistics.isBinary) return { violation: 'every count is 0 or 1' };
  const { fingerprint } = context.shape;
  return context.getOrCompute('countDiagnosis', fingerprint, () =>
    diagnoseSample(context, statistics),
  );
}
