// Sums over the genes of one module. Rows are padded by zeros to a multiple of four values.
import { sumLanesToDouble } from '../vector-math';

/** Writes each row's dot product with `vector` to `loadings`, and the rows so weighted to `sum`. */
export function projectAndSum(
  rows: usize,
  rowCount: i32,
  width: i32,
  vector: usize,
  loadings: usize,
  sum: usize,
): void {
  const rowBytes = <usize>width * 4;
  memory.fill(sum, 0, rowBytes);
  for (let i = 0; i < rowCount; i++, rows += rowBytes) {
    let dot = f32x4.splat(0);
    for (let offset: usize = 0; offset < rowBytes; offset += 16) {
      dot = f32x4.add(dot, f32x4.mul(v128.load(rows + offset), v128.load(vector + offset)));
    }
    const loading = <f32>inline.always(sumLanesToDouble(dot));
    store<f32>(loadings + i * 4, loading);
    for (let offset: usize = 0; offset < rowBytes; offset += 16) {
      const term = f32x4.mul(v128.load(rows + offset), f32x4.splat(loading));
      v128.store(sum + offset, f32x4.add(v128.load(sum + offset), term));
    }
  }
}

/** Writes four doubles: the sums of y, y², xy and sign(x) y over two `size` by `size` matrices. */
export function sumPairs(xs: usize, ys: usize, size: i32, out: usize): void {
  memory.fill(out, 0, 32);
  for (let row = 0; row < size; row++) {
    let total = f32x4.splat(0);
    let squares = total;
    let products = total;
    let signed = total;
    for (const end = xs + <usize>size * 4; xs < end; xs += 16, ys += 16) {
      const x = v128.load(xs);
      const y = v128.load(ys);
      total = f32x4.add(total, y);
      squares = f32x4.add(squares, f32x4.mul(y, y));
      products = f32x4.add(products, f32x4.mul(x, y));
      signed = f32x4.add(signed, v128.xor(y, v128.and(x, f32x4.splat(-0.0))));
    }
    store<f64>(out, load<f64>(out) + sumLanesToDouble(total));
    store<f64>(out, load<f64>(out, 8) + sumLanesToDouble(squares), 8);
    store<f64>(out, load<f64>(out, 16) + sumLanesToDouble(products), 16);
    store<f64>(out, load<f64>(out, 24) + sumLanesToDouble(signed), 24);
  }
}

/** Writes each row's total, as a double. */
export function sumEachRow(rows: usize, rowCount: i32, width: i32, out: usize): void {
  for (let row = 0; row < rowCount; row++) {
    let total = f32x4.splat(0);
    for (const end = rows + <usize>width * 4; rows < end; rows += 16) {
      total = f32x4.add(total, v128.load(rows));
    }
    store<f64>(out + row * 8, sumLanesToDouble(total));
  }
}
