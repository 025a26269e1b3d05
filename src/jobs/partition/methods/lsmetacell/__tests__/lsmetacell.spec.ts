import { deviation, mean, sum } from 'd3-array';
import * as fc from 'fast-check';
import { createCounts, createTestContext } from '../../../../../engine/__tests__/harness';
import { withArena } from '../../../../../engine/core/kernels/arena';
import { type Counts, type Csr, range } from '../../../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../../../engine/core/matrix/factor';
import { computeCountStatistics } from '../../../../../engine/core/preprocess/count-statistics';
import { simulateCounts } from '../../../../simulate/__tests__/simulate-counts';
import { Random } from '../../../../../engine/core/stats/random';
import { PartitionBuilder } from '../../../builder';
import type { PartitionOptions } from '../../../partitioner';
import { createRejectionSampler, createMatrixSampler } from '../samplers';
import { growMetacells } from '../grow';
import { createCountCorrelation } from '../similarities';
import { UnassignedCells } from '../unassigned';

const computeCv = (values: number[]) => deviation(values)! / mean(values)!;
const createMatrix = (dense: number[][]) => createCounts(dense) as Csr;

async function buildMetacells(
  counts: Counts,
  gamma: number,
  overrides: Partial<PartitionOptions> = {},
  workers = 1,
) {
  const context = createTestContext(counts, workers);
  const profile = await computeCountStatistics(context);
  const setup: PartitionOptions = {
    groups: { codes: new Int32Array(counts.rows), levels: [''] },
    modality: 'rna',
    embedding: null,
    excludedGenes: new Int32Array(0),
    seed: 0,
    ...overrides,
  };
  const [{ codes, levels }] = await new PartitionBuilder(context, profile, setup).build(
    'lsmetacell',
    [gamma],
  );
  const members = groupIndicesByCode(codes, levels.length);
  return {
    codes,
    members,
    depths: members.map(cells => sum(cells, cell => profile.librarySizes[cell])),
  };
}

describe('the similarity', () => {
  const dense = [
    [0, 3, 1, 0, 12, 1, 1, 0],
    [2, 1, 0, 0, 30, 0, 4, 1],
  ];

  it.each([[[]], [[1, 4]]])(
    'is the correlation of log2(count + 1e-5) without genes %j',
    (excluded: number[]) => {
      const [a, b] = dense.map(row => {
        const logs = row
          .filter((_, gene) => !excluded.includes(gene))
          .map(x => Math.log2(x + 1e-5));
        return logs.map(x => (x - mean(logs)!) / deviation(logs)!);
      });
      const actual = withArena(arena =>
        createCountCorrelation(arena, createCounts(dense), Int32Array.from(excluded))(0, 1),
      );
      expect(actual).toBeCloseTo(sum(a, (x, gene) => x * b[gene]) / (a.length - 1), 5);
    },
  );
});

describe('the cell sampler', () => {
  const similarities = [
    [1, 0.5, 0.6, 0.1, -0.9],
    [0.5, 1, 0.2, 0, 0.1],
    ...new Array<number[]>(3).fill([0, 0, 0, 0, 0]),
  ];

  it.each([
    ['by rejection', createRejectionSampler((a, b) => similarities[a][b])],
    ['of tiny similarities', createRejectionSampler((a, b) => similarities[a][b] / 1e6)],
    ['from a matrix', createMatrixSampler(createMatrix(similarities))],
  ])('%s is proportional to the mean similarity to the members', (_, sampler) => {
    const random = new Random(1);
    const frequencies = [0, 0, 0, 0, 0];
    for (let trial = 0; trial < 2000; trial++) {
      const unassigned = new UnassignedCells(5);
      const sampleNext = sampler(unassigned, random);
      unassigned.remove(0);
      sampleNext(0);
      unassigned.remove(1);
      frequencies[sampleNext(1)] += 1 / 2000;
    }
    [0, 0, 0.8, 0.1, 0.1].forEach((expected, cell) =>
      expect(Math.abs(frequencies[cell] - expected)).toBeLessThan(0.025),
    );
  });
});

