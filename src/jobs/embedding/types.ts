import type { Embedding2d } from '../../engine/core/matrix/embedding-2d';
import type { JobOutput } from '../../engine/execution/job';
import type { Verdict } from '../detect/types';

/** A variable that colors the cells and the metacells. */
export interface Coloring {
  readonly name: string;
  readonly type: 'category' | 'number' | 'expression';
  /** Numbers with NaN for a missing value, or indices into `levels` with -1 for one. */
  readonly cells: Int32Array | Float64Array;
  readonly metacells: Int32Array | Float64Array;
  readonly levels: string[];
  /** The user's color of each level as "#rrggbb", or null for the default palette. */
  readonly colors: string[] | null;
}

export interface EmbeddingOutput extends JobOutput {
  readonly cellMap: Embedding2d;
  /** Each cell's row in `table`, or -1. */
  readonly membership: Int32Array;
  readonly table: {
    readonly metacell: string[];
    readonly size: Int32Array;
    readonly verdict?: Verdict[];
  };
  readonly coloring: Coloring;
}
