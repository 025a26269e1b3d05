// Converts a tile of sampled int32 counts to eight columns of a null draw: z-scores times `scale`,
// in int16 rows of `width`. The tile is zeroed, and `featureCounts` is updated as in
// `standardizeTile`.
import { quantizeLanes, standardizeTile } from './standardize';

export function flushTile(
  tile: usize,
  cellCount: i32,
  cellScales: usize,
  weights: usize,
  ranks: usize,
  featureCounts: usize,
  scale: f32,
  columns: usize,
  width: i32,
): void {
  const end = tile + cellCount * 32;
  for (let at = tile; at < end; at += 16) v128.store(at, f32x4.convert_i32x4_s(v128.load(at)));
  standardizeTile(tile, cellCount, cellScales, weights, ranks, featureCounts);
  for (let at = tile; at < end; at += 32, columns += width * 2) {
    v128.store(columns, inline.always(quantizeLanes(at, f32x4.splat(scale))));
  }
  memory.fill(tile, 0, cellCount * 32);
}

/**
 * Tabulates each cell's log-normalized values of the counts 0 to 15 as int16, in a unit shared by
 * all cells. A table has 16 low bytes, then 16 high bytes.
 */
export function tabulateLogs(cellScales: usize, cellCount: i32, tables: usize): void {
  let largest: f32 = 0;
  for (let cell = 0; cell < cellCount; cell++)
    largest = max(largest, load<f32>(cellScales + cell * 4));
  const unit = <f32>32767 / Mathf.log1p(15 * largest);
  for (let cell = 0; cell < cellCount; cell++, tables += 32) {
    for (let count = 0; count < 16; count++) {
      const value = <i32>nearest(unit * Mathf.log1p(<f32>count * load<f32>(cellScales + cell * 4)));
      store<u8>(tables + count, value);
      store<u8>(tables + count, value >> 8, 16);
    }
  }
}

function loadCounts(row: usize): v128 {
  return i16x8.narrow_i32x4_s(v128.load(row), v128.load(row, 16));
}

function lookUpLogs(table: usize, counts: v128): v128 {
  const indices = i8x16.narrow_i16x8_u(counts, counts);
  const low = i8x16.swizzle(v128.load(table), indices);
  const high = i8x16.swizzle(v128.load(table, 16), indices);
  return i8x16.shuffle(low, high, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

/** Rounds eight floats below 2^15 to int16. */
function roundToInt16(low: v128, high: v128): v128 {
  return i16x8.narrow_i32x4_s(
    i32x4.trunc_sat_f32x4_s(f32x4.nearest(low)),
    i32x4.trunc_sat_f32x4_s(f32x4.nearest(high)),
  );
}

/** Returns 2^15 * `scale` / SD for four features, or infinity for a constant feature. */
function computeScaleFactors(sums: v128, squares: v128, cellCount: i32, scale: f32): v128 {
  const scatter = f32x4.sub(squares, f32x4.div(f32x4.mul(sums, sums), f32x4.splat(<f32>cellCount)));
  const variance = f32x4.div(
    f32x4.pmax(f32x4.splat(0), scatter),
    f32x4.splat(<f32>(cellCount - 1)),
  );
  return f32x4.div(f32x4.splat(32768 * scale), f32x4.sqrt(variance));
}

/**
 * An int16 fast path of `flushTile` for features without weights or ranks, using the `tables` of
 * `tabulateLogs`. Returns false and leaves the tile unchanged if a count exceeds 15 or an SD is too
 * small for the table resolution. `tile` and `tables` have an even row count, and `logs` has 16
 * bytes per row.
 */
export function flushSmallCounts(
  tile: usize,
  cellCount: i32,
  tables: usize,
  logs: usize,
  featureCounts: usize,
  scale: f32,
  columns: usize,
  width: i32,
): bool {
  const zero = i32x4.splat(0);
  const ones = i16x8.splat(1);
  let bits = zero;
  let detected = zero;
  let lowSums = zero;
  let highSums = zero;
  let lowSquares = zero;
  let highSquares = zero;
  for (let row: usize = 0; row < <usize>cellCount * 32; row += 64) {
    const first = inline.always(loadCounts(tile + row));
    const second = inline.always(loadCounts(tile + row + 32));
    bits = v128.or(bits, v128.or(first, second));
    detected = i16x8.add(detected, i16x8.add(i16x8.min_s(first, ones), i16x8.min_s(second, ones)));
    const a = inline.always(lookUpLogs(tables + row, first));
    const b = inline.always(lookUpLogs(tables + row + 32, second));
    v128.store(logs + (row >> 1), a);
    v128.store(logs + (row >> 1), b, 16);
    const low = i16x8.shuffle(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    const high = i16x8.shuffle(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
    lowSums = i32x4.add(lowSums, i32x4.dot_i16x8_s(low, ones));
    highSums = i32x4.add(highSums, i32x4.dot_i16x8_s(high, ones));
    lowSquares = f32x4.add(lowSquares, f32x4.convert_i32x4_s(i32x4.dot_i16x8_s(low, low)));
    highSquares = f32x4.add(highSquares, f32x4.convert_i32x4_s(i32x4.dot_i16x8_s(high, high)));
  }
  if (v128.any_true(i16x8.shr_u(bits, 4))) return false;

  lowSums = f32x4.convert_i32x4_s(lowSums);
  highSums = f32x4.convert_i32x4_s(highSums);
  const selected = i16x8.gt_s(detected, i16x8.splat(<i16>(cellCount / 10)));
  const lowFactors = inline.always(computeScaleFactors(lowSums, lowSquares, cellCount, scale));
  const highFactors = inline.always(computeScaleFactors(highSums, highSquares, cellCount, scale));
  const factor = v128.and(selected, inline.always(roundToInt16(lowFactors, highFactors)));
  if (v128.any_true(i16x8.eq(factor, i16x8.splat(32767)))) return false;

  const all = f32x4.splat(<f32>cellCount);
  const mean = inline.always(roundToInt16(f32x4.div(lowSums, all), f32x4.div(highSums, all)));
  for (
    const end = logs + cellCount * 16;
    logs < end;
    logs += 16, tile += 32, columns += width * 2
  ) {
    v128.store(columns, i16x8.q15mulr_sat_s(i16x8.sub(v128.load(logs), mean), factor));
    v128.store(tile, zero);
    v128.store(tile, zero, 16);
  }
  const features = popcnt(i16x8.bitmask(selected));
  store<i32>(featureCounts, load<i32>(featureCounts) + features);
  store<i32>(featureCounts, load<i32>(featureCounts, 4) + features, 4);
  return true;
}
