// Shuffles for the permutation null, on int16 rows of `columns` values padded to `width`.
import { advanceState, drawBelow, createState, shuffle } from './random';

export function shuffleRows(matrix: usize, rows: i32, columns: i32, width: i32, seed: u32): void {
  let state = createState(seed);
  for (let row = 0; row < rows; row++) {
    state = inline.always(shuffle<i16>(matrix + row * width * 2, columns, 2, state));
  }
}

/** Copies each row, rotated by a random offset. */
export function rotateRows(
  from: usize,
  rows: i32,
  columns: i32,
  width: i32,
  seed: u32,
  to: usize,
): void {
  let state = createState(seed);
  for (let row = 0; row < rows; row++, from += width * 2, to += width * 2) {
    state = advanceState(state);
    const head = drawBelow(state, columns) * 2;
    const tail = columns * 2 - head;
    memory.copy(to, from + head, tail);
    memory.copy(to + tail, from, head);
  }
}

/** Subtracts each column's mean, rounded. */
export function centerColumns(matrix: usize, rows: i32, width: i32): void {
  const rowBytes = <usize>width * 2;
  const inverseRowCount = f32x4.splat(<f32>1 / <f32>rows);
  for (let tile = matrix; tile < matrix + rowBytes; tile += 16) {
    const end = tile + rows * rowBytes;
    let low = i32x4.splat(0);
    let high = low;
    for (let at = tile; at < end; at += rowBytes) {
      low = i32x4.add(low, v128.load16x4_s(at));
      high = i32x4.add(high, v128.load16x4_s(at, 8));
    }
    const mean = i16x8.narrow_i32x4_s(
      i32x4.trunc_sat_f32x4_s(
        f32x4.nearest(f32x4.mul(f32x4.convert_i32x4_s(low), inverseRowCount)),
      ),
      i32x4.trunc_sat_f32x4_s(
        f32x4.nearest(f32x4.mul(f32x4.convert_i32x4_s(high), inverseRowCount)),
      ),
    );
    for (let at = tile; at < end; at += rowBytes) v128.store(at, i16x8.sub(v128.load(at), mean));
  }
}

/** Writes, for each element, the byte offset (int32) of a random element of the same column. */
export function createColumnPermutation(
  permutation: usize,
  rows: i32,
  width: i32,
  seed: u32,
): void {
  for (let i = 0; i < rows * width; i++) store<i32>(permutation + i * 4, i * 2);
  let state = createState(seed);
  for (let column = 0; column < width; column++) {
    state = inline.always(shuffle<i32>(permutation + column * 4, rows, width * 4, state));
  }
}

/** Gathers `length` values, a multiple of eight, from the byte offsets in `permutation`. */
export function applyPermutation(from: usize, permutation: usize, length: i32, to: usize): void {
  for (const end = to + length * 2; to < end; to += 8, permutation += 16) {
    const a = load<u16>(from + load<u32>(permutation));
    const b = load<u16>(from + load<u32>(permutation, 4));
    const c = load<u16>(from + load<u32>(permutation, 8));
    const d = load<u16>(from + load<u32>(permutation, 12));
    store<u32>(to, (<u32>a) | ((<u32>b) << 16));
    store<u32>(to, (<u32>c) | ((<u32>d) << 16), 4);
  }
}
