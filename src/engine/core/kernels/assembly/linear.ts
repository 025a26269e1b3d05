// Dense single-precision products. Matrices are row-major, with rows padded by zeros to a multiple
// of four values, and a multiple of four rows.

import { multiplyTile } from './tile';

/** Rows of `b` that stay in the second-level cache while every row of `a` passes them. */
function getBlockRowCount(width: i32): i32 {
  return max(4, (65536 / max(width, 1)) & ~3);
}

/** out = a bᵀ, of `rowsA` by `rowsB`. Both have `width` columns. */
export function multiplyTransposed(
  a: usize,
  rowsA: i32,
  b: usize,
  rowsB: i32,
  width: i32,
  out: usize,
): void {
  const rowBytes = <usize>width * 4;
  const outBytes = <usize>rowsB * 4;
  const blockRowCount = getBlockRowCount(width);
  for (let first = 0; first < rowsB; first += blockRowCount) {
    const last = min(first + blockRowCount, rowsB);
    for (let i = 0; i < rowsA; i += 2) {
      for (let j = first; j < last; j += 4) {
        multiplyTile<f32>(
          a + i * rowBytes,
          b + j * rowBytes,
          rowBytes,
          out + i * outBytes + j * 4,
          outBytes,
        );
      }
    }
  }
}

/** out = a aᵀ, of `rows` by `rows`, for half the work of `multiplyTransposed`. */
export function computeGram(a: usize, rows: i32, width: i32, out: usize): void {
  const rowBytes = <usize>width * 4;
  const outBytes = <usize>rows * 4;
  const blockRowCount = getBlockRowCount(width);
  for (let first = 0; first < rows; first += blockRowCount) {
    for (let i = first; i < rows; i += 2) {
      const last = min(first + blockRowCount, i + 2);
      for (let j = first; j < last; j += 4) {
        multiplyTile<f32>(
          a + i * rowBytes,
          a + j * rowBytes,
          rowBytes,
          out + i * outBytes + j * 4,
          outBytes,
        );
      }
    }
  }
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < i; j++) {
      store<f32>(out + j * outBytes + i * 4, load<f32>(out + i * outBytes + j * 4));
    }
  }
}

/** Adds each row of `a`, times its weight, to `out`. */
export function combineRows(a: usize, rows: i32, width: i32, weights: usize, out: usize): void {
  for (let row = 0; row < rows; row++) {
    const weight = v128.load32_splat(weights + row * 4);
    for (let pointer = out; pointer < out + width * 4; pointer += 16, a += 16) {
      v128.store(pointer, f32x4.add(v128.load(pointer), f32x4.mul(weight, v128.load(a))));
    }
  }
}
