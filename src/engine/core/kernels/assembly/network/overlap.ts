// The square of the adjacency matrix, which dominates the run time of WGCNA.
//
// The matrix is split into tiles of 64 genes, a tile into chunks of 256 neighbors, and a chunk into
// groups of eight genes. For each step a group holds one 32-bit lane per gene, and at its end each
// gene's unit. A lane is one float32, or two neighbors' adjacencies as int16 multiples of the unit,
// which one instruction multiplies and adds: twice the speed in half the memory.
import { multiplyAdd } from '../tile';
import { addLanes } from './lanes';

const TILE_SIZE = 64;
const CHUNK_SIZE = 256;
const ROW_BYTES: usize = TILE_SIZE * 4;

function getGroupBytes(isQuantized: bool): usize {
  return (isQuantized ? CHUNK_SIZE / 2 : CHUNK_SIZE) * 32 + 32;
}

/** The size of one packed chunk. */
export function getAdjacencyChunkBytes(isQuantized: bool): i32 {
  return <i32>getGroupBytes(isQuantized) * (TILE_SIZE / 8);
}

/** x times `scale`, rounded, in the low 16 bits of each lane. */
function quantize(x: v128, scale: v128): v128 {
  return f32x4.add(f32x4.mul(x, scale), f32x4.splat(8388608));
}

/** Packs a tile of adjacencies, 256 neighbors by 64 genes, and adds them to `connectivity`. */
export function packAdjacency(
  tile: usize,
  isQuantized: bool,
  chunk: usize,
  connectivity: usize,
): void {
  for (let quad: usize = 0; quad < <usize>TILE_SIZE / 4; quad++) {
    const first = tile + quad * 16;
    const end = first + <usize>CHUNK_SIZE * ROW_BYTES;
    let total = f32x4.splat(0);
    let squares = total;
    let largest = f32x4.splat(1e-12);
    for (let from = first; from < end; from += ROW_BYTES) {
      const a = v128.load(from);
      total = f32x4.add(total, a);
      squares = f32x4.add(squares, f32x4.mul(a, a));
      largest = f32x4.pmax(largest, a);
    }
    addLanes(connectivity + quad * 32, total);

    let to = chunk + (quad >> 1) * getGroupBytes(isQuantized) + (quad & 1) * 16;
    let unit = f32x4.splat(1);
    if (isQuantized) {
      // Each value fits 15 bits, and each norm 16, so by Cauchy-Schwarz a dot product fits 32.
      const byNorm = f32x4.div(f32x4.sqrt(squares), f32x4.splat(65500));
      unit = f32x4.pmax(f32x4.div(largest, f32x4.splat(32766)), byNorm);
      const scale = f32x4.div(f32x4.splat(1), unit);
      for (let from = first; from < end; from += 2 * ROW_BYTES, to += 32) {
        const low = inline.always(quantize(v128.load(from), scale));
        const high = inline.always(quantize(v128.load(from + ROW_BYTES), scale));
        v128.store(to, v128.or(v128.and(low, i32x4.splat(0xffff)), i32x4.shl(high, 16)));
      }
    } else {
      for (let from = first; from < end; from += ROW_BYTES, to += 32) {
        v128.store(to, v128.load(from));
      }
    }
    v128.store(to, unit);
  }
}

/** Adds the dot products of one gene with eight others to `out`, converted to float32. */
function addRow<Lane>(out: usize, left: v128, right: v128, unit: usize, units: usize): void {
  if (!isFloat<Lane>()) {
    // The sums are unsigned. Halving them allows the signed conversion, which is one instruction.
    const twice = f32x4.mul(v128.load32_splat(unit), f32x4.splat(2));
    left = f32x4.mul(f32x4.convert_i32x4_s(i32x4.shr_u(left, 1)), twice);
    right = f32x4.mul(f32x4.convert_i32x4_s(i32x4.shr_u(right, 1)), twice);
    left = f32x4.mul(left, v128.load(units));
    right = f32x4.mul(right, v128.load(units, 16));
  }
  v128.store(out, f32x4.add(v128.load(out), left));
  v128.store(out, f32x4.add(v128.load(out, 16), right), 16);
}

