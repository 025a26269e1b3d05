import { minIndex } from 'd3-array';
import * as fc from 'fast-check';
import { createTestContext } from '../../../__tests__/harness';
import { range } from '../../matrix/csr';
import { buildUnionGraph } from '../graph';
import { findNeighbors, findNeighborsInParallel } from '../search';
import { findNearestCenters } from '../packed-points';
import type { Embedding } from '../points';
import { createGaussianClusters, computeRowDistance } from './points';

function computeNearestDistances(embedding: Embedding, point: number, k: number): Float64Array {
  const others = range(0, embedding.values.length / embedding.dimensions).filter(i => i !== point);
  return new Float64Array(others)
    .map(other => computeRowDistance(embedding, point, other))
    .sort()
    .slice(0, k);
}

test('small sets get their exact neighbors, also where points coincide', () => {
  const size = fc.integer({ min: 1, max: 150 });
  fc.assert(
    fc.property(
      size,
      fc.integer({ min: 1, max: 7 }),
      fc.integer({ min: 1, max: 30 }),
      (points, dimensions, requestedCount) => {
        const embedding = {
          dimensions,
          values: createGaussianClusters([points], dimensions, 0, points).values.map(Math.round),
        };
        const { k, indices, distances } = findNeighbors(embedding, requestedCount);
        expect(k).toBe(Math.min(requestedCount, points - 1));
        for (let point = 0; point < points; point++) {
          const neighborIndices = [...indices.subarray(point * k, (point + 1) * k)];
          const actual = distances.slice(point * k, (point + 1) * k);
          expect(new Set([point, ...neighborIndices]).size).toBe(k + 1);
          expect(actual).toEqual(Float32Array.from(computeNearestDistances(embedding, point, k)));
          expect(actual).toEqual(
            Float32Array.from(neighborIndices, other =>
              computeRowDistance(embedding, point, other),
            ),
          );
        }
      },
    ),
    { seed: 1, numRuns: 15 },
  );
});

test('a large set gets nearly all of its neighbors, on any number of workers', async () => {
  const embedding = createGaussianClusters([9000, 6000, 1900, 100], 10, 6);
  const actual = await findNeighborsInParallel(createTestContext(undefined, 3), embedding, 10);
  expect(
    Buffer.from(actual.indices.buffer).equals(
      Buffer.from(findNeighbors(embedding, 10).indices.buffer),
    ),
  ).toBe(true);
  const recalled = range(0, 50).map(i => {
    const limit = computeNearestDistances(embedding, 340 * i, 10)[9] + 1e-5;
    return actual.distances.subarray(3400 * i, 3400 * i + 10).filter(d => d <= limit).length;
  });
  expect(recalled.reduce((a, b) => a + b) / 500).toBeGreaterThan(0.95);
});

test('the union graph has each edge once in both directions', () => {
  const neighbors = { k: 1, indices: Int32Array.of(1, 0, 1), distances: Float32Array.of(2, 2, 5) };
  const { indptr, indices, values } = buildUnionGraph(
    neighbors,
    (_, __, d) => d,
    (a, b) => a + b,
    1,
  );
  const dense = [0, 1, 2].map(() => [0, 0, 0]);
  dense.forEach((row, i) =>
    range(indptr[i], indptr[i + 1]).forEach(k => (row[indices[k]] += values[k])),
  );
  expect(dense).toEqual([
    [1, 4, 0],
    [4, 1, 5],
    [0, 5, 1],
  ]);
});

test('a search with few probes finds k neighbors when outliers form singleton leaves', () => {
  const { values } = createGaussianClusters([300], 8, 0);
  for (let outlier = 0; outlier < 12; outlier++) values[8 * 25 * outlier] = 10 ** (outlier + 2);
  const { indices, distances } = findNeighbors({ dimensions: 8, values }, 8, 1);
  expect(distances.every(Number.isFinite)).toBe(true);
  for (let point = 0; point < 300; point++) {
    expect(new Set([point, ...indices.subarray(8 * point, 8 * point + 8)]).size).toBe(9);
  }
});

test('each point finds its nearest center', () => {
  const points = createGaussianClusters([40, 40, 40], 8, 3);
  const centers = { dimensions: 8, values: points.values.subarray(0, 8 * 21) };
  const expected = range(0, 120).map(point =>
    minIndex(range(0, 21), center => computeRowDistance(points, point, center)),
  );
  expect(findNearestCenters(points, centers)).toEqual(expected);
});
