import { type Counts, range } from '../core/matrix/csr';

/** The dimensions and identity of a counts matrix, which a job knows before it reads any row. */
export interface CountsShape {
  readonly cells: number;
  readonly genes: number;
  /** An estimate. It may determine batch sizes, but never a result. */
  readonly nonZeros: number;
  /** Equal for equal contents, so that a later job can reuse them. Null if it was not computed. */
  readonly fingerprint: string | null;
}

/** Returns the shape of an in-memory matrix. */
export function getShape({ rows, columns, values }: Counts): CountsShape {
  return { cells: rows, genes: columns, nonZeros: values.length, fingerprint: null };
}

/** Returns a new copy of the rows `cells`, in that order. */
export type ReadRows = (cells: Int32Array) => Promise<Counts>;

/** The rows per block that is read or scanned. It is constant, so sums have a fixed order. */
export const BLOCK_CELLS = 2048;

/** Returns the cell indices of each block. */
export function splitIntoBlocks({ cells }: CountsShape): Int32Array[] {
  return Array.from({ length: Math.ceil(cells / BLOCK_CELLS) }, (_, block) =>
    range(block * BLOCK_CELLS, Math.min((block + 1) * BLOCK_CELLS, cells)),
  );
}
