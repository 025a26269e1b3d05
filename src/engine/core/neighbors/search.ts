import type { JobContext } from '../../execution/context';
import { defineTask } from '../../execution/task';
import { withArena } from '../kernels/arena';
import { range } from '../matrix/csr';
import { buildLeaves, type Leaves } from './leaves';
import { createSingleRun, PackedPoints } from './packed-points';
import { type Embedding, computeCentroid } from './points';

/** The `k` nearest other points of each point, row-major and in ascending order of distance. */
export interface Neighbors {
  readonly k: number;
  readonly indices: Int32Array;
  readonly distances: Float32Array;
}

/** The search is exact up to this many points. */
const MAX_EXACT_POINTS = 2048;
/** The search runs as one task up to this many points. */
const MAX_POINTS_IN_ONE_TASK = 16384;
/**
 * Each point selects its leaves from the `CANDIDATE_FACTOR * probeCount` leaves nearest to its own.
 */
const CANDIDATE_FACTOR = 5;

function computeLeafCenters(embedding: Embedding, { order, starts }: Leaves): Embedding {
  const { dimensions } = embedding;
  const values = new Float32Array((starts.length - 1) * dimensions);
  for (let leaf = 0; leaf + 1 < starts.length; leaf++) {
    values.set(
      computeCentroid(embedding, order.subarray(starts[leaf], starts[leaf + 1])),
      leaf * dimensions,
    );
  }
  return { dimensions, values };
}

/** Returns the number of leaves that each point searches, which increases with the dimension. */
function getDefaultProbeCount({ dimensions, values }: Embedding): number {
  return values.length / dimensions <= MAX_EXACT_POINTS ? Infinity : Math.min(28 + dimensions, 72);
}

/** Returns the number of leaves that is guaranteed to contain `pointCount` points. */
function countLeavesNeeded(pointCount: number, { starts }: Leaves): number {
  const sizes = starts.slice(1).map((end, leaf) => end - starts[leaf]);
  let total = 0;
  return sizes.sort().findIndex(size => (total += size) >= pointCount) + 1;
}

interface SearchInput {
  readonly embedding: Embedding;
  readonly leaves: Leaves;
  readonly k: number;
  readonly probeCount: number;
  /** The half-open range of leaves whose points are the queries. */
  readonly firstLeaf: number;
  readonly endLeaf: number;
}

/** Returns the neighbors of the query points, in leaf order. */
function searchLeaves({
  embedding,
  leaves,
  k,
  firstLeaf,
  endLeaf: end,
  ...search
}: SearchInput): Neighbors {
  const { order, starts } = leaves;
  const { dimensions } = embedding;
  const indices = new Int32Array((starts[end] - starts[firstLeaf]) * k);
  const distances = new Float32Array(indices.length);
  withArena(arena => {
    const leafCount = starts.length - 1;
    const probeCount = Math.min(
      leafCount,
      Math.max(search.probeCount, countLeavesNeeded(k + 1, leaves)),
    );
    const centers = computeLeafCenters(embedding, leaves);
    const queries = arena.f32(embedding.values);
    const centerQueries = arena.f32(centers.values);
    const packed = new PackedPoints(arena, embedding, leaves);
    const pointSearcher = packed.createSearcher(arena, probeCount, k + 1);
    const packedCenters = new PackedPoints(arena, centers, createSingleRun(range(0, leafCount)));
    const candidateSearcher = packedCenters.createSearcher(
      arena,
      1,
      Math.min(CANDIDATE_FACTOR * probeCount, leafCount),
    );

    let outputIndex = 0;
    for (let leaf = firstLeaf; leaf < end; leaf++) {
      candidateSearcher.search(centerQueries.at(leaf * dimensions));
      withArena(() => {
        const candidates = new PackedPoints(
          arena,
          centers,
          createSingleRun(candidateSearcher.slots.copy()),
        );
        const probeSearcher = candidates.createSearcher(arena, 1, probeCount);
        const [runs, probedSlots] = [pointSearcher.runs.view, probeSearcher.slots.view];
        const [slots, squares] = [pointSearcher.slots.view, pointSearcher.squaredDistances.view];
        for (let i = starts[leaf]; i < starts[leaf + 1]; i++) {
          const query = queries.at(order[i] * dimensions);
          probeSearcher.search(query);
          for (let probe = 0; probe < probeCount; probe++)
            runs[probe] = candidates.points[probedSlots[probe]];
          pointSearcher.search(query);
          for (let rank = 0, last = outputIndex + k; outputIndex < last; rank++) {
            if (packed.points[slots[rank]] === order[i]) continue;
            indices[outputIndex] = packed.points[slots[rank]];
            distances[outputIndex++] = Math.sqrt(squares[rank]);
          }
        }
      });
    }
  });
  return { k, indices, distances };
}

/** Concatenates the results for all leaves and reorders them by point index. */
function mergeInPointOrder(parts: Neighbors[], order: Int32Array): Neighbors {
  const { k } = parts[0];
  const indices = new Int32Array(order.length * k);
  const distances = new Float32Array(indices.length);
  let next = 0;
  for (const part of parts) {
    for (let from = 0; from < part.indices.length; next++) {
      for (let to = order[next] * k; to < (order[next] + 1) * k; to++, from++) {
        indices[to] = part.indices[from];
        distances[to] = part.distances[from];
      }
    }
  }
  return { k, indices, distances };
}

/** The synchronous form of `findNeighborsInParallel`, for use inside a task. */
export function findNeighbors(
  embedding: Embedding,
  requestedCount: number,
  probeCount = getDefaultProbeCount(embedding),
): Neighbors {
  const leaves = buildLeaves(embedding);
  const k = Math.min(requestedCount, leaves.order.length - 1);
  const all = searchLeaves({
    embedding,
    leaves,
    k,
    probeCount,
    firstLeaf: 0,
    endLeaf: leaves.starts.length - 1,
  });
  return mergeInPointOrder([all], leaves.order);
}

const findNeighborsTask = defineTask(
  'findNeighbors',
  (input: { embedding: Embedding; k: number }) => findNeighbors(input.embedding, input.k),
);
const buildLeavesTask = defineTask('buildLeaves', (embedding: Embedding) => buildLeaves(embedding));
const searchLeavesTask = defineTask('searchLeaves', searchLeaves);

/**
 * Finds Euclidean neighbors. `requestedCount` is clamped to the number of other points. Above
 * `MAX_EXACT_POINTS`, each point searches only its `probeCount` nearest leaves, which is
 * approximate and takes nearly linear time.
 */
export async function findNeighborsInParallel(
  context: JobContext,
  { dimensions, values }: Embedding,
  requestedCount: number,
  probeCount = getDefaultProbeCount({ dimensions, values }),
): Promise<Neighbors> {
  const embedding = { dimensions, values };
  const pointCount = values.length / dimensions;
  if (pointCount <= MAX_POINTS_IN_ONE_TASK)
    return context.run(findNeighborsTask, { embedding, k: requestedCount });
  const k = Math.min(requestedCount, pointCount - 1);
  const leaves = await context.run(buildLeavesTask, embedding);
  const getBoundary = (part: number) =>
    Math.floor(((leaves.starts.length - 1) * part) / context.workers);
  const parts = Array.from({ length: context.workers }, (_, part) =>
    context.run(searchLeavesTask, {
      embedding,
      leaves,
      k,
      probeCount,
      firstLeaf: getBoundary(part),
      endLeaf: getBoundary(part + 1),
    }),
  );
  return mergeInPointOrder(await Promise.all(parts), leaves.order);
}
