/**
 * Adds the given rows (int32) of a sparse matrix to `sums`, by column, and their outer products to
 * `products`, a packed lower triangle. Both are float64. Indices must be ascending within a row.
 */
export function addRowMoments(
  indptr: usize,
  indices: usize,
  values: usize,
  rows: usize,
  count: i32,
  sums: usize,
  products: usize,
): void {
  for (let i = 0; i < count; i++) {
    const bounds = indptr + <usize>load<i32>(rows + i * 4) * 4;
    const start = <usize>load<i32>(bounds) * 4;
    const end = <usize>load<i32>(bounds, 4) * 4;
    for (let a = start; a < end; a += 4) {
      const column = <usize>load<i32>(indices + a);
      const value = <f64>load<f32>(values + a);
      store<f64>(sums + column * 8, load<f64>(sums + column * 8) + value);
      const line = products + column * (column + 1) * 4;
      for (let b = start; b <= a; b += 4) {
        const at = line + <usize>load<i32>(indices + b) * 8;
        store<f64>(at, load<f64>(at) + value * <f64>load<f32>(values + b));
      }
    }
  }
}
