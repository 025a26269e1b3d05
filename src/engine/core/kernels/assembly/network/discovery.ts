// Operations on a gene correlation matrix of float32, whose size is a multiple of four.
import { multiplyTile } from '../tile';
import { sumLanesToDouble } from '../vector-math';

/** Rows that stay in the second-level cache while all later rows pass them. */
const BLOCK_ROWS = 128;

/** Like `multiplyTile`, but adds the products to `out`. */
function addTile<Lane>(a: usize, b: usize, rowBytes: usize, out: usize, outBytes: usize): void {
  const upper = v128.load(out);
  const lower = v128.load(out + outBytes);
  multiplyTile<Lane>(a, b, rowBytes, out, outBytes);
  v128.store(out, f32x4.add(upper, v128.load(out)));
  v128.store(out + outBytes, f32x4.add(lower, v128.load(out + outBytes)));
}

/** Adds the rows from `start` to `size` of the lower triangle of a aᵀ to `out`, for int16 `a`. */
export function accumulateQuantizedGram(
  a: usize,
  start: i32,
  size: i32,
  rowBytes: usize,
  out: usize,
): void {
  const outBytes = <usize>size * 4;
  for (let first = 0; first < size; first += BLOCK_ROWS) {
    for (let i = max(first, start); i < size; i += 2) {
      const last = min(first + BLOCK_ROWS, i + 2);
      for (let j = first; j < last; j += 4) {
        addTile<i16>(
          a + i * rowBytes,
          a + j * rowBytes,
          rowBytes,
          out + (i - start) * outBytes + j * 4,
          outBytes,
        );
      }
    }
  }
}

/** Multiplies the lower triangle by `scale`, copies it to the upper one, and sets the diagonal to 1. */
export function finishCorrelations(matrix: usize, size: i32, scale: f32): void {
  for (let first = 0; first < size; first += 16) {
    for (let i = first; i < size; i++) {
      for (let j = first; j < min(first + 16, i + 1); j++) {
        const pointer = matrix + (<usize>i * size + j) * 4;
        const value: f32 = i === j ? 1 : load<f32>(pointer) * scale;
        store<f32>(pointer, value);
        store<f32>(matrix + (<usize>j * size + i) * 4, value);
      }
    }
  }
}

/** out = the sum over k < `count` of weights[k] times row indices[k] of `matrix`. */
export function combineSelectedRows(
  matrix: usize,
  width: i32,
  indices: usize,
  weights: usize,
  count: i32,
  out: usize,
): void {
  const rowBytes = <usize>width * 4;
  memory.fill(out, 0, rowBytes);
  for (let k = 0; k < count; k += 2) {
    const next = min(k + 1, count - 1);
    const a = matrix + load<u32>(indices + k * 4) * rowBytes;
    const b = matrix + load<u32>(indices + next * 4) * rowBytes;
    const aWeight = v128.load32_splat(weights + k * 4);
    const bWeight = next > k ? v128.load32_splat(weights + next * 4) : f32x4.splat(0);
    for (let offset: usize = 0; offset < rowBytes; offset += 16) {
      const terms = f32x4.add(
        f32x4.mul(aWeight, v128.load(a + offset)),
        f32x4.mul(bWeight, v128.load(b + offset)),
      );
      v128.store(out + offset, f32x4.add(v128.load(out + offset), terms));
    }
  }
}

/**
 * Replaces `explained` by min((correlations - explained) scales[i] scales[j], maxValue), with a zero
 * diagonal. energies[i] receives the sum of priors[j] max(value - threshold, 0)² over row i.
 */
export function computePartialCorrelations(
  correlations: usize,
  explained: usize,
  size: i32,
  scales: usize,
  maxValue: f32,
  threshold: f32,
  priors: usize,
  energies: usize,
): void {
  const rowBytes = <usize>size * 4;
  const zero = f32x4.splat(0);
  for (let i = 0; i < size; i++, correlations += rowBytes, explained += rowBytes) {
    store<f32>(explained + i * 4, load<f32>(correlations + i * 4));
    const rowScale = v128.load32_splat(scales + i * 4);
    let energy = zero;
    for (let offset: usize = 0; offset < rowBytes; offset += 16) {
      let value = f32x4.sub(v128.load(correlations + offset), v128.load(explained + offset));
      value = f32x4.mul(value, f32x4.mul(rowScale, v128.load(scales + offset)));
      value = f32x4.pmin(value, f32x4.splat(maxValue));
      v128.store(explained + offset, value);
      const excess = f32x4.pmax(f32x4.sub(value, f32x4.splat(threshold)), zero);
      energy = f32x4.add(energy, f32x4.mul(f32x4.mul(excess, excess), v128.load(priors + offset)));
    }
    store<f32>(energies + i * 4, <f32>inline.always(sumLanesToDouble(energy)));
  }
}

/**
 * Rotates two vectors in their plane to maximize the sum of their fourth powers, and returns the
 * sine of the angle.
 */
export function rotateToQuartimax(a: usize, b: usize, length: i32): f64 {
  const bytes = <usize>length * 4;
  let cosines = f32x4.splat(0);
  let sines = cosines;
  for (let offset: usize = 0; offset < bytes; offset += 16) {
    const x = v128.load(a + offset);
    const y = v128.load(b + offset);
    const u = f32x4.sub(f32x4.mul(x, x), f32x4.mul(y, y));
    const v = f32x4.mul(f32x4.add(x, x), y);
    cosines = f32x4.add(cosines, f32x4.sub(f32x4.mul(u, u), f32x4.mul(v, v)));
    sines = f32x4.add(sines, f32x4.mul(f32x4.add(u, u), v));
  }
  const angle = Math.atan2(sumLanesToDouble(sines), sumLanesToDouble(cosines)) / 4;
  const cosine = f32x4.splat(<f32>Math.cos(angle));
  const sine = f32x4.splat(<f32>Math.sin(angle));
  for (let offset: usize = 0; offset < bytes; offset += 16) {
    const x = v128.load(a + offset);
    const y = v128.load(b + offset);
    v128.store(a + offset, f32x4.add(f32x4.mul(cosine, x), f32x4.mul(sine, y)));
    v128.store(b + offset, f32x4.sub(f32x4.mul(cosine, y), f32x4.mul(sine, x)));
  }
  return Math.sin(angle);
}

/** Adds a bᵀ to `out`, which is `rowsA` by `rowsB`. Both factors have `width` columns. */
export function addOuterProducts(
  a: usize,
  rowsA: i32,
  b: usize,
  rowsB: i32,
  width: i32,
  out: usize,
): void {
  const rowBytes = <usize>width * 4;
  const outBytes = <usize>rowsB * 4;
  for (let i = 0; i < rowsA; i += 2) {
    for (let j = 0; j < rowsB; j += 4) {
      addTile<f32>(
        a + i * rowBytes,
        b + j * rowBytes,
        rowBytes,
        out + i * outBytes + j * 4,
        outBytes,
      );
    }
  }
}
