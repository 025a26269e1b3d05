import type { Factor } from '../../engine/core/matrix/factor';
import type { Options } from '../../engine/declaration/spec';
import type { JobOutput } from '../../engine/execution/job';
import type { TestOptions } from '../detect/test-context';
import type { Edges } from '../enrichment/interactions';
import type { Method } from '../partition/methods/specs';
import type { PartitionOptions } from '../partition/partitioner';
import type { Measure } from './measures';
import type { compareSpec } from './spec';

/** Labels from another tool or from a Python function. */
export interface ProvidedRow {
  readonly name: string;
  /** Null if the function failed. */
  readonly metacells: Factor | null;
  /** The time that the function took. */
  readonly seconds: number | null;
  /** The error of the function, or ''. */
  readonly reason: string;
}

type DirectOption =
  'gamma' | 'skip' | 'one_population' | `n_${'seeds' | 'genes' | 'module_genes' | 'pairs'}`;

export interface CompareInput
  extends TestOptions, PartitionOptions, Pick<Options<typeof compareSpec>, DirectOption> {
  /** The built-in methods, or null for the default ones. */
  readonly built: Method[] | null;
  readonly provided: ProvidedRow[];
  readonly isGrouped: boolean;
  readonly trueLabels: Factor | null;
  /** The known interactions, as columns of the counts. */
  readonly edges: Edges | null;
  readonly donors: Factor | null;
  readonly conditions: Factor | null;
  readonly geneNames: string[];
}

/** A measure that no method has is absent. */
export type MeasureColumns = Partial<Record<Measure, Float64Array>>;

/** One row per method: the means over seeds, and their standard deviations. */
export type MethodTable = MeasureColumns &
  Partial<Record<`${Measure}_sd`, Float64Array>> & {
    readonly method: string[];
    /** Why the method did not run, or ''. */
    readonly reason: string[];
  };

/** One row for each seed of each method that ran. */
export type RunTable = MeasureColumns & { readonly method: string[]; readonly seed: Float64Array };

/** One row for each ranked measure and each method that has it. */
export interface RankTable {
  readonly measure: Measure[];
  readonly method: string[];
  /** 1 for the best mean. */
  readonly rank: Int32Array;
  /** 1 if no other method is significantly better. */
  readonly tied_with_best: Uint8Array;
  readonly p_value: Float64Array;
}

export interface CompareOutput extends JobOutput {
  readonly gamma: number;
  readonly n_seeds: number;
  readonly table: MethodTable;
  readonly runs: RunTable;
  readonly ranks: RankTable;
}
