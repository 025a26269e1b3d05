import { deviation, mean, sum } from 'd3-array';
import * as fc from 'fast-check';
import { createCounts, createTestContext } from '../../../engine/__tests__/harness';
import { withArena } from '../../../engine/core/kernels/arena';
import { type Counts, range } from '../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../engine/core/matrix/factor';
import { computeCountStatistics } from '../../../engine/core/preprocess/count-statistics';
import { simulateCounts } from '../../simulate/__tests__/simulate-counts';
import { Random } from '../../../engine/core/stats/random';
import { Clustering, loadWeightedPoints } from '../methods/balanced/clustering';
import {
  allocateMetacells,
  computeRoundingCv,
  computeEffectiveRoundingCv,
} from '../methods/balanced/allocation';
import { PartitionBuilder } from '../builder';
import { type Embedding, getRow } from '../../../engine/core/neighbors/points';
import { createGaussianClusters } from '../../../engine/core/neighbors/__tests__/points';

async function buildPartitions(
  counts: Counts,
  gammas: number[],
  { embedding = null as Embedding | null, seed = 0, workers = 1 } = {},
) {
  const context = createTestContext(counts, workers);
  const groups = { codes: new Int32Array(counts.rows), levels: [''] };
  const options = { groups, embedding, seed, excludedGenes: new Int32Array() };
  const statistics = await computeCountStatistics(context);
  const builder = new PartitionBuilder(context, statistics, { ...options, modality: 'rna' });
  return builder.build('balanced', gammas);
}

/**
 * Partitions cells at the coordinates `embedding`, and returns the metacells and the CV of their
 * depths.
 */
async function partitionPoints(embedding: Embedding, depths: number[], gamma: number) {
  const counts = createCounts(depths.map(depth => [depth]));
  const [{ codes, levels }] = await buildPartitions(counts, [gamma], { embedding });
  const metacells = groupIndicesByCode(codes, levels.length);
  const totals = metacells.map(cells => sum(cells, cell => depths[cell]));
  return { metacells, cv: deviation(totals)! / mean(totals)! };
}

function sampleLogNormalDepths(cells: number, standardDeviation: number): number[] {
  const random = new Random(1);
  return Array.from({ length: cells }, () =>
    Math.ceil(1000 * Math.exp(standardDeviation * random.normal())),
  );
}

