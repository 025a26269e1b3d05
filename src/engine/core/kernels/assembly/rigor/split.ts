/**
 * Replaces each column of a float32 matrix, in place, by the z-scores of the indicator that a value
 * is above more than `rank` others. A constant indicator becomes zero. `width` is a multiple of
 * four, and `scratch` has 16 bytes per row.
 */
export function splitAtRank(
  values: usize,
  rowCount: i32,
  width: i32,
  rank: i32,
  scratch: usize,
): void {
  const splitRank = i32x4.splat(rank);
  const scratchEnd = scratch + rowCount * 16;
  const rowBytes = <usize>width * 4;
  const one = f32x4.splat(1);
  for (const end = values + rowBytes; values < end; values += 16) {
    for (let row = 0; row < rowCount; row++) {
      v128.store(scratch + row * 16, v128.load(values + row * rowBytes));
    }
    let aboveCount = f32x4.splat(0);
    for (let row = 0; row < rowCount; row++) {
      const value = v128.load(scratch + row * 16);
      let lowerCount = i32x4.splat(0);
      for (let at = scratch; at < scratchEnd; at += 16) {
        lowerCount = i32x4.sub(lowerCount, f32x4.lt(v128.load(at), value));
      }
      const indicator = v128.and(i32x4.gt_s(lowerCount, splitRank), one);
      v128.store(values + row * rowBytes, indicator);
      aboveCount = f32x4.add(aboveCount, indicator);
    }
    const mean = f32x4.div(aboveCount, f32x4.splat(<f32>rowCount));
    const scale = v128.and(
      f32x4.gt(mean, f32x4.splat(0)),
      f32x4.div(one, f32x4.sqrt(f32x4.mul(mean, f32x4.sub(one, mean)))),
    );
    for (let at = values; at < values + rowCount * rowBytes; at += rowBytes) {
      v128.store(at, f32x4.mul(f32x4.sub(v128.load(at), mean), scale));
    }
  }
}