describe('growMetacells', () => {
  it('leaves no undersized metacell for any library sizes', () => {
    const depths = fc.array(fc.integer({ min: 1, max: 5000 }), {
      minLength: 2,
      maxLength: 200,
      size: 'max',
    });
    const property = fc.property(depths, fc.integer({ min: 1, max: 30 }), (sizes, gamma) => {
      const weights = Float64Array.from(sizes);
      const metacells = Math.ceil(sizes.length / gamma);
      const labels = growMetacells(
        { librarySizes: weights, weights, metacellCount: metacells, seed: 0 },
        createRejectionSampler(() => 0.5),
      );
      const totals = groupIndicesByCode(labels, Math.max(...labels) + 1).map(cells =>
        sum(cells, cell => sizes[cell]),
      );
      expect(sum(totals)).toBe(sum(sizes));
      expect(Math.min(...totals)).toBeGreaterThanOrEqual(sum(sizes) / metacells / 2);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('lsmetacell', () => {
  const small = { cells: 600, genes: 200, depth: 300, depth_spread: 0.7 };

  it('evens the library size, or the cell count in the primary variant', async () => {
    const { counts } = await simulateCounts(small);
    const [standard, primary] = [
      await buildMetacells(counts, 20),
      await buildMetacells(counts, 20, { variant: 'primary' }),
    ];
    expect(standard.members).toHaveLength(30);
    expect(computeCv(standard.depths)).toBeLessThan(0.05);
    expect(primary.members.map(cells => cells.length)).toEqual(new Array(30).fill(20));
    expect(computeCv(primary.depths)).toBeGreaterThan(0.1);
  });

  it('allocates metacells by group depth, and at least one to each group', async () => {
    const dense = [...range(0, 403)].map(cell => (cell < 200 ? [6, 3] : [2, 1]));
    const codes = range(0, 403).map(cell => (cell < 400 ? cell / 200 : cell === 400 ? 2 : 3));
    const { members } = await buildMetacells(createCounts(dense), 20, {
      groups: { codes, levels: [...'abcd'] },
    });
    const perGroup = [0, 1, 2, 3].map(
      group => members.filter(([cell]) => codes[cell] === group).length,
    );
    expect(perGroup).toEqual([15, 5, 1, 1]);
    expect(sum(members, cells => cells.length)).toBe(403);
  });

  it('leaves a cell with the depth of 1.5 metacells unassigned', async () => {
    const dense = [...range(0, 100)].map(cell => (cell === 7 ? [200, 100] : [2, 1]));
    const { codes } = await buildMetacells(createCounts(dense), 10);
    expect([...range(0, 100)].filter(cell => codes[cell] < 0)).toEqual([7]);
  });

  const sides = [...range(0, 120)].map(cell => cell % 2);
  it.each([
    [
      'similarity',
      { similarity: createMatrix(sides.map(a => sides.map(b => (a === b ? 7 : -1)))) },
    ],
    ['embedding', { embedding: { dimensions: 1, values: Float32Array.from(sides) } }],
  ])("follows the user's %s", async (_, overrides) => {
    const { members } = await buildMetacells(createCounts(sides.map(() => [2, 1])), 10, overrides);
    expect(members.map(cells => new Set(cells.map(cell => sides[cell])).size)).toEqual(
      new Array(12).fill(1),
    );
  });

  it('keeps one target across the shards of a large group, on any number of workers', async () => {
    const { counts } = await simulateCounts({ cells: 17000, genes: 30, depth: 60 });
    const { codes, depths } = await buildMetacells(counts, 100);
    expect(depths).toHaveLength(170);
    expect(computeCv(depths)).toBeLessThan(0.01);
    expect(codes.join()).toBe((await buildMetacells(counts, 100, {}, 3)).codes.join());
  });
});