/** Multiplies half a group at `a` by the group at `b`, in eight registers, two steps an iteration. */
function multiplyGroups<Lane>(a: usize, b: usize, out: usize): void {
  let s00 = i32x4.splat(0);
  let s01 = s00;
  let s10 = s00;
  let s11 = s00;
  let s20 = s00;
  let s21 = s00;
  let s30 = s00;
  let s31 = s00;
  const end = a + CHUNK_SIZE * 8 * sizeof<Lane>();
  do {
    let left = v128.load(b);
    let right = v128.load(b, 16);
    let x = v128.load32_splat(a);
    s00 = inline.always(multiplyAdd<Lane>(s00, x, left));
    s01 = inline.always(multiplyAdd<Lane>(s01, x, right));
    x = v128.load32_splat(a, 4);
    s10 = inline.always(multiplyAdd<Lane>(s10, x, left));
    s11 = inline.always(multiplyAdd<Lane>(s11, x, right));
    x = v128.load32_splat(a, 8);
    s20 = inline.always(multiplyAdd<Lane>(s20, x, left));
    s21 = inline.always(multiplyAdd<Lane>(s21, x, right));
    x = v128.load32_splat(a, 12);
    s30 = inline.always(multiplyAdd<Lane>(s30, x, left));
    s31 = inline.always(multiplyAdd<Lane>(s31, x, right));

    left = v128.load(b, 32);
    right = v128.load(b, 48);
    x = v128.load32_splat(a, 32);
    s00 = inline.always(multiplyAdd<Lane>(s00, x, left));
    s01 = inline.always(multiplyAdd<Lane>(s01, x, right));
    x = v128.load32_splat(a, 36);
    s10 = inline.always(multiplyAdd<Lane>(s10, x, left));
    s11 = inline.always(multiplyAdd<Lane>(s11, x, right));
    x = v128.load32_splat(a, 40);
    s20 = inline.always(multiplyAdd<Lane>(s20, x, left));
    s21 = inline.always(multiplyAdd<Lane>(s21, x, right));
    x = v128.load32_splat(a, 44);
    s30 = inline.always(multiplyAdd<Lane>(s30, x, left));
    s31 = inline.always(multiplyAdd<Lane>(s31, x, right));
    a += 64;
    b += 64;
  } while (a !== end);
  inline.always(addRow<Lane>(out, s00, s01, a, b));
  inline.always(addRow<Lane>(out + ROW_BYTES, s10, s11, a + 4, b));
  inline.always(addRow<Lane>(out + 2 * ROW_BYTES, s20, s21, a + 8, b));
  inline.always(addRow<Lane>(out + 3 * ROW_BYTES, s30, s31, a + 12, b));
}

/** Adds to `out`, 64 by 64, the dot products of the genes of two tiles over one chunk. */
export function multiplyAdjacency(a: usize, b: usize, isQuantized: bool, out: usize): void {
  const bytes = getGroupBytes(isQuantized);
  for (let row: usize = 0; row < <usize>TILE_SIZE; row += 4) {
    const half = a + (row >> 3) * bytes + (row & 4) * 4;
    for (let group: usize = 0; group < <usize>TILE_SIZE / 8; group++) {
      const outputPointer = out + row * ROW_BYTES + group * 32;
      if (isQuantized) multiplyGroups<i16>(half, b + group * bytes, outputPointer);
      else multiplyGroups<f32>(half, b + group * bytes, outputPointer);
    }
  }
}

/** Writes (shared + a) / (min(k_i, k_j) + 1 - a) for a 64 by 64 tile, and clears `shared`. */
export function finishOverlap(
  shared: usize,
  adjacency: usize,
  rowK: usize,
  columnK: usize,
  out: usize,
  outColumns: i32,
): void {
  for (let row: usize = 0; row < <usize>TILE_SIZE; row++) {
    const k = v128.load32_splat(rowK + row * 4);
    for (let column: usize = 0; column < ROW_BYTES; column += 16) {
      const offset = row * ROW_BYTES + column;
      const a = v128.load(adjacency + offset);
      const denominator = f32x4.add(f32x4.pmin(k, v128.load(columnK + column)), f32x4.splat(1));
      const overlap = f32x4.div(
        f32x4.add(v128.load(shared + offset), a),
        f32x4.sub(denominator, a),
      );
      v128.store(out + row * outColumns * 4 + column, f32x4.pmin(overlap, f32x4.splat(1)));
      v128.store(shared + offset, f32x4.splat(0));
    }
  }
}
