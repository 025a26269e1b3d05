import { withArena } from '../../../../engine/core/kernels/arena';
import { kernels } from '../../../../engine/core/kernels/wasm';
import { findNeighbors } from '../../../../engine/core/neighbors/search';
import type { Embedding } from '../../../../engine/core/neighbors/points';

const NEIGHBOR_COUNT = 8;
/** The neighbor count is at most this fraction of the points. */
const MAX_NEIGHBOR_FRACTION = 0.25;
/** Smoothing tolerates approximate neighbors, so the search probes few leaves. */
const PROBE_COUNT = 3;
/** The weight of the neighbors' mean in a smoothed point. */
const SMOOTHING_WEIGHT = 0.4;

/** Moves each point toward the mean of its neighbors, which reduces its sampling noise. */
export function smoothPoints(points: Embedding): Embedding {
  const { dimensions, values } = points;
  const count = values.length / dimensions;
  const requestedCount = Math.min(NEIGHBOR_COUNT, Math.ceil(MAX_NEIGHBOR_FRACTION * count));
  const { k, indices } = findNeighbors(points, requestedCount, PROBE_COUNT);
  return withArena(arena => {
    const [input, output] = [arena.f32(values), arena.f32(values.length)];
    const neighborIndices = arena.i32(indices);
    kernels.smoothTowardNeighbors(
      input.ptr,
      count,
      dimensions,
      neighborIndices.ptr,
      k,
      SMOOTHING_WEIGHT,
      output.ptr,
    );
    return { dimensions, values: output.copy() };
  });
}
