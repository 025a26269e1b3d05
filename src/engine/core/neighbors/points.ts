/** A row-major matrix of points, with `dimensions` coordinates in each row. */
export interface Embedding {
  readonly dimensions: number;
  readonly values: Float32Array;
}

export function getRow({ dimensions, values }: Embedding, row: number): Float32Array {
  return values.subarray(row * dimensions, (row + 1) * dimensions);
}

export function selectRows({ dimensions, values }: Embedding, rows: Int32Array): Embedding {
  const selected = new Float32Array(rows.length * dimensions);
  for (let i = 0, to = 0; i < rows.length; i++) {
    for (let from = rows[i] * dimensions, end = to + dimensions; to < end;) {
      selected[to++] = values[from++];
    }
  }
  return { dimensions, values: selected };
}

/** Overwrites `rows` with the row-major `rowValues`. */
export function setRows(
  { dimensions, values }: Embedding,
  rows: Int32Array,
  rowValues: Float32Array,
): void {
  for (let i = 0, from = 0; i < rows.length; i++) {
    for (let to = rows[i] * dimensions, end = from + dimensions; from < end;) {
      values[to++] = rowValues[from++];
    }
  }
}

/** Returns the mean of `rows`. */
export function computeCentroid({ dimensions, values }: Embedding, rows: Int32Array): Float64Array {
  const mean = new Float64Array(dimensions);
  for (let i = 0; i < rows.length; i++) {
    for (let d = 0; d < dimensions; d++) mean[d] += values[rows[i] * dimensions + d];
  }
  for (let d = 0; d < dimensions; d++) mean[d] /= rows.length;
  return mean;
}

export function computeDistance(x: ArrayLike<number>, y: ArrayLike<number>): number {
  let square = 0;
  for (let j = 0; j < x.length; j++) square += (x[j] - y[j]) * (x[j] - y[j]);
  return Math.sqrt(square);
}
