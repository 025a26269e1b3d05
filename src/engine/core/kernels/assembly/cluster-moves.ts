// k-means with a penalty on uneven depth.
import {
  getStateAddress,
  updateCluster,
  getRowAddress,
  CANDIDATE_COUNT,
  computeSquaredDistance,
  computePenaltyGradient,
} from './cluster-state';

/** Larger clusters reach the target depth by single moves, and are excluded from swaps. */
const MAX_SWAP_CLUSTER_SIZE: f32 = 12;
const COSTS = memory.data(CANDIDATE_COUNT * 4, 16);

/** Adds every point to its cluster, and returns the sum of squared distances to the centers. */
export function accumulateClusters(
  points: usize,
  count: i32,
  width: i32,
  depths: usize,
  labels: usize,
  centers: usize,
  states: usize,
): f64 {
  let scatter = 0.0;
  for (let i = 0; i < count; i++) {
    const cluster = load<i32>(labels + i * 4);
    const state = getStateAddress(states, cluster);
    const center = getRowAddress(centers, cluster, width);
    const point = getRowAddress(points, i, width);
    const size = load<f32>(state);
    scatter += (computeSquaredDistance(point, center, width) * size) / (size + 1);
    updateCluster(state, center, point, load<f32>(depths + i * 4), 1, width);
  }
  return scatter;
}

/** Returns the maximum of `COSTS`. */
function getMaxCandidateCost(): f32 {
  let maxima = f32x4.pmax(v128.load(COSTS), v128.load(COSTS, 16));
  maxima = f32x4.pmax(maxima, f32x4.shuffle(maxima, maxima, 2, 3, 0, 1));
  return f32x4.extract_lane(f32x4.pmax(maxima, f32x4.shuffle(maxima, maxima, 1, 0, 3, 2)), 0);
}

/** Replaces the candidate with the highest cost by each cluster that has a lower cost. */
function updatePointCandidates(costs: usize, clusterCount: i32, candidates: usize): void {
  for (let slot = 0; slot < CANDIDATE_COUNT; slot++) {
    const costAddress = costs + load<i32>(candidates + slot * 4) * 4;
    store<f32>(COSTS + slot * 4, load<f32>(costAddress));
    store<f32>(costAddress, Infinity);
  }
  let limit = inline.always(getMaxCandidateCost());
  for (let first = 0; first < clusterCount; first += 4) {
    let lowerCostMask = i32x4.bitmask(f32x4.lt(v128.load(costs + first * 4), f32x4.splat(limit)));
    for (; lowerCostMask != 0; lowerCostMask &= lowerCostMask - 1) {
      const cluster = first + ctz(lowerCostMask);
      const cost = load<f32>(costs + cluster * 4);
      if (!(cost < limit)) continue;
      const limits = f32x4.splat(limit);
      const low = i32x4.bitmask(f32x4.eq(v128.load(COSTS), limits));
      const slot = ctz(low | (i32x4.bitmask(f32x4.eq(v128.load(COSTS, 16), limits)) << 4));
      store<f32>(COSTS + slot * 4, cost);
      store<i32>(candidates + slot * 4, cluster);
      limit = inline.always(getMaxCandidateCost());
    }
  }
}

/**
 * Updates each point's candidate list to the clusters with the lowest cost. `products` contains its
 * dot product with each center. The center count is padded to a multiple of 4.
 */
export function updateCandidateClusters(
  products: usize,
  count: i32,
  clusterCount: i32,
  norms: usize,
  gradients: usize,
  depths: usize,
  candidateLists: usize,
): void {
  for (let i = 0; i < count; i++, products += clusterCount * 4) {
    const depth = v128.load32_splat(depths + i * 4);
    for (let offset = 0; offset < clusterCount * 4; offset += 16) {
      const product = v128.load(products + offset);
      const base = f32x4.add(
        v128.load(norms + offset),
        f32x4.mul(depth, v128.load(gradients + offset)),
      );
      v128.store(products + offset, f32x4.sub(base, f32x4.add(product, product)));
    }
    updatePointCandidates(products, clusterCount, candidateLists + i * CANDIDATE_COUNT * 4);
  }
}

/**
 * Hartigan's sweep: moves each point to the candidate cluster that most reduces scatter + sum over
 * clusters of (multiplier * excess + penaltyWeight * excess²). No cluster becomes empty. If
 * `penaltyLimit` is finite, a move's change in penalty is clamped to that multiple of the point's
 * scatter in the nearer of the two clusters.
 */
