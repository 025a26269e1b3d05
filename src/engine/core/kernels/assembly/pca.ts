// Products of sparse matrices with panels: dense matrices of sixteen float32 columns, row-major.
import { sumLanesToDouble } from './vector-math';

/** Adds each value, and its square, to its column's pair of float64 in `moments`. */
export function addColumnMoments(indices: usize, values: usize, count: i32, moments: usize): void {
  for (let k = 0; k < count; k++) {
    const value = <f64>load<f32>(values + k * 4);
    const pair = moments + load<i32>(indices + k * 4) * 16;
    v128.store(pair, f64x2.add(v128.load(pair), f64x2(value, value * value)));
  }
}

/** Three scratch rows of a panel. */
const SHIFT = memory.data(64, 16);
const SCORES = memory.data(64, 16);
const TOTAL = memory.data(64, 16);

/** to += factor from, for rows of a panel. */
function addRow(to: usize, factor: f32, from: usize): void {
  const x = f32x4.splat(factor);
  v128.store(to, f32x4.add(v128.load(to), f32x4.mul(x, v128.load(from))));
  v128.store(to, f32x4.add(v128.load(to, 16), f32x4.mul(x, v128.load(from, 16))), 16);
  v128.store(to, f32x4.add(v128.load(to, 32), f32x4.mul(x, v128.load(from, 32))), 32);
  v128.store(to, f32x4.add(v128.load(to, 48), f32x4.mul(x, v128.load(from, 48))), 48);
}

/** out = the sparse row whose `indptr` entry is at `rowPointer`, times the panel. */
function gatherRow(
  rowPointer: usize,
  indices: usize,
  values: usize,
  panel: usize,
  out: usize,
): void {
  let a = f32x4.splat(0);
  let b = a;
  let c = a;
  let d = a;
  const end = load<usize>(rowPointer, 4) * 4;
  for (let k = load<usize>(rowPointer) * 4; k < end; k += 4) {
    const x = v128.load32_splat(values + k);
    const row = panel + load<usize>(indices + k) * 64;
    a = f32x4.add(a, f32x4.mul(x, v128.load(row)));
    b = f32x4.add(b, f32x4.mul(x, v128.load(row, 16)));
    c = f32x4.add(c, f32x4.mul(x, v128.load(row, 32)));
    d = f32x4.add(d, f32x4.mul(x, v128.load(row, 48)));
  }
  v128.store(out, a);
  v128.store(out, b, 16);
  v128.store(out, c, 32);
  v128.store(out, d, 48);
}

/** panel += the transpose of one sparse row, times the panel row `from`. */
function scatterRow(
  rowPointer: usize,
  indices: usize,
  values: usize,
  from: usize,
  panel: usize,
): void {
  const a = v128.load(from);
  const b = v128.load(from, 16);
  const c = v128.load(from, 32);
  const d = v128.load(from, 48);
  const end = load<usize>(rowPointer, 4) * 4;
  for (let k = load<usize>(rowPointer) * 4; k < end; k += 4) {
    const x = v128.load32_splat(values + k);
    const row = panel + load<usize>(indices + k) * 64;
    v128.store(row, f32x4.add(v128.load(row), f32x4.mul(x, a)));
    v128.store(row, f32x4.add(v128.load(row, 16), f32x4.mul(x, b)), 16);
    v128.store(row, f32x4.add(v128.load(row, 32), f32x4.mul(x, c)), 32);
    v128.store(row, f32x4.add(v128.load(row, 48), f32x4.mul(x, d)), 48);
  }
}

/** SHIFT = -shiftsᵀ panel. */
function computeNegatedShift(shifts: usize, columns: i32, panel: usize): void {
  memory.fill(SHIFT, 0, 64);
  for (let j = 0; j < columns; j++) addRow(SHIFT, -load<f32>(shifts + j * 4), panel + j * 64);
}

/** out = X panel, where X is the sparse matrix minus rowShifts columnShiftsᵀ. */
export function multiplyShiftedByPanel(
  indptr: usize,
  indices: usize,
  values: usize,
  rows: i32,
  columns: i32,
  rowShifts: usize,
  columnShifts: usize,
  panel: usize,
  out: usize,
): void {
  computeNegatedShift(columnShifts, columns, panel);
  for (let row = 0; row < rows; row++) {
    gatherRow(indptr + row * 4, indices, values, panel, out + row * 64);
    addRow(out + row * 64, load<f32>(rowShifts + row * 4), SHIFT);
  }
}

