// Balanced similarity ranks of at most 16,384 points. A packed entry is a uint32 with a sort key in
// the upper 18 bits and a point index in the lower 14.

import { multiplyTile } from '../tile';

const INDEX_BITS = 14;
const INDEX_MASK = (1 << INDEX_BITS) - 1;
const MAX_KEY: f32 = 262143;
const DIGIT_BITS = 9;
const DIGIT_MASK = (1 << DIGIT_BITS) - 1;
const HISTOGRAM_BYTES = 4 << DIGIT_BITS;
const LOW_OFFSETS = memory.data(2 * HISTOGRAM_BYTES, 16);
const HIGH_OFFSETS = LOW_OFFSETS + HISTOGRAM_BYTES;
const BLOCK_ROWS = 16;

/** Returns the counter of the digit of `entry` at bit `shift`, and increments that counter. */
function incrementCounter(counters: usize, entry: u32, shift: u32): u32 {
  const counter = counters + ((entry >> shift) & DIGIT_MASK) * 4;
  const value = load<u32>(counter);
  store<u32>(counter, value + 1);
  return value;
}

function convertToOffsets(counters: usize): void {
  let total: u32 = 0;
  for (let counter = counters; counter < counters + HISTOGRAM_BYTES; counter += 4) {
    const count = load<u32>(counter);
    store<u32>(counter, total);
    total += count;
  }
}

function scatterByDigit(from: usize, count: i32, offsets: usize, shift: u32, to: usize): void {
  for (const end = from + count * 4; from < end; from += 4) {
    const entry = load<u32>(from);
    store<u32>(to + inline.always(incrementCounter(offsets, entry, shift)) * 4, entry);
  }
}

/** A stable radix sort of packed entries by ascending key. */
function sortEntries(entries: usize, count: i32, scratch: usize): void {
  memory.fill(LOW_OFFSETS, 0, 2 * HISTOGRAM_BYTES);
  for (let i = 0; i < count; i++) {
    const entry = load<u32>(entries + i * 4);
    inline.always(incrementCounter(LOW_OFFSETS, entry, INDEX_BITS));
    inline.always(incrementCounter(HIGH_OFFSETS, entry, INDEX_BITS + DIGIT_BITS));
  }
  convertToOffsets(LOW_OFFSETS);
  convertToOffsets(HIGH_OFFSETS);
  scatterByDigit(entries, count, LOW_OFFSETS, INDEX_BITS, scratch);
  scatterByDigit(scratch, count, HIGH_OFFSETS, INDEX_BITS + DIGIT_BITS, entries);
}

/** Replaces float32 dot products by packed entries whose keys ascend from 1 as similarity falls. */
function packSimilarities(row: usize, count: i32, squaredNorm: f32, isAbsolute: bool): void {
  const middle = f32x4.splat(MAX_KEY / 2);
  const slope = f32x4.splat(MAX_KEY / 2 / squaredNorm);
  let indices = i32x4(0, 1, 2, 3);
  for (const end = row + count * 4; row < end; row += 16) {
    const products = isAbsolute ? f32x4.abs(v128.load(row)) : v128.load(row);
    const keys = i32x4.trunc_sat_f32x4_s(f32x4.sub(middle, f32x4.mul(slope, products)));
    const clamped = i32x4.min_s(i32x4.max_s(keys, i32x4.splat(1)), i32x4.splat(<i32>MAX_KEY));
    v128.store(row, v128.or(i32x4.shl(clamped, INDEX_BITS), indices));
    indices = i32x4.add(indices, i32x4.splat(4));
  }
}

/** The size of the `scratch` argument of `rankSimilarities` and `listBalancedNeighbors`. */
export function getRankScratchBytes(count: i32): i32 {
  return (BLOCK_ROWS + 1) * (count + 3) * 4;
}

/**
 * Sets `ranks[i, j]` (uint16, `count` by `count`) to the rank of point j by descending dot product
 * with point i. Point i itself has rank 0. `points` is int16, with `width` a multiple of 8 and the
 * rows padded to a multiple of 4. Each row has the squared norm `squaredNorm`, or 0.
 */
export function rankSimilarities(
  points: usize,
  count: i32,
  width: i32,
  squaredNorm: f32,
  isAbsolute: bool,
  scratch: usize,
  ranks: usize,
): void {
  const rowBytes = <usize>width * 2;
  const outBytes = <usize>((count + 3) & ~3) * 4;
  for (let first = 0; first < count; first += BLOCK_ROWS) {
    const end = min(first + BLOCK_ROWS, count);
    for (let j = 0; j < count; j += 4) {
      for (let i = first; i < end; i += 2) {
        const out = scratch + (i - first) * outBytes + j * 4;
        multiplyTile<i16>(points + i * rowBytes, points + j * rowBytes, rowBytes, out, outBytes);
      }
    }
    for (let i = first; i < end; i++) {
      const row = scratch + (i - first) * outBytes;
      packSimilarities(row, count, squaredNorm, isAbsolute);
      store<u32>(row + i * 4, i);
      sortEntries(row, count, scratch + BLOCK_ROWS * outBytes);
      const rankRow = ranks + <usize>i * count * 2;
      for (let rank = 0; rank < count; rank++)
        store<u16>(rankRow + (load<u32>(row + rank * 4) & INDEX_MASK) * 2, rank);
    }
  }
}

/** Replaces `ranks[i, j]` and `ranks[j, i]` by `scale` times their geometric mean, rounded. */
export function balanceRanks(ranks: usize, count: i32, scale: f32): void {
  for (let first = 0; first < count; first += 32) {
    for (let j = first; j < count; j++) {
      for (let i = first, end = min(first + 32, j); i < end; i++) {
        const upper = ranks + (<usize>i * count + j) * 2;
        const lower = ranks + (<usize>j * count + i) * 2;
        const product = <f32>load<u16>(upper) * <f32>load<u16>(lower);
        const balanced = <i32>(scale * sqrt(product) + 0.5);
        store<u16>(upper, balanced);
        store<u16>(lower, balanced);
      }
    }
  }
}

function collectEntries(row: usize, count: i32, maxRank: u32, entries: usize): i32 {
  let entryCount = 0;
  for (let j = 0; j < count; j++) {
    const rank = <u32>load<u16>(row + j * 2);
    store<u32>(entries + entryCount * 4, (rank << INDEX_BITS) | j);
    // The diagonal is 0, so the unsigned subtraction excludes it.
    entryCount += <i32>(rank - 1 < maxRank);
  }
  return entryCount;
}

/**
 * Lists the points whose balanced rank in `row` is at most `maxRank`, by ascending rank, as int32
 * indices at the start of `scratch`. It lists all other points if fewer than `minCount` qualify.
 * Returns the length of the list.
 */
export function listBalancedNeighbors(
  row: usize,
  count: i32,
  maxRank: u32,
  minCount: i32,
  scratch: usize,
): i32 {
  let entryCount = collectEntries(row, count, maxRank, scratch);
  if (entryCount < minCount) entryCount = collectEntries(row, count, u16.MAX_VALUE, scratch);
  sortEntries(scratch, entryCount, scratch + count * 4);
  for (let entry = scratch; entry < scratch + entryCount * 4; entry += 4)
    store<u32>(entry, load<u32>(entry) & INDEX_MASK);
  return entryCount;
}
