// Sparse-matrix statistics for the noise edge and the depth-dependence test.

/** Computes each sparse row's squared distance from the column means. */
export function computeRowScatters(
  indptr: usize,
  indices: usize,
  values: usize,
  rows: i32,
  means: usize,
  meanNormSquared: f64,
  out: usize,
): void {
  let k = 0;
  for (let row = 0; row < rows; row++) {
    let scatter = meanNormSquared;
    for (const end = load<i32>(indptr + row * 4, 4); k < end; k++) {
      const value = load<f32>(values + k * 4);
      scatter += value * (value - 2 * load<f32>(means + load<i32>(indices + k * 4) * 4));
    }
    store<f64>(out + row * 8, scatter);
  }
}

/**
 * Accumulates 4 float32 sums for each column: y, t y, t² y and t² y², where y is a value times its
 * row's scale and t is the row's trend.
 */
export function addTrendMoments(
  indptr: usize,
  indices: usize,
  values: usize,
  rows: i32,
  rowScales: usize,
  trend: usize,
  moments: usize,
): void {
  let k = 0;
  for (let row = 0; row < rows; row++) {
    const scale = load<f32>(rowScales + row * 4);
    const t = load<f32>(trend + row * 4);
    const powers = f32x4(1, t, t * t, t * t);
    for (const end = load<i32>(indptr + row * 4, 4); k < end; k++) {
      const y = load<f32>(values + k * 4) * scale;
      const terms = f32x4.mul(powers, f32x4.replace_lane(f32x4.splat(y), 3, y * y));
      const sums = moments + load<i32>(indices + k * 4) * 16;
      v128.store(sums, f32x4.add(v128.load(sums), terms));
    }
  }
}
