import type { MetacellMatrix } from '../aggregate/types';

export interface NeighbourhoodsOutput extends MetacellMatrix {
  /** The indices of each metacell's cells, row-major, with its central cell first. */
  readonly members: Int32Array;
}
