import { range } from '../../../../engine/core/matrix/csr';
import type { Random } from '../../../../engine/core/stats/random';
import type { Graph } from '../../../../engine/core/neighbors/graph';
import { IndexedMinHeap } from '../heap';
import type { Embedding } from '../../../../engine/core/neighbors/points';
import { SparseAccumulator, getSparseRow, type SparseVector } from './sparse';

/** A deflation vector is truncated to this many entries per cell of a mean metacell. */
const DEFLATION_ENTRIES_PER_CELL = 8;
/**
 * The fraction of archetypes initialized at waypoints. The Python package uses nearly all, and its
 * dense solver then moves many to dense regions. Sparse archetypes move less, so more must be
 * initialized in those regions.
 */
const WAYPOINT_FRACTION = 1 / 3;

/**
 * Farthest-point sampling in one dimension: each selected point is the farthest from those selected
 * before.
 */
export function sampleFarthestPoints(line: Float32Array, count: number, start: number): number[] {
  const order = range(0, line.length).sort((i, j) => line[i] - line[j] || i - j);
  const getCoordinate = (rank: number) => line[order[rank]] ?? (rank < 0 ? -Infinity : Infinity);
  // The queue contains the rank of the best point in each interval between selected points.
  const queue = new IndexedMinHeap(line.length);
  const intervals = new Map<number, [number, number]>();
  const enqueueInterval = (low: number, high: number) => {
    if (high - low < 2) return;
    let [first, last] = [low + 1, high - 1];
    const getClearance = (rank: number) =>
      Math.min(getCoordinate(rank) - getCoordinate(low), getCoordinate(high) - getCoordinate(rank));
    while (last - first > 1) {
      const middle = (first + last) >> 1;
      if (getCoordinate(middle) - getCoordinate(low) < getCoordinate(high) - getCoordinate(middle))
        first = middle;
      else last = middle;
    }
    const best = getClearance(first) >= getClearance(last) ? first : last;
    intervals.set(best, [low, high]);
    queue.set(best, -getClearance(best));
  };
  const first = order.indexOf(start);
  intervals.set(first, [-1, line.length]);
  queue.set(first, 0);
  return Array.from({ length: count }, () => {
    const rank = queue.minItem;
    const [low, high] = intervals.get(rank)!;
    queue.delete(rank);
    enqueueInterval(low, rank);
    enqueueInterval(rank, high);
    return order[rank];
  });
}

/**
 * Greedy column selection on K = M Mᵀ (Farahat et al. 2011). Each step yields the cell j whose
 * column explains most of the residual R, and subtracts ω ωᵀ from R, where ω is that column over
 * √R_jj. A score is recomputed only when it reaches the front of the queue.
 */
function* selectColumnsGreedily(kernel: Graph, maxEntries: number): Generator<number> {
  const column = new SparseAccumulator(kernel.rows);
  const deflations = Array.from({ length: kernel.rows }, (): [SparseVector, number][] => []);
  /** Also stores the cell's residual column in `column`. */
  const computeScore = (cell: number) => {
    column.clear();
    column.addRows(kernel, getSparseRow(kernel, cell));
    for (const [omega, coefficient] of deflations[cell]) column.add(omega, -coefficient);
    return column.dense[cell] > 1e-6 ? column.computeSquaredNorm() / column.dense[cell] : 0;
  };
  const queue = new IndexedMinHeap(kernel.rows);
  for (let cell = 0; cell < kernel.rows; cell++) queue.set(cell, -computeScore(cell));
  while (queue.size > 0) {
    const cell = queue.minItem;
    const explained = computeScore(cell);
    queue.set(cell, -explained);
    if (queue.minItem !== cell) continue;
    queue.delete(cell);
    yield cell;
    if (explained === 0) continue;
    const { dense, touched, count } = column;
    const touchedIndices = touched.subarray(0, count);
    const magnitudes = new Float64Array(touchedIndices).map(i => Math.abs(dense[i])).sort();
    const threshold = magnitudes.at(-maxEntries - 1) ?? 0;
    const indices = touchedIndices.filter(i => Math.abs(dense[i]) > threshold);
    const omega = {
      indices,
      values: Float32Array.from(indices, i => dense[i] / Math.sqrt(dense[cell])),
    };
    indices.forEach((other, k) => deflations[other].push([omega, omega.values[k]]));
  }
}

/**
 * Selects the initial cell of each archetype: waypoints on each diffusion axis, then greedy
 * selection.
 */
export function selectSeedCells(
  kernel: Graph,
  space: Embedding,
  count: number,
  random: Random,
): number[] {
  const { dimensions, values } = space;
  const perAxis = Math.floor((WAYPOINT_FRACTION * count) / dimensions);
  const seeds = new Set(
    Array.from(range(0, dimensions)).flatMap(axis => {
      const line = new Float32Array(kernel.rows).map((_, cell) => values[cell * dimensions + axis]);
      return sampleFarthestPoints(line, perAxis, random.integerBelow(kernel.rows));
    }),
  );
  const greedy = selectColumnsGreedily(
    kernel,
    Math.ceil((DEFLATION_ENTRIES_PER_CELL * kernel.rows) / count),
  );
  while (seeds.size < count) seeds.add(greedy.next().value);
  return [...seeds];
}
