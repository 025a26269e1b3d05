// Clustering by the Frobenius norm of each scatter matrix S, instead of its trace as in k-means. A
// stored matrix is |S|² as a float32 padded to 16 bytes, followed by S in tiles of 8 columns. A
// tile ends with its diagonal block, and the entries above that block are doubled.
import {
  getStateAddress,
  updateCluster,
  getRowAddress,
  CANDIDATE_COUNT,
  computeSquaredDistance,
  computePenaltyGradient,
} from './cluster-state';
import { sumLanesToDouble } from './vector-math';

/** The Frobenius cost is evaluated for this many candidates: those with the lowest k-means cost. */
const SCORED_CANDIDATE_COUNT = 3;
const COSTS = memory.data(CANDIDATE_COUNT * 4, 16);

export function getScatterMatrixBytes(width: i32): i32 {
  return 16 + 2 * width * (width + 8);
}

function getScatterMatrixAddress(matrices: usize, cluster: i32, width: i32): usize {
  return matrices + <usize>cluster * getScatterMatrixBytes(width);
}

/** Returns |S + factor u uᵀ|², where u = point - center, and writes u to `deviation`. */
function computeUpdatedNorm(
  matrix: usize,
  center: usize,
  point: usize,
  factor: f32,
  width: i32,
  deviation: usize,
): f32 {
  let squares = f32x4.splat(0);
  for (let byteOffset = 0; byteOffset < width * 4; byteOffset += 16) {
    const u = f32x4.sub(v128.load(point + byteOffset), v128.load(center + byteOffset));
    v128.store(deviation + byteOffset, u);
    squares = f32x4.add(squares, f32x4.mul(u, u));
  }
  let quadraticForm = f32x4.splat(0);
  let entry = matrix + 16;
  for (let tile = deviation; tile < deviation + width * 4; tile += 32) {
    let a = f32x4.splat(0);
    let b = a;
    let c = a;
    let d = a;
    for (let row = deviation; row < tile + 32; row += 8, entry += 64) {
      const even = v128.load32_splat(row);
      const odd = v128.load32_splat(row, 4);
      a = f32x4.add(a, f32x4.mul(even, v128.load(entry)));
      b = f32x4.add(b, f32x4.mul(even, v128.load(entry, 16)));
      c = f32x4.add(c, f32x4.mul(odd, v128.load(entry, 32)));
      d = f32x4.add(d, f32x4.mul(odd, v128.load(entry, 48)));
    }
    quadraticForm = f32x4.add(quadraticForm, f32x4.mul(f32x4.add(a, c), v128.load(tile)));
    quadraticForm = f32x4.add(quadraticForm, f32x4.mul(f32x4.add(b, d), v128.load(tile, 16)));
  }
  const added = factor * <f32>sumLanesToDouble(squares);
  return max(
    0,
    load<f32>(matrix) + 2 * factor * <f32>sumLanesToDouble(quadraticForm) + added * added,
  );
}

/** S += factor u uᵀ, where u = point - center. */
function updateScatterMatrix(
  matrix: usize,
  center: usize,
  point: usize,
  factor: f32,
  width: i32,
  deviation: usize,
): void {
  store<f32>(matrix, computeUpdatedNorm(matrix, center, point, factor, width, deviation));
  let entry = matrix + 16;
  for (let tile = deviation; tile < deviation + width * 4; tile += 32) {
    const low = v128.load(tile);
    const high = v128.load(tile, 16);
    for (let row = deviation; row < tile + 32; row += 4, entry += 32) {
      const u = f32x4.splat(load<f32>(row) * select<f32>(2 * factor, factor, row < tile));
      v128.store(entry, f32x4.add(v128.load(entry), f32x4.mul(u, low)));
      v128.store(entry, f32x4.add(v128.load(entry, 16), f32x4.mul(u, high)), 16);
    }
  }
}

/** Adds each point to the scatter matrix of its cluster. `deviation` is a scratch row. */
export function accumulateScatterMatrices(
  points: usize,
  count: i32,
  width: i32,
  labels: usize,
  centers: usize,
  matrices: usize,
  deviation: usize,
): void {
  for (let i = 0; i < count; i++) {
    const cluster = load<i32>(labels + i * 4);
    const center = getRowAddress(centers, cluster, width);
    updateScatterMatrix(
      getScatterMatrixAddress(matrices, cluster, width),
      center,
      getRowAddress(points, i, width),
      1,
      width,
      deviation,
    );
  }
}

