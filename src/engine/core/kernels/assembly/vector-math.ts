// Helpers for other kernels. WebAssembly cannot export a function that takes a vector.

// V8 rebuilds a vector constant with three instructions at every use, but loads one with a single one.
const SQRT_HALF_BITS = memory.data<i32>([0x3f3504f3]);
const ATANH_SERIES = memory.data<f32>([0.2987173, 0.3997754, 0.6666678, 2]);
const ONE = memory.data<f32>([1]);
const LN2 = memory.data<f32>([<f32>Math.LN2]);

/** ln(x) in each lane, for x > 0, to about 2e-7 of the result. */
export function logLanes(x: v128): v128 {
  const one = v128.load32_splat(ONE);
  // x = 2^e m, with m between sqrt(1/2) and sqrt(2); ln m = 2 atanh((m - 1) / (m + 1)).
  const exponent = i32x4.shr_s(i32x4.sub(x, v128.load32_splat(SQRT_HALF_BITS)), 23);
  const m = i32x4.sub(x, i32x4.shl(exponent, 23));
  const s = f32x4.div(f32x4.sub(m, one), f32x4.add(m, one));
  const s2 = f32x4.mul(s, s);
  let series = v128.load32_splat(ATANH_SERIES);
  series = f32x4.add(f32x4.mul(s2, series), v128.load32_splat(ATANH_SERIES, 4));
  series = f32x4.add(f32x4.mul(s2, series), v128.load32_splat(ATANH_SERIES, 8));
  series = f32x4.add(f32x4.mul(s2, series), v128.load32_splat(ATANH_SERIES, 12));
  const scale = f32x4.mul(f32x4.convert_i32x4_s(exponent), v128.load32_splat(LN2));
  return f32x4.add(scale, f32x4.mul(s, series));
}

/** ln(1 + x) in each lane, for x >= 0, to about 2e-7 of the result or 6e-8, whichever is larger. */
export function log1pLanes(x: v128): v128 {
  return inline.always(logLanes(f32x4.add(x, v128.load32_splat(ONE))));
}

export function sumLanesToDouble(x: v128): f64 {
  const low = <f64>f32x4.extract_lane(x, 0) + <f64>f32x4.extract_lane(x, 1);
  return low + (<f64>f32x4.extract_lane(x, 2) + <f64>f32x4.extract_lane(x, 3));
}