export function movePoints(
  points: usize,
  count: i32,
  width: i32,
  depths: usize,
  labels: usize,
  centers: usize,
  states: usize,
  candidateLists: usize,
  penaltyWeight: f32,
  penaltyLimit: f32,
): void {
  const isLimited = isFinite(penaltyLimit);
  for (let i = 0; i < count; i++) {
    const source = load<i32>(labels + i * 4);
    const sourceState = getStateAddress(states, source);
    const sourceSize = load<f32>(sourceState);
    if (sourceSize < 2) continue;
    const point = getRowAddress(points, i, width);
    const depth = load<f32>(depths + i * 4);
    const sourceDistance = inline.always(
      computeSquaredDistance(point, getRowAddress(centers, source, width), width),
    );
    const removalGain = (sourceDistance * sourceSize) / (sourceSize - 1);
    const sourcePenalty = depth * computePenaltyGradient(sourceState, -depth, penaltyWeight);
    let minCost = removalGain + sourcePenalty;
    let best = source;
    for (let slot = 0; slot < CANDIDATE_COUNT; slot++) {
      const target = load<i32>(candidateLists + (i * CANDIDATE_COUNT + slot) * 4);
      const targetState = getStateAddress(states, target);
      let penalty = depth * computePenaltyGradient(targetState, depth, penaltyWeight);
      if (target == source || (!isLimited && penalty >= minCost)) continue;
      const size = load<f32>(targetState);
      const distanceSquared = inline.always(
        computeSquaredDistance(point, getRowAddress(centers, target, width), width),
      );
      const additionCost = (distanceSquared * size) / (size + 1);
      if (isLimited) {
        const limit = penaltyLimit * min(removalGain, additionCost);
        penalty = max(sourcePenalty - limit, min(sourcePenalty + limit, penalty));
      }
      const cost = additionCost + penalty;
      if (cost >= minCost) continue;
      minCost = cost;
      best = target;
    }
    if (best == source) continue;
    updateCluster(sourceState, getRowAddress(centers, source, width), point, depth, -1, width);
    updateCluster(
      getStateAddress(states, best),
      getRowAddress(centers, best, width),
      point,
      depth,
      1,
      width,
    );
    store<i32>(labels + i * 4, best);
  }
}

/** Returns the change in a cluster's scatter when `entering` replaces `leaving`. */
function computeReplacementCost(
  removed: usize,
  added: usize,
  center: usize,
  size: f32,
  width: i32,
): f32 {
  const change =
    computeSquaredDistance(added, center, width) - computeSquaredDistance(removed, center, width);
  return change - computeSquaredDistance(removed, added, width) / size;
}

/**
 * Swaps pairs of points, which can reduce the depth error when every single move overshoots. Each
 * point of a small cluster whose absolute excess depth is above `tolerance` makes its best swap
 * with a candidate cluster. `members` lists the points by cluster, and `starts` contains each
 * cluster's offset in it.
 */
export function swapPoints(
  points: usize,
  count: i32,
  width: i32,
  depths: usize,
  labels: usize,
  centers: usize,
  states: usize,
  candidateLists: usize,
  penaltyWeight: f32,
  tolerance: f32,
  members: usize,
  starts: usize,
): void {
  for (let slot = 0; slot < count; slot++) {
    const i = load<i32>(members + slot * 4);
    const source = load<i32>(labels + i * 4);
    const sourceState = getStateAddress(states, source);
    if (
      load<f32>(sourceState) > MAX_SWAP_CLUSTER_SIZE ||
      abs(load<f32>(sourceState, 4)) <= tolerance
    )
      continue;
    const point = getRowAddress(points, i, width);
    const center = getRowAddress(centers, source, width);
    const depth = load<f32>(depths + i * 4);
    let minCost: f32 = 0;
    let best = -1;
    for (let candidate = 0; candidate < CANDIDATE_COUNT; candidate++) {
      const target = load<i32>(candidateLists + (i * CANDIDATE_COUNT + candidate) * 4);
      const targetState = getStateAddress(states, target);
      if (target == source || load<f32>(targetState) > 2 * MAX_SWAP_CLUSTER_SIZE) continue;
      for (
        let offset = load<i32>(starts + target * 4);
        offset < load<i32>(starts + target * 4, 4);
        offset++
      ) {
        const j = load<i32>(members + offset * 4);
        const depthChange = depth - load<f32>(depths + j * 4);
        let cost =
          depthChange *
          (computePenaltyGradient(targetState, depthChange, penaltyWeight) -
            computePenaltyGradient(sourceState, -depthChange, penaltyWeight));
        if (cost >= minCost) continue;
        const partner = getRowAddress(points, j, width);
        cost += computeReplacementCost(point, partner, center, load<f32>(sourceState), width);
        cost += computeReplacementCost(
          partner,
          point,
          getRowAddress(centers, target, width),
          load<f32>(targetState),
          width,
        );
        if (cost >= minCost) continue;
        minCost = cost;
        best = offset;
      }
    }
    if (best < 0) continue;
    const j = load<i32>(members + best * 4);
    const target = load<i32>(labels + j * 4);
    // Points are added before they are removed, so that no cluster becomes empty.
    const targetState = getStateAddress(states, target);
    const partner = getRowAddress(points, j, width);
    updateCluster(sourceState, center, partner, load<f32>(depths + j * 4), 1, width);
    updateCluster(sourceState, center, point, depth, -1, width);
    updateCluster(targetState, getRowAddress(centers, target, width), point, depth, 1, width);
    updateCluster(
      targetState,
      getRowAddress(centers, target, width),
      partner,
      load<f32>(depths + j * 4),
      -1,
      width,
    );
    store<i32>(labels + i * 4, target);
    store<i32>(labels + j * 4, source);
    store<i32>(members + slot * 4, j);
    store<i32>(members + best * 4, i);
  }
}
