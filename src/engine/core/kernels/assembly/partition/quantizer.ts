/**
 * Stores the int32 index of the first maximum among the first `columns` values of each row.
 * `matrix` is float32, and its rows are `width` values apart.
 */
export function findRowMaxima(
  matrix: usize,
  rows: i32,
  columns: i32,
  width: i32,
  indices: usize,
): void {
  for (let row = 0; row < rows; row++, matrix += width * 4) {
    let maximum: f32 = -Infinity;
    let best = 0;
    for (let first = 0; first < columns; first += 4) {
      if (!v128.any_true(f32x4.gt(v128.load(matrix + first * 4), f32x4.splat(maximum)))) continue;
      for (let column = first; column < min(first + 4, columns); column++) {
        const value = load<f32>(matrix + column * 4);
        best = select(column, best, value > maximum);
        maximum = select(value, maximum, value > maximum);
      }
    }
    store<i32>(indices + row * 4, best);
  }
}
