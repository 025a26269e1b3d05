import { range } from '../../../engine/core/matrix/csr';
import { createGaussianClusters } from '../../../engine/core/neighbors/__tests__/points';
import { findNeighbors } from '../../../engine/core/neighbors/search';
import { splitIntoSpatialChunks } from '../methods/spatial-chunks';

test('spatial chunks contain every cell once and isolate no cell from its neighbors', () => {
  const embedding = createGaussianClusters(new Array<number>(100).fill(30), 10, 25);
  const chunks = splitIntoSpatialChunks(embedding, findNeighbors(embedding, 10), 500, 50);
  expect(Int32Array.from(chunks.flatMap(rows => [...rows])).sort()).toEqual(range(0, 3000));
  expect(chunks.length).toBeGreaterThanOrEqual(6);
  const fragmentSizes = chunks.flatMap(rows =>
    Array.from(
      range(0, 100),
      cluster => rows.filter(row => Math.floor(row / 30) === cluster).length,
    ),
  );
  expect(Math.min(...fragmentSizes.filter(size => size > 0))).toBeGreaterThan(5);
});
