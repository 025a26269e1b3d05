import { sum } from 'd3-array';
import * as fc from 'fast-check';
import { createCounts } from '../../../../../engine/__tests__/harness';
import { range } from '../../../../../engine/core/matrix/csr';
import {
  createBuilder,
  createTypedCells,
  expectPureMetacells,
} from '../../rank-graph/__tests__/fixtures';
import { EdgeList } from '../../rank-graph/graph';
import { removeDeviants } from '../deviants';
import { findMinCut } from '../min-cut';
import { findRareModuleCells } from '../rare-modules';

test('metacells are pure and reach gamma, and a cell with a burst of one gene is deviant', async () => {
  const rows = createTypedCells(320, 80);
  rows[7][0] = 200;
  const gammas = [4, 16, 80];
  const partitions = await (await createBuilder(rows)).build('metacell2', gammas);
  partitions.forEach(({ codes }, index) => expectPureMetacells(codes, gammas[index]));
  const [deviants, dissolved] = Object.values(partitions[2].unassignedCells);
  expect(deviants).toEqual([7]);
  // The repair tolerates one metacell below the minimum of 12 cells, which is then dissolved.
  expect(dissolved.length).toBeLessThan(12);
});

/** Returns the deviant cells of one metacell, in which gene 0 has `counts` and library sizes are equal. */
function findDeviants(counts: number[]): number[] {
  const cells = range(0, counts.length);
  const matrix = createCounts(counts.map(count => [count]));
  const [remaining] = removeDeviants(matrix, new Float64Array(counts.length).fill(1000), [cells]);
  return [...cells.filter(cell => !remaining.includes(cell))];
}

test.each([
  ['exactly 8-fold is no gap', [7, ...Array(11).fill(0)], []],
  ['a gap at the high end', [8, 9, ...Array(10).fill(0)], [0, 1]],
  ['a gap at the low end includes the next cell', [0, 20, ...Array(10).fill(21)], [0, 1]],
  ['a large subset is not deviant', [...Array(6).fill(50), ...Array(6).fill(0)], []],
  ['the gap is raised to keep 75%', [400, 400, 400, 20, ...Array(8).fill(0)], []],
])('%s', (_, counts, expected) => expect(findDeviants(counts)).toEqual(expected));

test('the minimum cut equals that of an exhaustive search', () => {
  const cellCount = 7;
  const cells = range(0, cellCount);
  const pairs = [...cells].flatMap(a => [...cells.subarray(0, a)].map(b => [a, b]));
  const weightLists = fc.array(fc.constantFrom(0, 0, 1, 2, 9), {
    minLength: pairs.length,
    maxLength: pairs.length,
  });
  fc.assert(
    fc.property(weightLists, weights => {
      const edges = new EdgeList(cellCount);
      pairs.forEach(([a, b], index) => weights[index] > 0 && edges.add(a, b, weights[index]));
      const weighCut = (mask: number) =>
        sum(pairs, ([a, b], index) => (((mask >> a) ^ (mask >> b)) & 1) * weights[index]);
      const { smallerSide } = findMinCut(edges.createGraph(), cells);
      expect([1, 2, 3]).toContain(smallerSide.length);
      expect(weighCut(sum(smallerSide, cell => 1 << cell))).toBe(
        Math.min(...range(1, 64).map(weighCut)),
      );
    }),
    { seed: 1 },
  );
});

test('the cells of a rare gene module are found, and unrelated rare genes form none', async () => {
  const rows = Array.from({ length: 14000 }, () => [1, ...Array(15).fill(0)]);
  const rareCells = range(0, 14).map(index => 1000 * index);
  for (const cell of rareCells) rows[cell].fill(7 + (cell % 3), 1, 6);
  for (let gene = 6; gene < 16; gene++) for (let k = 0; k < 13; k++) rows[20 * gene + k][gene] = 9;
  const { study } = await createBuilder(rows);
  expect(await findRareModuleCells(study, study.cells)).toEqual([rareCells]);
});
