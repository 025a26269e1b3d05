import { createCounts } from '../../../../../engine/__tests__/harness';
import {
  createBuilder,
  createTypedCells,
  expectPureMetacells,
} from '../../rank-graph/__tests__/fixtures';
import { findSplitClusters } from '../split';

test('metacells are pure and reach gamma, and a cell with a burst of one gene is unassigned', async () => {
  const rows = createTypedCells(240, 80);
  rows[7][0] = 200;
  const gammas = [2, 15, 60];
  const partitions = await (await createBuilder(rows)).build('metacell', gammas);
  partitions.forEach(({ codes }, index) => expectPureMetacells(codes, gammas[index]));
  expect(partitions[0].codes).not.toContain(-1);
  expect(Object.values(partitions[2].unassignedCells)).toEqual([[], [7]]);
});

test('the second cell type leaves a mixed metacell', () => {
  const rows = createTypedCells(160, 80).filter((_, cell) => cell % 4 < 2);
  const sizes = Float64Array.from(rows, row => row.reduce((a, b) => a + b));
  const clusters = findSplitClusters(createCounts(rows), sizes, new Set(), 0);
  expect(clusters).toHaveLength(1);
  expect(clusters[0].length).toBeGreaterThan(20);
  expect(new Set(clusters[0].map(row => row % 2)).size).toBe(1);
});
