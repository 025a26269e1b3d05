// The Frobenius norm and trace of a Gram matrix. Null draws are held as int16, for speed.
import { multiplyTile } from '../tile';
import { quantizeLanes } from './standardize';

export function quantize(floats: usize, length: i32, scale: f32, out: usize): void {
  for (let i = 0; i < length; i += 8) {
    v128.store(out + i * 2, inline.always(quantizeLanes(floats + i * 4, f32x4.splat(scale))));
  }
}

function transpose<T>(from: usize, rows: i32, width: i32, to: usize, toWidth: i32): void {
  for (let first = 0; first < width; first += 8) {
    for (let row = 0; row < rows; row++) {
      for (let column = first; column < first + 8; column++) {
        const value = load<T>(from + (row * width + column) * sizeof<T>());
        store<T>(to + (column * toWidth + row) * sizeof<T>(), value);
      }
    }
  }
}

export function transposeInt16(from: usize, rows: i32, width: i32, to: usize, toWidth: i32): void {
  transpose<i16>(from, rows, width, to, toWidth);
}

export function transposeFloat32(
  from: usize,
  rows: i32,
  width: i32,
  to: usize,
  toWidth: i32,
): void {
  transpose<f32>(from, rows, width, to, toWidth);
}

/** The sum of squares of `length` floats, a multiple of four, in double precision. */
export function sumOfSquares(floats: usize, length: i32): f64 {
  let low = f64x2.splat(0);
  let high = low;
  for (const end = floats + length * 4; floats < end; floats += 16) {
    const x = f64x2.promote_low_f32x4(v128.load64_zero(floats));
    const y = f64x2.promote_low_f32x4(v128.load64_zero(floats, 8));
    low = f64x2.add(low, f64x2.mul(x, x));
    high = f64x2.add(high, f64x2.mul(y, y));
  }
  const sum = f64x2.add(low, high);
  return f64x2.extract_lane(sum, 0) + f64x2.extract_lane(sum, 1);
}

const BLOCK = memory.data(64, 16);

/**
 * Stores the squared norm and the trace (float64) of the Gram matrix of int16 rows, which is never
 * formed. `rows` is a multiple of four, `width` of eight, and no row's squared norm reaches 2^31.
 */
export function computeInt16GramNorm(matrix: usize, rows: i32, width: i32, out: usize): void {
  const rowBytes = <usize>width * 2;
  const blockRows = max(4, (131072 / width) & ~3);
  let squares: f64 = 0;
  let trace: f64 = 0;
  for (let first = 0; first < rows; first += blockRows) {
    for (let i = first; i < rows; i += 4) {
      for (let j = first; j < min(first + blockRows, i + 4); j += 4) {
        multiplyTile<i16>(matrix + i * rowBytes, matrix + j * rowBytes, rowBytes, BLOCK, 16);
        multiplyTile<i16>(
          matrix + (i + 2) * rowBytes,
          matrix + j * rowBytes,
          rowBytes,
          BLOCK + 32,
          16,
        );
        squares += (i == j ? 1 : 2) * inline.always(sumOfSquares(BLOCK, 16));
        if (i == j) for (let k = 0; k < 4; k++) trace += load<f32>(BLOCK + k * 20);
      }
    }
  }
  store<f64>(out, squares);
  store<f64>(out, trace, 8);
}
