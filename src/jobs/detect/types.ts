import type { Embedding2d } from '../../engine/core/matrix/embedding-2d';
import type { JobOutput } from '../../engine/execution/job';

export type Rule = 'calibrated' | 'mcrigor' | 'paper';
export type Verdict = 'trustworthy' | 'dubious' | 'untested';

/** The calibrated rule uses one of the first two, and the other rules use `permutation`. */
export type NullModel = 'multinomial' | 'distribution_free' | 'permutation';

/** The statistics of each metacell, which do not depend on `ThresholdOptions`. NaN if undefined. */
export interface MetacellStatistics {
  readonly metacell: string[];
  readonly size: Int32Array;
  readonly library_size: Float64Array;
  readonly n_features: Int32Array;
  readonly zero_rate: Float64Array;
  readonly t_org: Float64Array;
  readonly mcdiv: Float64Array;
  /** The moments of mcDiv under the metacell's own null. */
  readonly null_mean: Float64Array;
  readonly null_sd: Float64Array;
  readonly null_skew: Float64Array;
  readonly n_draws: Int32Array;
  /** `mcdiv / null_mean`. */
  readonly effect_size: Float64Array;
  readonly p_value: Float64Array;
  readonly q_value: Float64Array;
  /** The effect size that 90% of mixtures of this size and depth reach. Calibrated rule only. */
  readonly mixture_effect?: Float64Array;
  /** The factor by which size and depth scale `effect_size² - 1`, if `min_effect` is standardized. */
  readonly effect_scale?: Float64Array;
}

/** The statistics, and the verdicts that follow from them and the `ThresholdOptions`. */
export interface MetacellTable extends MetacellStatistics {
  readonly threshold: Float64Array;
  readonly verdict: Verdict[];
  /** Why the verdict is `untested`, or ''. Absent from results of version 0.2. */
  readonly reason?: string[];
  /** In a multimodal test, the comma-separated modalities in which the metacell is dubious. */
  readonly modality?: string[];
}

/**
 * Null draws of mcDiv, each with its metacell's size: all draws under the permutation null, and
 * otherwise a few per metacell for the figure.
 */
export interface NullDraws {
  readonly size: Int32Array;
  readonly mcdiv: Float32Array;
}

/** The options that convert statistics to verdicts and a Score. Changing them needs no new draws. */
export interface ThresholdOptions {
  readonly cutoff: number;
  readonly weight: number;
  /** Absent from results of version 0.2, where it is 0. */
  readonly min_effect?: number;
}

export interface Rates {
  readonly dub_rate: number;
  readonly zero_rate: number;
  readonly score: number;
  /** Absent from results of version 0.2. */
  readonly untested_rate?: number;
}

/** The fields that `detect`, `refine` and `optimize` share. */
export interface TestOutput extends JobOutput, ThresholdOptions {
  /** The obs column that holds, or will hold, the labels. */
  readonly key: string;
  readonly rule: Rule;
  /** Absent from results of version 0.2. A multimodal result has that of its first modality. */
  readonly null_model?: NullModel;
  readonly nulls: NullDraws;
  readonly features: string[];
  readonly cellMap: Embedding2d | null;
}

/** The first principal component of each metacell. */
export interface MetacellAxes {
  /** Per metacell, the comma-separated features with the largest loadings. */
  readonly drivers: string[];
  /** Per cell, the sign of its score, or 0 if its metacell has no axis. */
  readonly side: Int8Array;
}

/** The test of one modality of a multimodal result. */
export interface ModalityTest extends Pick<
  DetectOutput,
  'table' | 'nulls' | 'null_model' | 'features' | 'axes'
> {
  readonly modality: string;
}

export interface DetectOutput extends TestOutput, Rates {
  readonly table: MetacellTable;
  /** Each cell's row in the table, or -1. */
  readonly membership: Int32Array;
  /** Null for a row of a sweep other than the one that it selected. */
  readonly axes: MetacellAxes | null;
  readonly modalities?: ModalityTest[];
}
