// A tile holds eight features of every cell of a metacell as float32, 32 bytes per cell. It stays
// in the L1 cache from raw counts to z-scores.
import { log1pLanes } from '../vector-math';

/** Replaces four features by twice their mid-ranks. `scratch` has 16 bytes per cell. */
function rankLanes(lanes: usize, cellCount: i32, scratch: usize): void {
  const end = scratch + cellCount * 16;
  for (let cell = 0; cell < cellCount; cell++)
    v128.store(scratch + cell * 16, v128.load(lanes + cell * 32));
  for (let cell = 0; cell < cellCount; cell++) {
    const x = v128.load(lanes + cell * 32);
    let rank = i32x4.splat(0);
    for (let at = scratch; at < end; at += 16) {
      rank = i32x4.sub(rank, i32x4.add(f32x4.lt(v128.load(at), x), f32x4.le(v128.load(at), x)));
    }
    v128.store(lanes + cell * 32, f32x4.convert_i32x4_s(rank));
  }
}

/** Log-normalizes four features. Returns the mask of those non-zero in over 10% of the cells. */
function normalizeLanes(lanes: usize, cellCount: i32, cellScales: usize, weights: v128): v128 {
  let detected = i32x4.splat(0);
  for (const end = lanes + cellCount * 32; lanes < end; lanes += 32, cellScales += 4) {
    const counts = v128.load(lanes);
    detected = i32x4.sub(detected, i32x4.gt_s(counts, i32x4.splat(0)));
    const scaled = f32x4.mul(f32x4.mul(counts, v128.load32_splat(cellScales)), weights);
    v128.store(lanes, inline.always(log1pLanes(scaled)));
  }
  return i32x4.gt_s(detected, i32x4.splat(cellCount / 10));
}

/** Z-scores the `selected` lanes and zeroes the others. Returns the mask of non-constant lanes. */
function standardizeLanes(lanes: usize, cellCount: i32, selected: v128): v128 {
  const end = lanes + cellCount * 32;
  // Subtracting the first cell's value makes a constant feature's variance exactly zero.
  const origin = v128.load(lanes);
  let sum = f32x4.splat(0);
  let squares = sum;
  for (let at = lanes + 32; at < end; at += 32) {
    const offset = f32x4.sub(v128.load(at), origin);
    sum = f32x4.add(sum, offset);
    squares = f32x4.add(squares, f32x4.mul(offset, offset));
  }
  const shift = f32x4.div(sum, f32x4.splat(<f32>cellCount));
  const scatter = f32x4.sub(squares, f32x4.mul(sum, shift));
  const varying = v128.and(selected, f32x4.gt(scatter, f32x4.splat(<f32>1e-11 * <f32>cellCount)));
  const scale = v128.and(
    varying,
    f32x4.sqrt(f32x4.div(f32x4.splat(<f32>(cellCount - 1)), scatter)),
  );
  for (let at = lanes; at < end; at += 32) {
    v128.store(at, f32x4.mul(f32x4.sub(f32x4.sub(v128.load(at), origin), shift), scale));
  }
  return varying;
}

/**
 * Converts a tile of counts to z-scores. Increments the two int32 at `featureCounts`: the selected
 * features, and the non-constant ones among them. `ranks` is scratch of 16 bytes per cell for
 * Spearman, or 0 for Pearson.
 */
export function standardizeTile(
  tile: usize,
  cellCount: i32,
  cellScales: usize,
  weights: usize,
  ranks: usize,
  featureCounts: usize,
): void {
  for (let half: usize = 0; half < 32; half += 16) {
    const lanes = tile + half;
    const selected = inline.always(
      normalizeLanes(lanes, cellCount, cellScales, v128.load(weights + half)),
    );
    if (ranks) rankLanes(lanes, cellCount, ranks);
    const varying = inline.always(standardizeLanes(lanes, cellCount, selected));
    store<i32>(featureCounts, load<i32>(featureCounts) + popcnt(i32x4.bitmask(selected)));
    store<i32>(featureCounts, load<i32>(featureCounts, 4) + popcnt(i32x4.bitmask(varying)), 4);
  }
}

/** Standardizes every tile into the row-major matrix `z`, which has `width` columns. */
export function standardizeTiles(
  tiles: usize,
  cellCount: i32,
  width: i32,
  cellScales: usize,
  weights: usize,
  ranks: usize,
  featureCounts: usize,
  z: usize,
): void {
  for (let column = 0; column < width; column += 8, tiles += cellCount * 32) {
    standardizeTile(tiles, cellCount, cellScales, weights + column * 4, ranks, featureCounts);
    for (let cell = 0; cell < cellCount; cell++) {
      const to = z + (cell * width + column) * 4;
      v128.store(to, v128.load(tiles + cell * 32));
      v128.store(to, v128.load(tiles + cell * 32, 16), 16);
    }
  }
}

/** Eight floats, scaled and rounded to int16. Adding 1.5 * 2^23 leaves them in the low bits. */
export function quantizeLanes(floats: usize, scale: v128): v128 {
  const magic = f32x4.splat(12582912);
  const low = f32x4.add(f32x4.mul(v128.load(floats), scale), magic);
  const high = f32x4.add(f32x4.mul(v128.load(floats, 16), scale), magic);
  return i16x8.narrow_i32x4_s(i32x4.sub(low, magic), i32x4.sub(high, magic));
}