/** Removes the minimum of `COSTS` and returns its index, or -1 if none remains. */
function popBestCandidate(): i32 {
  let best = 0;
  for (let slot = 1; slot < CANDIDATE_COUNT; slot++) {
    best = select(slot, best, load<f32>(COSTS + slot * 4) < load<f32>(COSTS + best * 4));
  }
  if (load<f32>(COSTS + best * 4) == Infinity) return -1;
  store<f32>(COSTS + best * 4, Infinity);
  return best;
}

/** Equivalent to `movePoints`, with each cluster's |S| instead of its scatter. */
export function movePointsByFrobeniusNorm(
  points: usize,
  count: i32,
  width: i32,
  depths: usize,
  labels: usize,
  centers: usize,
  states: usize,
  candidateLists: usize,
  penaltyWeight: f32,
  matrices: usize,
  deviation: usize,
): void {
  for (let i = 0; i < count; i++, candidateLists += CANDIDATE_COUNT * 4) {
    const source = load<i32>(labels + i * 4);
    const sourceState = getStateAddress(states, source);
    if (load<f32>(sourceState) < 2) continue;
    const point = getRowAddress(points, i, width);
    const depth = load<f32>(depths + i * 4);
    for (let slot = 0; slot < CANDIDATE_COUNT; slot++) {
      const target = load<i32>(candidateLists + slot * 4);
      const distanceSquared = inline.always(
        computeSquaredDistance(point, getRowAddress(centers, target, width), width),
      );
      const cost =
        distanceSquared +
        depth * computePenaltyGradient(getStateAddress(states, target), depth, penaltyWeight);
      store<f32>(COSTS + slot * 4, target == source ? Infinity : cost);
    }
    const sourceMatrix = getScatterMatrixAddress(matrices, source, width);
    const sourceCenter = getRowAddress(centers, source, width);
    const removalFactor = load<f32>(sourceState) / (1 - load<f32>(sourceState));
    const normAfterRemoval = computeUpdatedNorm(
      sourceMatrix,
      sourceCenter,
      point,
      removalFactor,
      width,
      deviation,
    );
    let minCost =
      sqrt(load<f32>(sourceMatrix)) -
      sqrt(normAfterRemoval) +
      depth * computePenaltyGradient(sourceState, -depth, penaltyWeight);
    let best = source;
    for (let rank = 0; rank < SCORED_CANDIDATE_COUNT; rank++) {
      const slot = popBestCandidate();
      if (slot < 0) break;
      const target = load<i32>(candidateLists + slot * 4);
      const targetState = getStateAddress(states, target);
      const penalty = depth * computePenaltyGradient(targetState, depth, penaltyWeight);
      if (penalty >= minCost) continue;
      const matrix = getScatterMatrixAddress(matrices, target, width);
      const additionFactor = load<f32>(targetState) / (load<f32>(targetState) + 1);
      const norm = computeUpdatedNorm(
        matrix,
        getRowAddress(centers, target, width),
        point,
        additionFactor,
        width,
        deviation,
      );
      const cost = sqrt(norm) - sqrt(load<f32>(matrix)) + penalty;
      if (cost >= minCost) continue;
      minCost = cost;
      best = target;
    }
    if (best == source) continue;
    const targetState = getStateAddress(states, best);
    const center = getRowAddress(centers, best, width);
    const additionFactor = load<f32>(targetState) / (load<f32>(targetState) + 1);
    updateScatterMatrix(sourceMatrix, sourceCenter, point, removalFactor, width, deviation);
    updateScatterMatrix(
      getScatterMatrixAddress(matrices, best, width),
      center,
      point,
      additionFactor,
      width,
      deviation,
    );
    updateCluster(sourceState, sourceCenter, point, depth, -1, width);
    updateCluster(targetState, center, point, depth, 1, width);
    store<i32>(labels + i * 4, best);
  }
}
