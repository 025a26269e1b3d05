import type { DetectOutput, MetacellAxes, MetacellStatistics, TestOutput } from '../detect/types';

export interface ScoreTable {
  readonly method: string[];
  readonly gamma: Float64Array;
  readonly gamma_reached: Float64Array;
  readonly n_metacells: Int32Array;
  readonly dub_rate: Float64Array;
  /** Absent from results of version 0.2. */
  readonly untested_rate?: Float64Array;
  readonly zero_rate: Float64Array;
  readonly score: Float64Array;
  /** 1 if the Score is within `NEAR_BEST_TOLERANCE` of that of the best row. */
  readonly near_best: Uint8Array;
}

/** One row of a sweep. */
export interface ScoredPartition {
  readonly method: string;
  readonly gamma: number;
  readonly statistics: MetacellStatistics;
  readonly membership: Int32Array;
  /** Computed only for the row that the job selected. */
  readonly axes?: MetacellAxes;
}

export interface OptimizeOutput extends TestOutput {
  /** Sorted by method, then by gamma. */
  readonly scores: ScoreTable;
  readonly bestRow: number;
  /** If set, the best row is the largest gamma whose DubRate is at most this value. */
  readonly max_dub_rate: number | null;
  /** The row that the user selected instead of `bestRow`, if any. */
  readonly pick: number | null;
  /** One per row of `scores`. Empty in a stored result. */
  readonly partitions: ScoredPartition[];
  /** The partition that is written: the picked one, or else the best. */
  readonly best: DetectOutput;
}

/** The `preview` in a sweep's progress reports: the rows that are scored so far. */
export interface SweepPreview {
  readonly scores: ScoreTable;
}
