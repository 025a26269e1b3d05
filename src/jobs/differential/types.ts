import type { RowBlock } from '../../engine/core/matrix/row-block';
import type { JobOutput } from '../../engine/execution/job';
import type { LossTable } from '../aggregate/loss';
import type { EnrichmentTable } from '../enrichment/types';

/** One row for each gene of each contrast. A contrast's rows are adjacent, by ascending p-value. */
export interface GeneTable {
  readonly group: Int32Array;
  readonly level: Int32Array;
  readonly gene: Int32Array;
  readonly base_mean: Float64Array;
  readonly log2_fold_change: Float64Array;
  readonly lfc_se: Float64Array;
  readonly p_value: Float64Array;
  readonly q_value: Float64Array;
  readonly dispersion: Float64Array;
  /** These three are null unless dubious metacells were dropped. */
  readonly log2_fold_change_all: Float64Array | null;
  readonly q_value_all: Float64Array | null;
  readonly q_value_random: Float64Array | null;
}

/** One row for each level against the reference in each group. */
export interface ContrastTable {
  readonly group: Int32Array;
  readonly level: Int32Array;
  readonly n_up: Int32Array;
  readonly n_down: Int32Array;
  readonly n_level: Int32Array;
  readonly n_reference: Int32Array;
  readonly paired: Uint8Array;
  readonly adjusted_for: string[];
  readonly size_factors: string[];
}

/** What dropping metacells changes, with three rows for each contrast. */
export interface ComparisonTable {
  readonly group: Int32Array;
  readonly level: Int32Array;
  readonly metacells: string[];
  readonly n_significant: Int32Array;
  readonly n_lost: Int32Array;
  readonly n_gained: Int32Array;
}

export interface ReplicateTable {
  readonly group: Int32Array;
  readonly level: Int32Array;
  readonly replicate: string[];
  readonly n_cells: Int32Array;
  readonly library_size: Float64Array;
  readonly size_factor: Float64Array;
}

export interface SkippedTable {
  readonly group: string[];
  readonly reason: string[];
}

export interface DifferentialOutput extends JobOutput {
  readonly unit: 'donor' | 'metacell';
  readonly fdr: number;
  readonly condition: string;
  readonly reference: string;
  /** The names that the tables' `gene`, `level` and `group` index. Without `groupby`, `groups` is empty. */
  readonly genes: string[];
  readonly levels: string[];
  readonly groups: string[];
  readonly table: GeneTable;
  readonly contrasts: ContrastTable;
  readonly comparison: ComparisonTable | null;
  readonly loss: LossTable | null;
  readonly skipped: SkippedTable;
  readonly replicates: ReplicateTable;
  /** The summed counts, with one row for each row of `replicates`. */
  readonly sums: RowBlock;
  readonly enrichment: { readonly lists: string[]; readonly table: EnrichmentTable } | null;
}
