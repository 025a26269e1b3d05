import type { Factor } from './factor';

/** A column of `obs` or `var`: labels, or numbers with NaN where one is missing. */
export interface Column {
  readonly name: string;
  readonly values: Factor | Int32Array | Float64Array;
}
