import type { Csr } from '../../../../engine/core/matrix/csr';

/** The nonzero entries of a vector, in any order. */
export interface SparseVector {
  readonly indices: Int32Array;
  readonly values: Float32Array;
}

export function getSparseRow({ indptr, indices, values }: Csr, row: number): SparseVector {
  const [start, end] = [indptr[row], indptr[row + 1]];
  return { indices: indices.subarray(start, end), values: values.subarray(start, end) };
}

/** Adds `factor` times the entries from `start` to `end` of a sparse vector to `dense`. */
export function addToDense(
  dense: Float64Array,
  { indices, values }: SparseVector,
  factor: number,
  start = 0,
  end = indices.length,
): void {
  for (let k = start; k < end; k++) dense[indices[k]] += factor * values[k];
}

export function dotRow(dense: Float64Array, { indptr, indices, values }: Csr, row: number): number {
  let dot = 0;
  for (let k = indptr[row]; k < indptr[row + 1]; k++) dot += values[k] * dense[indices[k]];
  return dot;
}

/** Accumulates sparse vectors in time proportional to their entry count. */
export class SparseAccumulator {
  readonly dense: Float64Array;
  /** The first `count` elements are the indices that have been updated. */
  readonly touched: Int32Array;
  count = 0;
  private readonly isTouched: Uint8Array;

  constructor(length: number) {
    this.dense = new Float64Array(length);
    this.touched = new Int32Array(length + 1);
    this.isTouched = new Uint8Array(length);
  }

  add({ indices, values }: SparseVector, factor: number, start = 0, end = indices.length): void {
    const { dense, touched, isTouched } = this;
    let { count } = this;
    for (let k = start; k < end; k++) {
      const index = indices[k];
      dense[index] += factor * values[k];
      touched[count] = index;
      count += 1 - isTouched[index];
      isTouched[index] = 1;
    }
    this.count = count;
  }

  /** Adds the linear combination of the rows of `matrix` whose coefficients are a sparse vector. */
  addRows(matrix: Csr, { indices, values }: SparseVector): void {
    const { indptr } = matrix;
    for (let k = 0; k < indices.length; k++) {
      this.add(matrix, values[k], indptr[indices[k]], indptr[indices[k] + 1]);
    }
  }

  computeSquaredNorm(): number {
    let sum = 0;
    for (let k = 0; k < this.count; k++) sum += this.dense[this.touched[k]] ** 2;
    return sum;
  }

  clear(): void {
    for (let k = 0; k < this.count; k++) {
      this.dense[this.touched[k]] = this.isTouched[this.touched[k]] = 0;
    }
    this.count = 0;
  }

  /** Returns the sum and clears the accumulator. */
  flush(): SparseVector {
    const indices = this.touched.slice(0, this.count);
    const values = new Float32Array(this.count);
    for (let k = 0; k < this.count; k++) values[k] = this.dense[indices[k]];
    this.clear();
    return { indices, values };
  }
}

/** Creates a CSR matrix with `rows` rows from its `columns`. */
export function createCsrFromColumns(columns: readonly SparseVector[], rows: number): Csr {
  const indptr = new Int32Array(rows + 1);
  for (const { indices } of columns)
    for (let k = 0; k < indices.length; k++) indptr[indices[k] + 1]++;
  for (let row = 0; row < rows; row++) indptr[row + 1] += indptr[row];
  const next = indptr.slice();
  const indices = new Int32Array(indptr[rows]);
  const values = new Float32Array(indices.length);
  columns.forEach((vector, column) => {
    for (let k = 0; k < vector.indices.length; k++) {
      const offset = next[vector.indices[k]]++;
      indices[offset] = column;
      values[offset] = vector.values[k];
    }
  });
  return { rows, columns: columns.length, indptr, indices, values };
}

export function createCsrFromRows(rows: readonly SparseVector[], columns: number): Csr {
  const indptr = new Int32Array(rows.length + 1);
  rows.forEach((vector, row) => (indptr[row + 1] = indptr[row] + vector.indices.length));
  const indices = new Int32Array(indptr[rows.length]);
  const values = new Float32Array(indices.length);
  rows.forEach((vector, row) => {
    indices.set(vector.indices, indptr[row]);
    values.set(vector.values, indptr[row]);
  });
  return { rows: rows.length, columns, indptr, indices, values };
}

export function getSparseRows(matrix: Csr): SparseVector[] {
  return Array.from({ length: matrix.rows }, (_, row) => getSparseRow(matrix, row));
}
