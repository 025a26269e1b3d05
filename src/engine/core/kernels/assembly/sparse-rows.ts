// The sums that determine the correlation of two sparse rows.

import { sumLanesToDouble } from './vector-math';

/** Each row's sum and sum of squares, as f64. */
export function computeRowMoments(
  indptr: usize,
  values: usize,
  rows: i32,
  sums: usize,
  squares: usize,
): void {
  for (let row = 0; row < rows; row++) {
    let offset = values + <usize>load<u32>(indptr + row * 4) * 4;
    const end = values + <usize>load<u32>(indptr + row * 4, 4) * 4;
    let sumLanes = f32x4.splat(0);
    let squareLanes = sumLanes;
    for (; offset + 16 <= end; offset += 16) {
      const x = v128.load(offset);
      sumLanes = f32x4.add(sumLanes, x);
      squareLanes = f32x4.add(squareLanes, f32x4.mul(x, x));
    }
    let sum = sumLanesToDouble(sumLanes);
    let square = sumLanesToDouble(squareLanes);
    for (; offset < end; offset += 4) {
      const x = <f64>load<f32>(offset);
      sum += x;
      square += x * x;
    }
    store<f64>(sums + row * 8, sum);
    store<f64>(squares + row * 8, square);
  }
}

/**
 * Returns the dot product of rows `a` and `b`. `dense` is a float32 scratch row that is zero before
 * and after the call.
 */
export function multiplySparseRows(
  indptr: usize,
  indices: usize,
  values: usize,
  a: i32,
  b: i32,
  dense: usize,
): f64 {
  const start = load<u32>(indptr + a * 4) * 4;
  const end = load<u32>(indptr + a * 4, 4) * 4;
  for (let offset = start; offset < end; offset += 4) {
    store<f32>(dense + load<u32>(indices + offset) * 4, load<f32>(values + offset));
  }
  let product: f64 = 0;
  const last = load<u32>(indptr + b * 4, 4) * 4;
  for (let offset = load<u32>(indptr + b * 4) * 4; offset < last; offset += 4) {
    product += <f64>(
      (load<f32>(dense + load<u32>(indices + offset) * 4) * load<f32>(values + offset))
    );
  }
  for (let offset = start; offset < end; offset += 4)
    store<f32>(dense + load<u32>(indices + offset) * 4, 0);
  return product;
}
