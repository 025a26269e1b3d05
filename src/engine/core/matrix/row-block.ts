import { allocateMappedArray } from './buffers';
import type { Counts, Csr } from './csr';

/** Consecutive rows of a matrix that a job returns, in the narrowest types that hold them exactly. */
export type RowBlock = Csr<
  Uint16Array | Int32Array,
  Uint8Array | Uint16Array | Float32Array | Float64Array
>;

export interface SparseRow {
  readonly indices: ArrayLike<number>;
  readonly values: ArrayLike<number>;
}

function selectNarrowestType(rows: readonly SparseRow[]) {
  let bits = 0;
  let fitsUint16 = true;
  let fitsFloat32 = true;
  for (const { values } of rows) {
    for (let k = 0; k < values.length; k++) {
      const value = values[k];
      bits |= value;
      if (value === (value & 0xffff)) continue;
      fitsUint16 = false;
      fitsFloat32 &&= value === Math.fround(value);
    }
  }
  if (fitsUint16) return bits < 256 ? Uint8Array : Uint16Array;
  return fitsFloat32 ? Float32Array : Float64Array;
}

export function createRowBlock(rows: readonly SparseRow[], columns: number): RowBlock {
  const indptr = new Int32Array(rows.length + 1);
  rows.forEach((row, i) => (indptr[i + 1] = indptr[i] + row.indices.length));
  const length = indptr[rows.length];
  const indices = allocateMappedArray<RowBlock['indices']>(
    columns > 65536 ? Int32Array : Uint16Array,
    length,
  );
  const values = allocateMappedArray<RowBlock['values']>(selectNarrowestType(rows), length);
  rows.forEach((row, i) => {
    indices.set(row.indices, indptr[i]);
    values.set(row.values, indptr[i]);
  });
  return { rows: rows.length, columns, indptr, indices, values };
}

/** Concatenates the rows of `blocks`. */
export function stackRowBlocks(blocks: readonly RowBlock[]): Counts {
  const lengths = blocks.flatMap(({ indptr }) => [
    ...indptr.slice(1).map((end, i) => end - indptr[i]),
  ]);
  const indptr = new Int32Array(lengths.length + 1);
  lengths.forEach((length, row) => (indptr[row + 1] = indptr[row] + length));
  const indices = new Int32Array(indptr[lengths.length]);
  const values = new Float32Array(indices.length);
  let offset = 0;
  for (const block of blocks) {
    indices.set(block.indices, offset);
    values.set(block.values, offset);
    offset += block.values.length;
  }
  return { rows: lengths.length, columns: blocks[0].columns, indptr, indices, values };
}
