import { mean } from 'd3-array';
import * as fc from 'fast-check';
import { groupIndicesByCode } from '../../../engine/core/matrix/factor';
import { Random } from '../../../engine/core/stats/random';
import { drawStates } from '../states';
import { simulateCounts } from './simulate-counts';

describe('simulate', () => {
  it.each(['states', 'null', 'network'] as const)('simulates %s deterministically', async kind => {
    const options = { kind, cells: 4500, genes: 20, depth: 100 };
    const { counts } = await simulateCounts(options);
    const getBytes = ({ values }: typeof counts) => Buffer.from(values.buffer);
    expect(getBytes((await simulateCounts(options, 3)).counts).equals(getBytes(counts))).toBe(true);
    expect(
      getBytes((await simulateCounts({ ...options, seed: 1 })).counts).equals(getBytes(counts)),
    ).toBe(false);
  });

  it('makes the cells of a state differ by Poisson sampling alone', async () => {
    const { counts, getObsColumn } = await simulateCounts({
      cells: 1000,
      genes: 101,
      depth_spread: 0,
    });
    const { codes, levels } = getObsColumn('state');
    const dispersions = groupIndicesByCode(codes, levels.length).flatMap(cells => {
      const [sums, squares] = [new Float64Array(101), new Float64Array(101)];
      for (const cell of cells) {
        for (let k = counts.indptr[cell]; k < counts.indptr[cell + 1]; k++) {
          sums[counts.indices[k]] += counts.values[k];
          squares[counts.indices[k]] += counts.values[k] ** 2;
        }
      }
      const n = cells.length;
      return [...sums.map((sum, gene) => ((n * squares[gene]) / sum - sum) / (n - 1))];
    });
    expect(mean(dispersions)).toBeCloseTo(1, 1);
  });

  it('assigns every cell to a state, within the limits wherever they can be met', () => {
    const sizes = fc.tuple(
      fc.integer({ min: 1, max: 3000 }),
      fc.integer({ min: 1, max: 90 }),
      fc.nat(90),
    );
    const property = fc.property(sizes, ([cells, minStateSize, extra]) => {
      const maxStateSize = minStateSize + extra;
      const design = { cells, minStateSize, maxStateSize, cellTypes: 4, donors: 3 };
      const drawn = drawStates(new Random(0), design).map(state => state.size);
      const canBeMet = Math.ceil(cells / maxStateSize) * minStateSize <= cells;
      expect(drawn.reduce((a, b) => a + b)).toBe(cells);
      expect(Math.max(...drawn)).toBeLessThanOrEqual(maxStateSize);
      expect(Math.min(...drawn)).toBeGreaterThanOrEqual(canBeMet ? minStateSize : 1);
    });
    fc.assert(property, { seed: 1 });
  });
});