test('the metacell count is cells / gamma for any points and depths', async () => {
  const cell = fc.record({ coordinate: fc.nat(3), depth: fc.constantFrom(1, 2, 50, 60000) });
  const cells = fc.array(cell, { minLength: 2, maxLength: 120, size: 'max' });
  await fc.assert(
    fc.asyncProperty(cells, fc.constantFrom(1, 2, 7, 20, 500), async (rows, gamma) => {
      const embedding = { dimensions: 1, values: Float32Array.from(rows, row => row.coordinate) };
      const depths = rows.map(row => row.depth);
      const { metacells } = await partitionPoints(embedding, depths, gamma);
      expect(metacells).toHaveLength(Math.max(1, Math.round(rows.length / gamma)));
      expect(sum(metacells, members => members.length)).toBe(rows.length);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.each([2, 10, 30, 150])(
  'an embedding of %i dimensions gives even, pure metacells',
  async size => {
    const embedding = createGaussianClusters([1000, 990, 10], size, 30 * Math.sqrt(size), 3);
    const { metacells, cv } = await partitionPoints(
      embedding,
      sampleLogNormalDepths(2000, 0.6),
      20,
    );
    const getCluster = (cell: number) => Number(cell >= 1000) + Number(cell >= 1990);
    expect(metacells.filter(cells => new Set(cells.map(getCluster)).size > 1)).toEqual([]);
    expect(cv).toBeLessThan(0.08);
  },
);

test('a population split into several chunks meets the depth target', async () => {
  const { metacells, cv } = await partitionPoints(
    createGaussianClusters([24000], 8, 0),
    sampleLogNormalDepths(24000, 0.6),
    20,
  );
  expect(metacells).toHaveLength(1200);
  expect(cv).toBeLessThan(0.07);
});

test('labels depend on the seed, and not on the worker count or the other gammas', async () => {
  const { counts } = await simulateCounts({ cells: 500, genes: 600 });
  const [alone] = await buildPartitions(counts, [20]);
  const [, inSweep] = await buildPartitions(counts, [5, 20], { workers: 4 });
  const [reseeded] = await buildPartitions(counts, [20], { seed: 1 });
  expect(inSweep).toEqual(alone);
  expect(reseeded).not.toEqual(alone);
});

test('Frobenius sweeps reduce the summed Frobenius norms of the scatter matrices', () => {
  const points = createGaussianClusters([100, 100, 100], 16, 4);
  const computeNorm = (cells: Int32Array) => {
    const rows = Array.from(cells, cell => getRow(points, cell));
    const center = Array.from(range(0, 16), j => mean(rows, row => row[j])!);
    const computeEntry = (j: number, k: number) =>
      sum(rows, row => (row[j] - center[j]) * (row[k] - center[k]));
    return Math.hypot(...center.flatMap((_, j) => center.map((_, k) => computeEntry(j, k))));
  };
  withArena(arena => {
    const data = loadWeightedPoints(arena, points, new Float32Array(300).fill(12 / 300));
    const clustering = new Clustering(arena, data, 12, 0);
    const computeTotal = () => sum(groupIndicesByCode(clustering.labels.view, 12), computeNorm);
    clustering.updateCandidates(0);
    for (let sweep = 0; sweep < 20; sweep++) clustering.movePoints(0);
    const runSweep = clustering.createFrobeniusSweep(arena);
    const totals = [computeTotal()];
    for (let sweep = 0; sweep < 3; sweep++) {
      runSweep(0);
      totals.push(computeTotal());
    }
    expect(totals).toEqual([...totals].sort((a, b) => b - a));
    expect(totals[3]).toBeLessThan(0.99 * totals[0]);
  });
});

test('allocations are proportional to depth, from 1 to the cell count of each region', () => {
  const regions = [
    { cellCount: 100, depth: 5.9 },
    { cellCount: 8, depth: 0.1 },
    { cellCount: 2, depth: 4 },
  ].map(region => ({ ...region, microclusters: [] }));
  expect(allocateMetacells(regions, 10)).toEqual([7, 1, 2]);
});

test('no exchange of one metacell between two regions reduces the depth error', () => {
  const depth = fc.integer({ min: 1, max: 400 }).map(size => (size * size) / 4000);
  fc.assert(
    fc.property(fc.array(depth, { minLength: 2, maxLength: 12 }), depths => {
      const total = Math.max(depths.length, Math.round(sum(depths)));
      const allocations = allocateMetacells(
        depths.map(depth => ({ depth, cellCount: 1000, microclusters: [] })),
        total,
      );
      const computeChange = (i: number, by: number) =>
        depths[i] ** 2 / (allocations[i] + by) - depths[i] ** 2 / allocations[i];
      const [additionCost, removalCost] = [1, -1].map(by =>
        Math.min(...allocations.map((_, i) => computeChange(i, by))),
      );
      expect(sum(allocations)).toBe(total);
      expect(additionCost + removalCost).toBeGreaterThan(-1e-9);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a shallow metacell counts against the CV only while the target can still be met', () => {
  const createRegions = (total: number) =>
    [0.2, total - 0.2].map(depth => ({ depth, cellCount: 1000, microclusters: [] }));
  expect(computeEffectiveRoundingCv(createRegions(400), 400)).toBeCloseTo(0.8 / Math.sqrt(400), 3);
  expect(computeRoundingCv(createRegions(40), 40)).toBeGreaterThan(0.12);
  expect(computeEffectiveRoundingCv(createRegions(40), 40)).toBeCloseTo(0, 9);
});
