import type { JobOutput } from '../../engine/execution/job';

/** Whether a link is a difference between cell states, or covariation within them. */
export type Covariation = 'between' | 'within';

/** `chromosome` is an index into a shared list of names, or -1 where the position is unknown. */
export interface GenePositions {
  readonly chromosome: Int32Array;
  readonly tss: Float64Array;
  /** 1 or -1. */
  readonly strand: Float64Array;
}

export interface PeakPositions {
  readonly chromosome: Int32Array;
  readonly start: Float64Array;
  readonly end: Float64Array;
}

/** One row for each tested pair: the links first, and each part by descending correlation. */
export interface LinkTable {
  readonly gene: Int32Array;
  readonly peak: Int32Array;
  readonly distance: Int32Array;
  readonly correlation: Float32Array;
  readonly z_score: Float32Array;
  readonly p_value: Float64Array;
  readonly q_value: Float64Array;
  /** These are null without verdicts, and where they would repeat the main columns. */
  readonly correlation_all: Float32Array | null;
  readonly q_value_all: Float64Array | null;
  readonly correlation_trustworthy: Float32Array | null;
  readonly q_value_trustworthy: Float64Array | null;
  readonly q_value_random: Float64Array | null;
}

export interface ComparisonTable {
  readonly metacells: string[];
  readonly n_metacells: Int32Array;
  readonly n_links: Int32Array;
  readonly n_lost: Int32Array;
  readonly n_gained: Int32Array;
  readonly median_correlation: Float64Array;
}

/** The log-normalized values of some features, features by metacells, row-major. */
export interface StoredProfiles {
  readonly features: Int32Array;
  readonly values: Float32Array;
}

export interface LinksOutput extends JobOutput {
  readonly window: number;
  readonly fdr: number;
  readonly covariation: Covariation;
  /** The estimated fraction of pairs that are not linked. */
  readonly nullFraction: number;
  readonly genes: string[];
  readonly peaks: string[];
  readonly chromosomes: string[];
  readonly genePositions: GenePositions;
  readonly peakPositions: PeakPositions;
  readonly metacells: string[];
  readonly verdicts: string[] | null;
  readonly table: LinkTable;
  readonly comparison: ComparisonTable | null;
  /** The features of the first rows of `table`, for scatter plots. */
  readonly geneProfiles: StoredProfiles;
  readonly peakProfiles: StoredProfiles;
}
