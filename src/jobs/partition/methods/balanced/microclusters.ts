import { minIndex } from 'd3-array';
import { withArena } from '../../../../engine/core/kernels/arena';
import { concatenateArrays } from '../../../../engine/core/matrix/arrays';
import { range } from '../../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../../engine/core/matrix/factor';
import { subsampleCells } from '../../../../engine/core/stats/random';
import { findNearestCenters } from '../../../../engine/core/neighbors/packed-points';
import {
  type Embedding,
  computeDistance,
  getRow,
  selectRows,
} from '../../../../engine/core/neighbors/points';
import type { JobContext } from '../../../../engine/execution/context';
import { defineTask } from '../../../../engine/execution/task';
import { Clustering, loadWeightedPoints } from './clustering';
import { type Inliers, findInliers, isGap } from './gaps';

/** An edge of the minimum spanning tree of the microcluster centers. */
export interface MstEdge {
  readonly from: number;
  readonly to: number;
  /**
   * The distance between the centers. A typical cell is at distance 1 from the mean of all cells.
   */
  readonly distance: number;
  /** Whether a region of low density separates the two microclusters. */
  readonly isGap: boolean;
}

/**
 * Small k-means clusters, computed without the depth penalty, from which populations are formed.
 */
export interface Microclusters {
  readonly labels: Int32Array;
  readonly centers: Embedding;
  readonly edges: MstEdge[];
}

const MAX_MICROCLUSTERS = 192;
const MIN_MEAN_SIZE = 10;
/** K-means runs on at most this many cells. The other cells are assigned to the nearest center. */
const MAX_FITTED_CELLS = 8192;
const CANDIDATE_UPDATES = 2;
const SWEEPS = 3;
/** Shorter edges are never gaps. */
const MIN_GAP_DISTANCE = 0.35;
/**
 * An outlier is reassigned if its distance exceeds this fraction of the distance to another center.
 */
const OUTLIER_DISTANCE_RATIO = 0.75;

/** Prim's algorithm. */
function buildMinimumSpanningTree(centers: Embedding): Omit<MstEdge, 'isGap'>[] {
  const count = centers.values.length / centers.dimensions;
  const rows = Array.from({ length: count }, (_, microcluster) => getRow(centers, microcluster));
  const frontier = rows.map((_, to) => ({ from: 0, to, distance: Infinity })).slice(1);
  const tree = [];
  for (let newest = 0; frontier.length > 0; newest = tree[tree.length - 1].to) {
    let nearest = 0;
    for (let i = 0; i < frontier.length; i++) {
      const length = computeDistance(rows[frontier[i].to], rows[newest]);
      if (length < frontier[i].distance)
        frontier[i] = { from: newest, to: frontier[i].to, distance: length };
      if (frontier[i].distance < frontier[nearest].distance) nearest = i;
    }
    tree.push(...frontier.splice(nearest, 1));
  }
  return tree;
}

/**
 * Reassigns the outliers of each microcluster that only gaps adjoin, because it may become one
 * metacell unchanged.
 */
function reassignOutliers(
  points: Embedding,
  { labels, centers, edges }: Microclusters,
  getInliers: (microcluster: number) => Inliers,
): void {
  const connected = new Set(edges.flatMap(edge => (edge.isGap ? [] : [edge.from, edge.to])));
  const microclusters = range(0, edges.length + 1);
  for (const microcluster of microclusters) {
    if (connected.has(microcluster)) continue;
    for (const outlier of getInliers(microcluster).outliers) {
      const point = getRow(points, outlier);
      const distances = Array.from(microclusters, other =>
        computeDistance(point, getRow(centers, other)),
      );
      distances[microcluster] /= OUTLIER_DISTANCE_RATIO;
      labels[outlier] = minIndex(distances);
    }
  }
}

function runKMeans(points: Embedding, count: number, seed: number): Omit<Microclusters, 'edges'> {
  const { dimensions, values } = points;
  return withArena(arena => {
    const data = loadWeightedPoints(
      arena,
      points,
      new Float32Array(values.length / dimensions).fill(1),
    );
    const clustering = new Clustering(arena, data, count, seed);
    for (let round = 0; round < CANDIDATE_UPDATES; round++) {
      clustering.updateCandidates(0);
      for (let sweep = 0; sweep < SWEEPS; sweep++) clustering.movePoints(0);
    }
    const centers = { dimensions, values: clustering.centers.copy(0, count * dimensions) };
    return { labels: clustering.labels.copy(), centers };
  });
}

const fitCentersTask = defineTask(
  'fitCenters',
  (input: { points: Embedding; count: number; seed: number }) =>
    runKMeans(input.points, input.count, input.seed),
);

const findNearestCentersTask = defineTask(
  'findNearestCenters',
  ({ points, centers }: { points: Embedding; centers: Embedding }) =>
    findNearestCenters(points, centers),
);

function linkMicroclusters({
  points,
  labels,
  centers,
}: Omit<Microclusters, 'edges'> & { points: Embedding }): Microclusters {
  const count = centers.values.length / centers.dimensions;
  const members = groupIndicesByCode(labels, count);
  const inlierCache: Inliers[] = [];
  const getInliers = (microcluster: number) =>
    (inlierCache[microcluster] ??= findInliers(points, members[microcluster]));
  const edges = buildMinimumSpanningTree(centers).map(edge => ({
    ...edge,
    isGap:
      edge.distance > MIN_GAP_DISTANCE && isGap(points, getInliers(edge.from), getInliers(edge.to)),
  }));
  const microclusters = { labels, centers, edges };
  reassignOutliers(points, microclusters, getInliers);
  return microclusters;
}

const linkMicroclustersTask = defineTask('linkMicroclusters', linkMicroclusters);

async function assignToCenters(
  context: JobContext,
  { dimensions, values }: Embedding,
  centers: Embedding,
): Promise<Int32Array> {
  const blockLength = MAX_FITTED_CELLS * dimensions;
  const blocks = Array.from(range(0, Math.ceil(values.length / blockLength)), block =>
    context.run(findNearestCentersTask, {
      points: { dimensions, values: values.slice(block * blockLength, (block + 1) * blockLength) },
      centers,
    }),
  );
  return concatenateArrays(Int32Array, await Promise.all(blocks));
}

export async function findMicroclusters(
  context: JobContext,
  points: Embedding,
  seed: number,
): Promise<Microclusters> {
  const cells = range(0, points.values.length / points.dimensions);
  const count = Math.min(MAX_MICROCLUSTERS, Math.ceil(cells.length / MIN_MEAN_SIZE));
  const sample = subsampleCells(cells, MAX_FITTED_CELLS, seed);
  const { labels: fitted, centers } = await context.run(fitCentersTask, {
    points: selectRows(points, sample),
    count,
    seed,
  });
  const labels = sample === cells ? fitted : await assignToCenters(context, points, centers);
  // Sampled cells keep their k-means labels, so that no microcluster is empty.
  sample.forEach((cell, i) => (labels[cell] = fitted[i]));
  return context.run(linkMicroclustersTask, { points, labels, centers });
}
