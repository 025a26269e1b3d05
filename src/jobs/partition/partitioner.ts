import type { Components } from '../../engine/core/embedding/embed';
import type { EmbedderInput, EmbeddingOptions } from '../../engine/core/embedding/options';
import type { Csr } from '../../engine/core/matrix/csr';
import type { Factor } from '../../engine/core/matrix/factor';
import type { CountStatistics } from '../../engine/core/preprocess/count-statistics';
import type { JobContext } from '../../engine/execution/context';

/** The inputs of a partition other than the counts, the method and gamma. */
export interface PartitionOptions extends EmbedderInput {
  /** No metacell crosses a group. Cells with code -1 are excluded. */
  readonly groups: Factor;
  /** The LSMetacell variant. */
  readonly variant?: 'standard' | 'primary';
  /** The user's similarity matrix of all cells, for LSMetacell. */
  readonly similarity?: Csr | null;
}

/** Cells that are embedded or partitioned together. Every cell has a positive library size. */
export interface CellGroup {
  /** Ascending row indices in the AnnData. */
  readonly cells: Int32Array;
  readonly librarySizes: Float64Array;
  /** Derived from the job's seed and `cells`. */
  readonly seed: number;
  /**
   * The rows of `use_rep` if it is set. Otherwise, components fitted to these cells: LSI for ATAC,
   * and principal components for RNA. The result is cached for each `overrides` and is read-only.
   */
  getEmbedding(overrides?: Partial<EmbeddingOptions>): Promise<Components>;
}

/** The state that all groups of one partition share. */
export interface Study {
  readonly context: JobContext;
  readonly statistics: CountStatistics;
  readonly options: PartitionOptions;
  /** The groups that have at least one non-empty cell, in the order of their levels. */
  readonly groups: readonly CellGroup[];
  /** All non-empty cells, including those in no group. */
  readonly cells: Int32Array;
  /** The mean over the cells of `groups`. */
  readonly meanLibrarySize: number;
  /** Creates a group from an ascending subset of `cells`. */
  createGroup(cells: Int32Array): CellGroup;
}

/**
 * Returns the metacell label of each cell of a group. Labels start at 0 and may skip values. The
 * label `-1 - i` marks a cell as unassigned for `Partitioner.unassignedReasons[i]`. The result must
 * not depend on earlier calls. A slow method reports its progress, from 0 to 1, to `reportFraction`.
 */
export type Labeler = (
  gamma: number,
  reportFraction: (fraction: number) => void,
) => Promise<Int32Array>;

/** The implementation of a partition method. */
export interface Partitioner {
  /** Why cells can be unassigned. Each entry completes "Unassigned because ...". */
  readonly unassignedReasons?: readonly string[];
  /** Computes what does not depend on gamma, for a group of at least 2 cells. Heavy work runs in tasks. */
  prepareGroup(group: CellGroup, study: Study): Promise<Labeler>;
}

export function getMetacellCount(cellCount: number, gamma: number): number {
  return Math.max(1, Math.round(cellCount / gamma));
}
