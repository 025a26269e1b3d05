import type { JobOutput } from '../../engine/execution/job';
import type { Embedding2d } from '../../engine/core/matrix/embedding-2d';

export interface PartitionTable {
  readonly metacell: string[];
  /** The empty string if `groupby` is not set. */
  readonly group: string[];
  readonly size: Int32Array;
  /** The number of input rows, if those are metacells. */
  readonly n_metacells?: Int32Array;
  readonly library_size: Float64Array;
  /** 1 if the library size is below 75% of the mean of all metacells. */
  readonly shallow: Uint8Array;
  /** The most frequent label in `purityColumn`, and the fraction of cells that have it. */
  readonly label?: string[];
  readonly purity?: Float64Array;
}

export interface GroupTable {
  readonly group: string[];
  /** The numbers of assigned and unassigned cells. */
  readonly n_cells: Int32Array;
  readonly n_unassigned: Int32Array;
  readonly n_metacells: Int32Array;
  readonly gamma_reached: Float64Array;
  /** The mean library size of the group's metacells. */
  readonly target_depth: Float64Array;
}

/** The cells that are in no metacell, counted by reason. */
export interface UnassignedTable {
  readonly reason: string[];
  readonly n_cells: Int32Array;
}

/** The weights of the modalities of a joint partition. */
export interface ModalityTable {
  readonly modality: string[];
  readonly weight: Float64Array;
}

export interface PartitionOutput extends JobOutput {
  /** The obs column that receives the labels. */
  readonly key: string;
  /** A built-in method, or the name of the user's function. */
  readonly method: string;
  readonly gamma: number;
  readonly gamma_reached: number;
  readonly table: PartitionTable;
  readonly groups: GroupTable;
  /** Absent from results that version 0.2.0 stored. */
  readonly unassigned?: UnassignedTable;
  readonly modalities?: ModalityTable;
  /** The obs column from which `table.purity` was computed, or null if there is none. */
  readonly purityColumn: string | null;
  /** The row of each cell's metacell in `table`, or -1 if the cell is unassigned. */
  readonly membership: Int32Array;
  readonly cellMap: Embedding2d;
}
