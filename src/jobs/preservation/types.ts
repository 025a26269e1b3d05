import type { JobOutput } from '../../engine/execution/job';

export type Evidence = 'strong' | 'moderate' | 'none' | 'untested';

/** The four density statistics, then the three of connectivity. */
export type PreservationStatistic =
  | 'variance_explained'
  | 'mean_kme'
  | 'mean_cor'
  | 'mean_adjacency'
  | 'cor_k'
  | 'cor_kme'
  | 'cor_cor';

/** One row for each module except grey. Each statistic has its observed value and its Z. */
export type PreservationTable = {
  readonly module: string[];
  readonly colour: string[];
  /** The module's genes that both data sets have. */
  readonly size: Int32Array;
  /** Below 2 is no evidence of preservation, and above 10 is strong evidence. */
  readonly z_summary: Float64Array;
  readonly z_density: Float64Array;
  readonly z_connectivity: Float64Array;
  /** The module's rank on the observed statistics, 1 the best. It does not grow with size. */
  readonly median_rank: Float64Array;
  readonly evidence: Evidence[];
  /** With held-out data: the Jaccard index between the module and the refitted one that was tested. */
  readonly refit_overlap?: Float64Array;
} & Readonly<Record<PreservationStatistic | `z_${PreservationStatistic}`, Float64Array>>;

export interface PreservationOutput extends JobOutput {
  /** A description of the test data, such as "4 held-out donors". */
  readonly test: string;
  readonly table: PreservationTable;
}
