// From correlations to adjacencies. The base of the power is max(slope r + offset, mirror r), which
// covers signed, unsigned and hybrid networks.
import { addLanes } from './lanes';

function computeBase(r: v128, slope: v128, offset: v128, mirror: v128, floor: v128): v128 {
  const base = f32x4.pmax(f32x4.add(f32x4.mul(r, slope), offset), f32x4.mul(r, mirror));
  return f32x4.pmin(f32x4.pmax(base, floor), f32x4.splat(1));
}

/** Replaces `count` correlations, a multiple of 16, by their adjacencies. */
export function convertToAdjacency(
  values: usize,
  count: i32,
  slope: f32,
  offset: f32,
  mirror: f32,
  power: i32,
): void {
  const slopes = f32x4.splat(slope);
  const offsets = f32x4.splat(offset);
  const mirrors = f32x4.splat(mirror);
  // Adjacencies are at least 1e-18, so that no product of two is subnormal, which is slow.
  const floors = f32x4.splat(<f32>Math.pow(1e-18, 1.0 / power));
  const secondBit = (1 << (31 - clz(power))) >> 1;
  for (let pointer = values, end = values + <usize>count * 4; pointer < end; pointer += 64) {
    const b0 = inline.always(computeBase(v128.load(pointer), slopes, offsets, mirrors, floors));
    const b1 = inline.always(computeBase(v128.load(pointer, 16), slopes, offsets, mirrors, floors));
    const b2 = inline.always(computeBase(v128.load(pointer, 32), slopes, offsets, mirrors, floors));
    const b3 = inline.always(computeBase(v128.load(pointer, 48), slopes, offsets, mirrors, floors));
    let a0 = b0;
    let a1 = b1;
    let a2 = b2;
    let a3 = b3;
    for (let bit = secondBit; bit > 0; bit >>= 1) {
      a0 = f32x4.mul(a0, a0);
      a1 = f32x4.mul(a1, a1);
      a2 = f32x4.mul(a2, a2);
      a3 = f32x4.mul(a3, a3);
      if ((power & bit) === 0) continue;
      a0 = f32x4.mul(a0, b0);
      a1 = f32x4.mul(a1, b1);
      a2 = f32x4.mul(a2, b2);
      a3 = f32x4.mul(a3, b3);
    }
    v128.store(pointer, a0);
    v128.store(pointer, a1, 16);
    v128.store(pointer, a2, 32);
    v128.store(pointer, a3, 48);
  }
}

/**
 * Multiplies `terms` by `factors`, both `rows` by `columns` (a multiple of 16), and adds each
 * column's total to the doubles in `sums`. Terms are clamped to 1e-24 to avoid subnormals.
 */
export function raiseAndSum(
  terms: usize,
  factors: usize,
  rows: i32,
  columns: i32,
  sums: usize,
): void {
  const floor = f32x4.splat(1e-24);
  const rowBytes = <usize>columns * 4;
  for (let column: usize = 0; column < rowBytes; column += 64) {
    let s0 = f32x4.splat(0);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    let factor = factors + column;
    for (let term = terms + column, end = term + rows * rowBytes; term < end; term += rowBytes) {
      const t0 = f32x4.pmax(f32x4.mul(v128.load(term), v128.load(factor)), floor);
      const t1 = f32x4.pmax(f32x4.mul(v128.load(term, 16), v128.load(factor, 16)), floor);
      const t2 = f32x4.pmax(f32x4.mul(v128.load(term, 32), v128.load(factor, 32)), floor);
      const t3 = f32x4.pmax(f32x4.mul(v128.load(term, 48), v128.load(factor, 48)), floor);
      v128.store(term, t0);
      v128.store(term, t1, 16);
      v128.store(term, t2, 32);
      v128.store(term, t3, 48);
      s0 = f32x4.add(s0, t0);
      s1 = f32x4.add(s1, t1);
      s2 = f32x4.add(s2, t2);
      s3 = f32x4.add(s3, t3);
      factor += rowBytes;
    }
    addLanes(sums + 2 * column, s0);
    addLanes(sums + 2 * column + 32, s1);
    addLanes(sums + 2 * column + 64, s2);
    addLanes(sums + 2 * column + 96, s3);
  }
}
