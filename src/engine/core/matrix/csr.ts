/** Compressed sparse rows. Indices are ascending within a row, and no stored value is zero. */
export interface Csr<Indices = Int32Array, Values = Float32Array> {
  readonly rows: number;
  readonly columns: number;
  readonly indptr: Int32Array;
  readonly indices: Indices;
  readonly values: Values;
}

/**
 * Cells by genes, in the narrowest types that hold the counts, for transfer and caching.
 * Copying the arrays into an `Arena` widens them.
 */
export type Counts = Csr<Uint16Array | Int32Array, Uint16Array | Float32Array>;

/** Copies `rows` out of blocks of `blockRows` rows each. Blocks that hold none of them may be absent. */
export function gatherRows(
  blocks: readonly Counts[],
  blockRows: number,
  columns: number,
  rows: Int32Array,
): Counts {
  const indptr = new Int32Array(rows.length + 1);
  let hasWideIndices = false;
  let hasWideValues = false;
  rows.forEach((row, i) => {
    const block = blocks[Math.floor(row / blockRows)];
    const local = row % blockRows;
    indptr[i + 1] = indptr[i] + block.indptr[local + 1] - block.indptr[local];
    hasWideIndices ||= block.indices.BYTES_PER_ELEMENT > 2;
    hasWideValues ||= block.values.BYTES_PER_ELEMENT > 2;
  });
  const indices = new (hasWideIndices ? Int32Array : Uint16Array)(indptr[rows.length]);
  const values = new (hasWideValues ? Float32Array : Uint16Array)(indptr[rows.length]);
  for (let first = 0, next = 1; first < rows.length; first = next++) {
    // Consecutive rows of one block move in one copy.
    while (rows[next] === rows[next - 1] + 1 && rows[next] % blockRows !== 0) next++;
    const block = blocks[Math.floor(rows[first] / blockRows)];
    const start = block.indptr[rows[first] % blockRows];
    const end = start + indptr[next] - indptr[first];
    indices.set(block.indices.subarray(start, end), indptr[first]);
    values.set(block.values.subarray(start, end), indptr[first]);
  }
  return { rows: rows.length, columns, indptr, indices, values };
}

/** The integers from `start` to `end - 1`. */
export function range(start: number, end: number): Int32Array {
  const integers = new Int32Array(end - start);
  for (let i = 0; i < integers.length; i++) integers[i] = start + i;
  return integers;
}
