import type { JobOutput } from '../../engine/execution/job';
import type { Verdict } from '../detect/types';

/** The metacells of one condition. Each profile is the sum of a metacell's cells of that condition. */
export interface MetacellProfiles {
  /** Each profile's index in `CoexpressionOutput.metacells`. */
  readonly metacell: Int32Array;
  readonly size: Int32Array;
  /** Profiles by genes, log-normalized, row-major: the points of every pair's scatter plot. */
  readonly values: Float32Array;
  /** A random permutation of the profiles. Random removal keeps a prefix of it. */
  readonly random_order?: Int32Array;
}

/** CS-CORE's estimates on single cells. Both matrices are genes by genes. */
export interface CsCoreCorrelations {
  readonly correlation: Float32Array;
  readonly p_value: Float64Array;
  readonly n_cells: number;
}

/**
 * Pearson correlations within one condition. Each matrix is genes by genes, and is NaN where a gene
 * is constant or there are fewer than three observations. Version 0.2.0 has no optional field.
 */
export interface ConditionCorrelations {
  /** Null when no condition was given. */
  readonly condition: string | null;
  readonly cells: Float32Array;
  readonly all: Float32Array;
  /** On the metacells that are not dubious. */
  readonly trustworthy: Float32Array;
  /** On `n_trustworthy` metacells drawn at random. */
  readonly random?: Float32Array;
  readonly cscore?: CsCoreCorrelations;
  readonly n_cells: number;
  readonly n_all: number;
  readonly n_trustworthy: number;
  readonly profiles: MetacellProfiles;
}

/** Gene pairs whose correlation dubious metacells created, the largest change first. */
export interface PairTable {
  /** An index into `CoexpressionOutput.correlations`. */
  readonly level: Int32Array;
  /** Indices into `CoexpressionOutput.genes`. */
  readonly gene_a: Int32Array;
  readonly gene_b: Int32Array;
  readonly r_cells: Float32Array;
  readonly r_all: Float32Array;
  readonly r_trustworthy: Float32Array;
  readonly r_random?: Float32Array;
  readonly r_cscore?: Float32Array;
  readonly p_cscore?: Float64Array;
}

/** A row for each module, each condition but the reference, and each set of metacells. */
export interface ModuleTestTable {
  readonly module: string[];
  readonly condition: string[];
  readonly reference: string[];
  readonly metacells: ('trustworthy' | 'all')[];
  readonly n_genes: Int32Array;
  /** The module's mean correlation over the metacells of the condition, and of the reference. */
  readonly r_condition: Float64Array;
  readonly r_reference: Float64Array;
  /** The donors that the permutation used. With none, the next three columns are NaN. */
  readonly n_donors: Int32Array;
  /** The mean correlation within a donor: the condition's mean minus the reference's. */
  readonly difference: Float64Array;
  /** Two-sided, by permuting donors. */
  readonly p_value: Float64Array;
  readonly q_value: Float64Array;
  /** The mcRigor paper's test that the condition's correlations are the higher. It is anti-conservative. */
  readonly wilcoxon_p: Float64Array;
}

/** The part of the output that `applyVerdicts` reads and recomputes. */
export interface Comparison {
  /** In clustered order, which every matrix follows. */
  readonly genes: string[];
  readonly metacells: string[];
  /** One for each of `metacells`. */
  readonly verdicts: Verdict[];
  /** One for each condition, or a single one. */
  readonly correlations: ConditionCorrelations[];
  /** The first of the `n_pairs` pairs. */
  readonly pairs: PairTable;
  readonly n_pairs: number;
  /** The number of pairs that meet the same criteria when metacells are removed at random. */
  readonly n_pairs_random?: number;
}

export interface CoexpressionOutput extends JobOutput, Comparison {
  /** Null without two conditions. */
  readonly tests: ModuleTestTable | null;
}
