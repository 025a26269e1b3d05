import { mean, sum, variance } from 'd3-array';
import { createCounts } from '../../../../../engine/__tests__/harness';
import { withArena } from '../../../../../engine/core/kernels/arena';
import { kernels } from '../../../../../engine/core/kernels/wasm';
import { loadCsr } from '../../../../../engine/core/matrix/arena-csr';
import { EdgeList } from '../graph';
import { BalancedRanks } from '../ranks';
import { createTypedCells } from './fixtures';

function correlate(x: number[], y: number[]): number {
  const [a, b] = [x, y].map(values => values.map(value => value - mean(values)!));
  return sum(a, (value, i) => value * b[i]) / Math.hypot(...a) / Math.hypot(...b);
}

test.each([false, true])(
  'edge weights follow the ranks of the correlation (absolute: %s)',
  isAbsolute => {
    const rows = createTypedCells(11, 30);
    const logs = rows.map(row => row.map(count => Math.log2(1 + 7 * count)));
    const similarities = logs.map(a =>
      logs.map(b => (isAbsolute ? Math.abs(correlate(a, b)) : correlate(a, b))),
    );
    const getRank = (i: number, j: number) =>
      similarities[i].filter(value => value > similarities[i][j]).length;
    const edges = withArena(arena =>
      new BalancedRanks(arena, loadCsr(arena, createCounts(rows)), isAbsolute).selectEdges(10, 0),
    );
    expect(edges.length).toBe(110);
    for (let edge = 0; edge < edges.length; edge++) {
      const [i, j] = [edges.sources[edge], edges.targets[edge]];
      const expected = 10 * Math.sqrt(10) + 1 - Math.sqrt(getRank(i, j) * getRank(j, i));
      expect(Math.abs(edges.weights[edge] - expected)).toBeLessThan(0.25);
    }
  },
);

test('a graph lists each pair once, with the weights of both directions', () => {
  const edges = new EdgeList(3);
  edges.add(0, 1, 2);
  edges.add(1, 0, 3);
  edges.add(2, 0, 5);
  const graph = edges.createGraph();
  expect([...graph.indptr]).toEqual([0, 2, 3, 4]);
  expect([...graph.neighbors]).toEqual([1, 2, 0, 0]);
  expect([...graph.outWeights]).toEqual([2, 0, 3, 5]);
  expect([...graph.inWeights]).toEqual([3, 5, 2, 0]);
});

test('downsampling is hypergeometric, and leaves a shallow cell unchanged', () => {
  const row = [20, 600, 380];
  const values = withArena(arena => {
    const matrix = loadCsr(arena, createCounts([[1, 2, 3], ...Array(2000).fill(row)]));
    kernels.downsampleRows(matrix.indptr.ptr, matrix.values.ptr, matrix.rows, 250, 1);
    return [...matrix.values.view];
  });
  expect(values.splice(0, 3)).toEqual([1, 2, 3]);
  expect(sum(values)).toBe(2000 * 250);
  row.forEach((count, gene) => {
    const draws = values.filter((_, index) => index % 3 === gene);
    expect(mean(draws)! / (count / 4)).toBeCloseTo(1, 1);
    expect(variance(draws)! / ((count / 4) * (1 - count / 1000) * 0.75)).toBeCloseTo(1, 0.7);
  });
});
