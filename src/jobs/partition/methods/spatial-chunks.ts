import type { JobContext } from '../../../engine/execution/context';
import { defineTask } from '../../../engine/execution/task';
import { range } from '../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../engine/core/matrix/factor';
import { buildLeaves } from '../../../engine/core/neighbors/leaves';
import { findNeighborsInParallel, type Neighbors } from '../../../engine/core/neighbors/search';
import { type Embedding, selectRows } from '../../../engine/core/neighbors/points';

const MAX_CHUNK_CELLS = 16384;
/** A chunk with fewer cells is merged into the preceding chunk. */
const MIN_CHUNK_CELLS = 1024;
const VOTE_NEIGHBOR_COUNT = 10;
/** The vote tolerates approximate neighbors, so the search probes few leaves. */
const VOTE_PROBE_COUNT = 12;
const VOTE_ITERATIONS = 8;

/**
 * Reassigns each cell to the most frequent chunk among its neighbors, so that no boundary isolates
 * a few cells.
 */
function applyMajorityVote(
  chunkLabels: Int32Array,
  chunkCount: number,
  { k, indices }: Neighbors,
): void {
  const votes = new Int32Array(chunkCount);
  for (let iteration = 0; iteration < VOTE_ITERATIONS; iteration++) {
    for (let cell = 0; cell < chunkLabels.length; cell++) {
      let best = chunkLabels[cell];
      for (let edge = cell * k; edge < (cell + 1) * k; edge++) {
        if (++votes[chunkLabels[indices[edge]]] > votes[best]) best = chunkLabels[indices[edge]];
      }
      for (let edge = cell * k; edge < (cell + 1) * k; edge++)
        votes[chunkLabels[indices[edge]]] = 0;
      chunkLabels[cell] = best;
    }
  }
}

export function splitIntoSpatialChunks(
  embedding: Embedding,
  neighbors: Neighbors,
  maxCells: number,
  minCells: number,
): Int32Array[] {
  const { order, starts } = buildLeaves(embedding, maxCells);
  const chunkLabels = new Int32Array(order.length);
  for (let chunk = 1; chunk < starts.length; chunk++) {
    for (const cell of order.subarray(starts[chunk - 1], starts[chunk]))
      chunkLabels[cell] = chunk - 1;
  }
  applyMajorityVote(chunkLabels, starts.length, neighbors);
  const chunkMembers = groupIndicesByCode(chunkLabels, starts.length);
  const large = chunkMembers.map(cells => cells.length >= minCells);
  let targetChunk = Math.max(large.indexOf(true), 0);
  const targetChunks = large.map((isLarge, chunk) => (targetChunk = isLarge ? chunk : targetChunk));
  return groupIndicesByCode(
    chunkLabels.map(chunk => targetChunks[chunk]),
    starts.length,
  ).filter(cells => cells.length > 0);
}

const splitIntoSpatialChunksTask = defineTask(
  'splitIntoSpatialChunks',
  (input: { embedding: Embedding; neighbors: Neighbors }) =>
    splitIntoSpatialChunks(input.embedding, input.neighbors, MAX_CHUNK_CELLS, MIN_CHUNK_CELLS),
);

export interface SpatialChunk<T> {
  /** Row indices in the embedding. */
  readonly rows: Int32Array;
  readonly result: T;
}

/**
 * Calls `processChunk` on each spatially compact chunk of an embedding. A chunk has at most about
 * `MAX_CHUNK_CELLS` cells, which keeps graph methods linear in time and memory and lets them use
 * all workers.
 */
export async function mapSpatialChunks<T>(
  context: JobContext,
  { dimensions, values }: Embedding,
  processChunk: (embedding: Embedding) => Promise<T>,
): Promise<SpatialChunk<T>[]> {
  const embedding = { dimensions, values };
  const cellCount = values.length / dimensions;
  if (cellCount <= MAX_CHUNK_CELLS)
    return [{ rows: range(0, cellCount), result: await processChunk(embedding) }];
  const neighbors = await findNeighborsInParallel(
    context,
    embedding,
    VOTE_NEIGHBOR_COUNT,
    VOTE_PROBE_COUNT,
  );
  const chunks = await context.run(splitIntoSpatialChunksTask, {
    embedding,
    neighbors,
  });
  return context.map('Building neighbor graphs', chunks, async rows => ({
    rows,
    result: await processChunk(selectRows(embedding, rows)),
  }));
}
