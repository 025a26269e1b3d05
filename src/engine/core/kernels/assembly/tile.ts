// The inner loop of dense products, on lanes of float32 or of int16. The second does eight
// multiplications an instruction where the first does four, and sums them as int32.

export function multiplyAdd<Lane>(sum: v128, a: v128, b: v128): v128 {
  if (isFloat<Lane>()) return f32x4.add(sum, f32x4.mul(a, b));
  return i32x4.add(sum, i32x4.dot_i16x8_s(a, b));
}

function add<Lane>(a: v128, b: v128): v128 {
  return isFloat<Lane>() ? f32x4.add(a, b) : i32x4.add(a, b);
}

/** The four vectors' lane sums, as one vector of float32. */
function sumLanes<Lane>(a: v128, b: v128, c: v128, d: v128): v128 {
  const ab = add<Lane>(i32x4.shuffle(a, b, 0, 4, 1, 5), i32x4.shuffle(a, b, 2, 6, 3, 7));
  const cd = add<Lane>(i32x4.shuffle(c, d, 0, 4, 1, 5), i32x4.shuffle(c, d, 2, 6, 3, 7));
  const sums = add<Lane>(i32x4.shuffle(ab, cd, 0, 1, 4, 5), i32x4.shuffle(ab, cd, 2, 3, 6, 7));
  return isFloat<Lane>() ? sums : f32x4.convert_i32x4_s(sums);
}

/** Dot products of two rows of `a` with four rows of `b`, as float32. They are held in eight registers. */
export function multiplyTile<Lane>(
  a: usize,
  b: usize,
  rowBytes: usize,
  out: usize,
  outBytes: usize,
): void {
  let s00 = f32x4.splat(0);
  let s01 = s00;
  let s02 = s00;
  let s03 = s00;
  let s10 = s00;
  let s11 = s00;
  let s12 = s00;
  let s13 = s00;
  const end = a + rowBytes;
  const twoRows = 2 * rowBytes;
  const threeRows = 3 * rowBytes;
  for (; a < end; a += 16, b += 16) {
    const a0 = v128.load(a);
    const a1 = v128.load(a + rowBytes);
    let x = v128.load(b);
    s00 = inline.always(multiplyAdd<Lane>(s00, a0, x));
    s10 = inline.always(multiplyAdd<Lane>(s10, a1, x));
    x = v128.load(b + rowBytes);
    s01 = inline.always(multiplyAdd<Lane>(s01, a0, x));
    s11 = inline.always(multiplyAdd<Lane>(s11, a1, x));
    x = v128.load(b + twoRows);
    s02 = inline.always(multiplyAdd<Lane>(s02, a0, x));
    s12 = inline.always(multiplyAdd<Lane>(s12, a1, x));
    x = v128.load(b + threeRows);
    s03 = inline.always(multiplyAdd<Lane>(s03, a0, x));
    s13 = inline.always(multiplyAdd<Lane>(s13, a1, x));
  }
  v128.store(out, inline.always(sumLanes<Lane>(s00, s01, s02, s03)));
  v128.store(out + outBytes, inline.always(sumLanes<Lane>(s10, s11, s12, s13)));
}
