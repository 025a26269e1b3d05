// Helpers for clustering to an even depth. Points and centers are float32 rows of `width` values,
// where `width` is a multiple of 8. Depths are in units of the target depth of one cluster.

/** The number of candidate clusters of each point. */
export const CANDIDATE_COUNT = 8;

export function getRowAddress(rows: usize, row: i32, width: i32): usize {
  return rows + <usize>row * width * 4;
}

export function computeSquaredDistance(x: usize, y: usize, width: i32): f32 {
  let a = f32x4.splat(0);
  let b = a;
  for (const end = x + width * 4; x < end; x += 32, y += 32) {
    const low = f32x4.sub(v128.load(x), v128.load(y));
    const high = f32x4.sub(v128.load(x, 16), v128.load(y, 16));
    a = f32x4.add(a, f32x4.mul(low, low));
    b = f32x4.add(b, f32x4.mul(high, high));
  }
  a = f32x4.add(a, b);
  a = f32x4.add(a, f32x4.shuffle(a, a, 2, 3, 0, 1));
  return f32x4.extract_lane(a, 0) + f32x4.extract_lane(a, 1);
}

/** center += fraction * (point - center). */
function moveCenter(center: usize, point: usize, fraction: f32, width: i32): void {
  const factor = f32x4.splat(fraction);
  for (const end = center + width * 4; center < end; center += 16, point += 16) {
    const old = v128.load(center);
    v128.store(center, f32x4.add(old, f32x4.mul(factor, f32x4.sub(v128.load(point), old))));
  }
}

/** A cluster state is 3 float32 values: size, excess depth and Lagrange multiplier. */
export function getStateAddress(states: usize, cluster: i32): usize {
  return states + cluster * 12;
}

/** Adds a point to a cluster if `sign` is 1, and removes it if `sign` is -1. */
export function updateCluster(
  state: usize,
  center: usize,
  point: usize,
  depth: f32,
  sign: f32,
  width: i32,
): void {
  const size = load<f32>(state) + sign;
  store<f32>(state, size);
  store<f32>(state, load<f32>(state, 4) + sign * depth, 4);
  inline.always(moveCenter(center, point, sign / size, width));
}

/** Returns the mean penalty per unit of depth when `depth` is added to a cluster. */
export function computePenaltyGradient(state: usize, depth: f32, penaltyWeight: f32): f32 {
  return load<f32>(state, 8) + penaltyWeight * (2 * load<f32>(state, 4) + depth);
}
