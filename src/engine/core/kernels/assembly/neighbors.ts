// Points are packed in blocks of 16, with 16 consecutive float32 coordinates for each dimension. A
// slot is an index in that order. Unused slots have infinite coordinates.

const BLOCK_DISTANCES = memory.data(64, 16);

/**
 * Inserts a slot into a list sorted by ascending squared distance, and discards the last element.
 */
function insertSorted(
  squaredDistance: f32,
  slot: i32,
  k: i32,
  squaredDistances: usize,
  slots: usize,
): void {
  let offset = <usize>(k - 1) * 4;
  for (; offset > 0 && load<f32>(squaredDistances + offset - 4) > squaredDistance; offset -= 4) {
    store<f32>(squaredDistances + offset, load<f32>(squaredDistances + offset - 4));
    store<i32>(slots + offset, load<i32>(slots + offset - 4));
  }
  store<f32>(squaredDistances + offset, squaredDistance);
  store<i32>(slots + offset, slot);
}

function addSquaredDifference(sum: v128, x: v128, y: v128): v128 {
  const difference = f32x4.sub(x, y);
  return f32x4.add(sum, f32x4.mul(difference, difference));
}

/**
 * Finds the `k` slots nearest to `query`, and their squared distances, in the runs that `runs`
 * lists. Run r consists of the blocks from `starts[r]` to `starts[r + 1]`.
 */
export function findNearestInRuns(
  query: usize,
  dimensions: i32,
  packed: usize,
  starts: usize,
  runs: usize,
  runCount: i32,
  k: i32,
  squaredDistances: usize,
  slots: usize,
): void {
  for (let i = 0; i < k; i++) store<f32>(squaredDistances + i * 4, Infinity);
  const farthest = squaredDistances + (k - 1) * 4;
  const queryEnd = query + dimensions * 4;
  for (let i = 0; i < runCount; i++) {
    const run = starts + load<i32>(runs + i * 4) * 4;
    let offset = packed + load<usize>(run) * dimensions * 64;
    for (let block = load<i32>(run), end = load<i32>(run, 4); block < end; block++) {
      let a = f32x4.splat(0);
      let b = a;
      let c = a;
      let d = a;
      for (let coordinate = query; coordinate < queryEnd; coordinate += 4, offset += 64) {
        const x = v128.load32_splat(coordinate);
        a = inline.always(addSquaredDifference(a, v128.load(offset), x));
        b = inline.always(addSquaredDifference(b, v128.load(offset, 16), x));
        c = inline.always(addSquaredDifference(c, v128.load(offset, 32), x));
        d = inline.always(addSquaredDifference(d, v128.load(offset, 48), x));
      }
      const limit = v128.load32_splat(farthest);
      const low = i16x8.narrow_i32x4_s(f32x4.lt(a, limit), f32x4.lt(b, limit));
      const high = i16x8.narrow_i32x4_s(f32x4.lt(c, limit), f32x4.lt(d, limit));
      let nearerMask = i8x16.bitmask(i8x16.narrow_i16x8_s(low, high));
      if (nearerMask == 0) continue;
      v128.store(BLOCK_DISTANCES, a);
      v128.store(BLOCK_DISTANCES, b, 16);
      v128.store(BLOCK_DISTANCES, c, 32);
      v128.store(BLOCK_DISTANCES, d, 48);
      for (; nearerMask != 0; nearerMask &= nearerMask - 1) {
        const lane = ctz(nearerMask);
        const squaredDistance = load<f32>(BLOCK_DISTANCES + lane * 4);
        if (squaredDistance < load<f32>(farthest)) {
          inline.always(
            insertSorted(squaredDistance, block * 16 + lane, k, squaredDistances, slots),
          );
        }
      }
    }
  }
}
