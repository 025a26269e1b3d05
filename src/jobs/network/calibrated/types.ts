import type { NetworkInput } from '../types';
import type { CountModel } from './count-model';
import type { ModuleInspection } from './inspection';
import type { SparseWeights } from './tiles';

/** The input with this method's defaults applied. */
export interface CalibratedInput extends NetworkInput {
  readonly min_module_size: number;
}

/** One group after the pass over its counts. Per-row arrays follow `rows`. */
export interface GroupModel {
  /** The ascending rows of the matrix that belong to the group and have counts. */
  readonly rows: Int32Array;
  readonly librarySizes: Float64Array;
  readonly adjusted: CountModel;
  readonly pooled: CountModel;
  /** By modeled gene: 1 if it is not part of the size factors. */
  readonly isAbundant: Uint8Array;
  /** The positions in `rows` of the discovery sample. */
  readonly sample: Int32Array;
  /** The mean number of cells in a row. */
  readonly meanCellCount: number;
}

/** A module's genes by descending kME, as indices into the modeled genes. */
export interface FoundModule extends SparseWeights {
  /** The kME of every modeled gene. */
  readonly kme: Float32Array;
  readonly inspection: ModuleInspection;
}

export interface GroupModules {
  readonly modules: FoundModule[];
  /** The modeled genes that may join a module, ascending. */
  readonly networkGenes: Int32Array;
  /** By modeled gene. */
  readonly qValues: Float64Array;
  readonly parameters: Float32Array;
}
