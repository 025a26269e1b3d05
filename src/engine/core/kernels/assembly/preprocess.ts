import { log1pLanes, sumLanesToDouble } from './vector-math';

/** Adding 2^23 leaves a small integer in the low bits, which is faster than a conversion. */
const INTEGER_SHIFT: f32 = 8388608;

function incrementBin(histogram: usize, bin: i32): void {
  store<u16>(histogram + bin * 2, load<u16>(histogram + bin * 2) + 1);
}

/**
 * Summarizes a block of counts. An integer count below `binCount` increments
 * `histogram[count][gene]` (uint16). Other entries are compacted to the front of `indices` and
 * `values`, and their number is returned.
 */
export function accumulateCountHistogram(
  indptr: usize,
  indices: usize,
  values: usize,
  rowCount: i32,
  geneCount: i32,
  binCount: i32,
  histogram: usize,
  librarySizes: usize,
): i32 {
  let otherCount = 0;
  for (let row = 0; row < rowCount; row++) {
    let integerSums = i32x4.splat(0);
    let otherSum: f64 = 0;
    const end = load<i32>(indptr + row * 4, 4);
    for (let k = load<i32>(indptr + row * 4); k < end; k++) {
      for (; k + 4 < end; k += 4) {
        const four = v128.load(values + k * 4);
        const shifted = f32x4.add(four, f32x4.splat(INTEGER_SHIFT));
        const integers = i32x4.sub(shifted, f32x4.splat(INTEGER_SHIFT));
        const isExact = f32x4.eq(f32x4.sub(shifted, f32x4.splat(INTEGER_SHIFT)), four);
        if (!i32x4.all_true(v128.and(isExact, i32x4.lt_s(integers, i32x4.splat(binCount))))) break;
        const bins = i32x4.add(
          i32x4.mul(integers, i32x4.splat(geneCount)),
          v128.load(indices + k * 4),
        );
        inline.always(incrementBin(histogram, i32x4.extract_lane(bins, 0)));
        inline.always(incrementBin(histogram, i32x4.extract_lane(bins, 1)));
        inline.always(incrementBin(histogram, i32x4.extract_lane(bins, 2)));
        inline.always(incrementBin(histogram, i32x4.extract_lane(bins, 3)));
        integerSums = i32x4.add(integerSums, integers);
      }
      const gene = load<i32>(indices + k * 4);
      const value = load<f32>(values + k * 4);
      const shifted = value + INTEGER_SHIFT;
      const integer = reinterpret<i32>(shifted) - reinterpret<i32>(INTEGER_SHIFT);
      if (integer < binCount && shifted - INTEGER_SHIFT == value) {
        inline.always(incrementBin(histogram, integer * geneCount + gene));
        integerSums = i32x4.add(integerSums, i32x4(integer, 0, 0, 0));
      } else {
        store<i32>(indices + otherCount * 4, gene);
        store<f32>(values + otherCount * 4, value);
        otherCount++;
        otherSum += value;
      }
    }
    store<f64>(
      librarySizes + row * 8,
      otherSum + sumLanesToDouble(f32x4.convert_i32x4_s(integerSums)),
    );
  }
  return otherCount;
}

/**
 * Renumbers columns in place by `position` (int32), removing the entries mapped to -1. Returns the
 * number of remaining entries.
 */
export function keepColumns(
  indptr: usize,
  indices: usize,
  values: usize,
  rowCount: i32,
  position: usize,
): i32 {
  let outputLength = 0;
  let k = 0;
  for (let row = 0; row < rowCount; row++) {
    for (const end = load<i32>(indptr + row * 4, 4); k < end; k++) {
      const column = load<i32>(position + load<i32>(indices + k * 4) * 4);
      store<i32>(indices + outputLength * 4, column);
      store<i32>(values + outputLength * 4, load<i32>(values + k * 4));
      outputLength += <i32>(column >= 0);
    }
    store<i32>(indptr + row * 4, outputLength, 4);
  }
  return outputLength;
}

/** Multiplies each value by the float32 scales of its row and column. */
export function scaleEntries(
  indptr: usize,
  indices: usize,
  values: usize,
  rowCount: i32,
  rowScales: usize,
  columnScales: usize,
): void {
  let k = 0;
  for (let row = 0; row < rowCount; row++) {
    const rowScale = load<f32>(rowScales + row * 4);
    for (const end = load<i32>(indptr + row * 4, 4); k < end; k++) {
      const columnScale = load<f32>(columnScales + load<i32>(indices + k * 4) * 4);
      store<f32>(values + k * 4, load<f32>(values + k * 4) * rowScale * columnScale);
    }
  }
}

/** Replaces each of `length` floats by ln(1 + x). The array is padded to whole vectors. */
export function log1pAll(values: usize, length: i32): void {
  for (let at = values; at < values + length * 4; at += 16) {
    v128.store(at, inline.always(log1pLanes(v128.load(at))));
  }
}
