import type { Column } from '../../engine/core/matrix/column';
import type { RowBlock } from '../../engine/core/matrix/row-block';
import type { JobOutput } from '../../engine/execution/job';
import type { MetacellGeometry } from './geometry';
import type { LossTable } from './loss';

export interface MetacellAnnotations {
  readonly obs: Column[];
  /** For each input annotation, its name in `obs` and the row-major fractions of its levels. */
  readonly annotations: { readonly name: string; readonly fractions: Float32Array | null }[];
  readonly geometries: MetacellGeometry[];
  /** The number of metacells that have cells of several donors. */
  readonly mixedDonorCount: number;
}

/** The parts from which Python builds an AnnData of metacells. */
export interface MetacellMatrix extends JobOutput, MetacellAnnotations {
  readonly metacells: string[];
  /** The summed counts in row blocks: those of the primary matrix, then of each further one. */
  readonly blocks: RowBlock[];
}

export interface AggregateOutput extends MetacellMatrix {
  /** The number of cells with each outcome. The four add up to the number of input cells. */
  readonly cells: {
    readonly summed: number;
    readonly dubious: number;
    readonly unassigned: number;
    readonly empty: number;
  };
  /** Each input row's index in `metacells`, or -1 if it was not summed. */
  readonly membership: Int32Array;
  /** For each matrix, its number of `blocks` and the total count of each metacell. */
  readonly matrices: { readonly blockCount: number; readonly librarySizes: Float64Array }[];
  /** Null unless dubious metacells were dropped. */
  readonly loss: LossTable | null;
}