/** out = Xᵀ X panel, for the same X, in one pass over it. */
export function multiplyCovarianceByPanel(
  indptr: usize,
  indices: usize,
  values: usize,
  rows: i32,
  columns: i32,
  rowShifts: usize,
  columnShifts: usize,
  panel: usize,
  out: usize,
): void {
  computeNegatedShift(columnShifts, columns, panel);
  memory.fill(out, 0, columns * 64);
  memory.fill(TOTAL, 0, 64);
  for (let row = 0; row < rows; row++) {
    const rowShift = load<f32>(rowShifts + row * 4);
    gatherRow(indptr + row * 4, indices, values, panel, SCORES);
    addRow(SCORES, rowShift, SHIFT);
    scatterRow(indptr + row * 4, indices, values, SCORES, out);
    addRow(TOTAL, rowShift, SCORES);
  }
  for (let j = 0; j < columns; j++) addRow(out + j * 64, -load<f32>(columnShifts + j * 4), TOTAL);
}

/** The dot product of two vectors whose length is a multiple of sixteen. */
function computeDotProduct(x: usize, y: usize, length: i32): f32 {
  let a = f32x4.splat(0);
  let b = a;
  let c = a;
  let d = a;
  for (const end = x + length * 4; x < end; x += 64, y += 64) {
    a = f32x4.add(a, f32x4.mul(v128.load(x), v128.load(y)));
    b = f32x4.add(b, f32x4.mul(v128.load(x, 16), v128.load(y, 16)));
    c = f32x4.add(c, f32x4.mul(v128.load(x, 32), v128.load(y, 32)));
    d = f32x4.add(d, f32x4.mul(v128.load(x, 48), v128.load(y, 48)));
  }
  return <f32>sumLanesToDouble(f32x4.add(f32x4.add(a, b), f32x4.add(c, d)));
}

/**
 * Orthonormalizes row `k` of `basis` against the preceding rows. If it is linearly dependent on
 * them, sets it to zero and returns false. `length` is a multiple of 16.
 */
export function orthonormalize(basis: usize, k: i32, length: i32): bool {
  const bytes = <usize>length * 4;
  const x = basis + k * bytes;
  const initialNormSquared = computeDotProduct(x, x, length);
  let residualNormSquared = initialNormSquared;
  // A second pass removes the rounding error if the first one cancels most of the vector.
  for (let pass = 0; pass < 2 && residualNormSquared > 0; pass++) {
    for (let y = basis; y < x; y += bytes) {
      const projection = computeDotProduct(x, y, length);
      for (let offset: usize = 0; offset < bytes; offset += 64)
        inline.always(addRow(x + offset, -projection, y + offset));
    }
    residualNormSquared = computeDotProduct(x, x, length);
    if (residualNormSquared > 0.01 * initialNormSquared) break;
  }
  const isIndependent =
    residualNormSquared > 1e-11 * initialNormSquared && residualNormSquared > 1e-30;
  const scale = f32x4.splat(isIndependent ? 1 / sqrt(residualNormSquared) : 0);
  for (let offset = x; offset < x + bytes; offset += 16)
    v128.store(offset, f32x4.mul(scale, v128.load(offset)));
  return isIndependent;
}

/** out = aᵀ, for float32. Rows and columns are multiples of four. */
export function transposeBlocks4x4(a: usize, rows: i32, columns: i32, out: usize): void {
  const inBytes = <usize>columns * 4;
  const outBytes = <usize>rows * 4;
  for (let j = 0; j < columns; j += 4) {
    for (let i = 0; i < rows; i += 4) {
      const from = a + i * inBytes + j * 4;
      const to = out + j * outBytes + i * 4;
      const p = v128.load(from);
      const q = v128.load(from + inBytes);
      const r = v128.load(from + 2 * inBytes);
      const s = v128.load(from + 3 * inBytes);
      const pqLow = f32x4.shuffle(p, q, 0, 4, 1, 5);
      const rsLow = f32x4.shuffle(r, s, 0, 4, 1, 5);
      const pqHigh = f32x4.shuffle(p, q, 2, 6, 3, 7);
      const rsHigh = f32x4.shuffle(r, s, 2, 6, 3, 7);
      v128.store(to, f32x4.shuffle(pqLow, rsLow, 0, 1, 4, 5));
      v128.store(to + outBytes, f32x4.shuffle(pqLow, rsLow, 2, 3, 6, 7));
      v128.store(to + 2 * outBytes, f32x4.shuffle(pqHigh, rsHigh, 0, 1, 4, 5));
      v128.store(to + 3 * outBytes, f32x4.shuffle(pqHigh, rsHigh, 2, 3, 6, 7));
    }
  }
}
