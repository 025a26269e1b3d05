import { range } from '../matrix/csr';
import { type Embedding, computeCentroid } from './points';

/**
 * The leaves of a 2-means tree. Leaf l is the range of `order` from `starts[l]` to `starts[l + 1]`.
 */
export interface Leaves {
  readonly order: Int32Array;
  readonly starts: Int32Array;
}

const MAX_LEAF_SIZE = 96;
const SAMPLE_SIZE = 48;
const TWO_MEANS_ITERATIONS = 3;

/** Moves the points that are nearer to `a` than to `b` to the front, and returns their count. */
function partitionByHyperplane(
  { dimensions, values }: Embedding,
  points: Int32Array,
  a: Float64Array,
  b: Float64Array,
) {
  let threshold = 0;
  for (let d = 0; d < dimensions; d++) threshold += ((a[d] - b[d]) * (a[d] + b[d])) / 2;
  let leftCount = 0;
  for (let i = 0; i < points.length; i++) {
    const point = points[i];
    let projection = 0;
    for (let d = 0; d < dimensions; d++)
      projection += (a[d] - b[d]) * values[point * dimensions + d];
    if (projection <= threshold) continue;
    points[i] = points[leftCount];
    points[leftCount++] = point;
  }
  return leftCount;
}

/** Reorders `points` into two parts by 2-means on a sample, and returns the size of the first. */
function bisectPoints(embedding: Embedding, points: Int32Array): number {
  const sample = range(0, SAMPLE_SIZE).map(
    i => points[Math.floor((i * points.length) / SAMPLE_SIZE)],
  );
  let leftCount = SAMPLE_SIZE / 2;
  for (let iteration = 0; iteration <= TWO_MEANS_ITERATIONS; iteration++) {
    const a = computeCentroid(embedding, sample.subarray(0, leftCount));
    const b = computeCentroid(embedding, sample.subarray(leftCount));
    const divided = iteration < TWO_MEANS_ITERATIONS ? sample : points;
    leftCount = partitionByHyperplane(embedding, divided, a, b);
    // One side is empty only if the points are identical, in which case any split is valid.
    if (leftCount === 0 || leftCount === divided.length) return points.length >> 1;
  }
  return leftCount;
}

export function buildLeaves(embedding: Embedding, maxLeafSize = MAX_LEAF_SIZE): Leaves {
  const order = range(0, embedding.values.length / embedding.dimensions);
  const starts = [0];
  for (const ends = [order.length]; ends.length > 0;) {
    const points = order.subarray(starts.at(-1), ends.at(-1));
    if (points.length <= maxLeafSize) starts.push(ends.pop()!);
    else ends.push(starts.at(-1)! + bisectPoints(embedding, points));
  }
  return { order, starts: Int32Array.from(starts) };
}
