import { deviation, mean, sum, transpose } from 'd3-array';
import * as fc from 'fast-check';
import { Random } from '../../../engine/core/stats/random';
import { runDetect, simulateMetacells } from './fixtures';
import {
  computeCalibratedMcDiv,
  permuteCounts,
  computeDistance,
  drawPermutationNull,
  computeZScores,
} from './naive';

const computeTOrg = (z: number[][]) => computeDistance(z) / Math.sqrt(z.length * (z.length - 0.5));

describe('the statistic', () => {
  it('equals its definition, whichever side of the matrix is smaller', async () => {
    const shapes = fc.record({
      size: fc.oneof(fc.integer({ min: 3, max: 40 }), fc.integer({ min: 180, max: 230 })),
      genes: fc.integer({ min: 12, max: 45 }),
      seed: fc.nat(),
      spearman: fc.boolean(),
    });
    const property = fc.asyncProperty(shapes, async ({ size, genes, seed, spearman }) => {
      const sample = simulateMetacells({ sizes: [size], genes, depth: 150, seed });
      const correlation = spearman ? 'spearman' : 'pearson';
      const { table } = await runDetect(sample, { correlation, draws: 12 });
      const z = computeZScores(sample.dense, { spearman });
      expect(table.n_features[0]).toBe(z.length);
      expect(table.t_org[0] / computeTOrg(z)).toBeCloseTo(1, spearman ? 2 : 4);
      const absent = transpose<number>(sample.dense).filter(gene => sum(gene) === 0).length;
      expect(table.zero_rate[0]).toBeCloseTo(absent / genes, 12);
      if (!spearman) expect(table.mcdiv[0]).toBeCloseTo(computeCalibratedMcDiv(sample.dense), 4);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it('weights peaks by TF-IDF', async () => {
    const sample = simulateMetacells({ sizes: [30, 25], genes: 60, depth: 40 });
    const weights = transpose<number>(sample.dense).map(peak => 55 / (sum(peak) || 1));
    const { table } = await runDetect(sample, { modality: 'atac' });
    expect(
      table.t_org[0] / computeTOrg(computeZScores(sample.dense.slice(0, 30), { weights })),
    ).toBeCloseTo(1, 4);
  });

  it('classifies identical cells as trustworthy', async () => {
    const sample = simulateMetacells({ sizes: [10] });
    const { table } = await runDetect(
      { ...sample, dense: Array(10).fill(sample.dense[0]) },
      { min_effect: 0 },
    );
    expect([table.mcdiv[0], table.verdict[0]]).toEqual([1, 'trustworthy']);
  });
});

/** Asserts that two samples of draws have equal mean and SD, within 4.5 standard errors. */
function expectSameMoments(ours: { mean: number; sd: number }, naive: number[]) {
  const sd = deviation(naive)!;
  expect(Math.abs(ours.mean - mean(naive)!)).toBeLessThan((4.5 * sd) / Math.sqrt(naive.length));
  expect(Math.abs(ours.sd / sd - 1)).toBeLessThan(4.5 / Math.sqrt(naive.length));
}

describe('null draws', () => {
  const random = new Random(5);

  const sevenMolecules = [
    [2, 0, 1],
    [0, 1, 1],
    [1, 1, 0],
  ];

  it.each([
    ['few cells', simulateMetacells({ sizes: [4], genes: 40, depth: 60, logDepthSd: 0.8 })],
    ['uneven cells', simulateMetacells({ sizes: [25], genes: 40, depth: 30, logDepthSd: 1 })],
    ['more cells than genes', simulateMetacells({ sizes: [160], genes: 16, depth: 15 })],
    [
      'counts beyond the tables',
      simulateMetacells({ sizes: [13], genes: 40, depth: 250, logDepthSd: 0.8 }),
    ],
    [
      'fewer molecules than a SIMD vector',
      { ...simulateMetacells({ sizes: [3] }), dense: sevenMolecules },
    ],
  ])('of the multinomial null match a plain shuffle, with %s', async (_, sample) => {
    // Each seed's first draws precede any stopping, so together they are an unbiased sample.
    const ours: number[] = [];
    for (let seed = 0; seed < 150; seed++) {
      ours.push(
        ...(await runDetect(sample, { seed, draws: 12, null_model: 'multinomial' })).nulls.mcdiv,
      );
    }
    const nonEmpty = sample.dense.filter(row => sum(row) > 0);
    const naive = Array.from({ length: 600 }, () =>
      computeCalibratedMcDiv(permuteCounts(nonEmpty, random)),
    );
    expectSameMoments({ mean: mean(ours)!, sd: deviation(ours)! }, naive);
  });

  it('of the permutation null match plain shuffles', async () => {
    const sample = simulateMetacells({ sizes: [15], genes: 70, depth: 80, logDepthSd: 0.8 });
    const { table } = await runDetect(sample, { rule: 'mcrigor', draws: 5000 });
    const z = computeZScores(sample.dense);
    const naive = Array.from({ length: 600 }, () => drawPermutationNull(z, random));
    expectSameMoments({ mean: table.null_mean[0], sd: table.null_sd[0] }, naive);
  });

  it.each([
    ['shallow, uneven', { depth: 300, logDepthSd: 1 }],
    ['hypergeometrically sampled', { depth: 400_000, genes: 60 }],
  ])('give uniform p-values on pure metacells of %s cells', async (_, shape) => {
    const sizes = Array.from({ length: 500 }, (_, i) => 3 + (i % 14));
    const { table } = await runDetect(simulateMetacells({ sizes, ...shape }), {
      draws: 300,
      min_effect: 0,
      null_model: 'multinomial',
    });
    expect(mean(table.p_value)).toBeCloseTo(0.5, 1);
    expect(mean(table.verdict, verdict => Number(verdict === 'dubious'))).toBeLessThanOrEqual(0.02);
  });
});
