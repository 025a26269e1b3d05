import { mean, sum } from 'd3-array';
import { createCounts, createTestContext } from '../../../engine/__tests__/harness';
import type { Progress } from '../../../engine/execution/context';
import type { Factor } from '../../../engine/core/matrix/factor';
import { explain } from '../../explain/run';
import type { SweepPreview } from '../../optimize/types';
import { reclassifyDetection } from '../reclassify';
import { optimize, type OptimizeInput } from '../../optimize/run';
import { classifySweep, selectPartition } from '../../optimize/sweep';
import type { Rule } from '../types';
import { createDetectInput, runDetect, simulateMetacells } from './fixtures';

const RULES: Rule[] = ['calibrated', 'mcrigor', 'paper'];
const sample = simulateMetacells({ sizes: [20, 1, 2, 24, 20, 16, 24, 30], mixed: [3, 5] });

describe.each(RULES)('detect under the %s rule', rule => {
  it('flags the mixed metacells, and leaves those of 1 or 2 cells untested', async () => {
    const { table, dub_rate, zero_rate, score } = await runDetect(sample, { rule, cutoff: 0.002 });
    const [t, d, u] = ['trustworthy', 'dubious', 'untested'];
    expect(table.verdict).toEqual([t, u, u, d, t, d, t, t]);
    expect(dub_rate).toBe(40 / 137);
    const untestedRate = rule === 'calibrated' ? 3 / 137 : 0;
    expect(score).toBeCloseTo(1 - (dub_rate + untestedRate) / 2 - zero_rate / 2, 12);
  });

  it('gives the same numbers on any number of workers', async () => {
    expect(await runDetect(sample, { rule }, 5)).toEqual(await runDetect(sample, { rule }));
  });

  it('reclassifies to the result of a new call', async () => {
    const thresholds = { cutoff: 0.4, weight: 0.8 };
    const again = reclassifyDetection(await runDetect(sample, { rule }), thresholds);
    expect(again).toEqual(await runDetect(sample, { rule, ...thresholds }));
  });
});

describe('detect', () => {
  it('classifies a metacell as dubious exactly when its p-value is below the cutoff', async () => {
    const pure = simulateMetacells({ sizes: Array.from({ length: 120 }, (_, i) => 3 + (i % 9)) });
    const { table } = await runDetect(pure, { cutoff: 0.3, min_effect: 0 });
    expect(table.verdict).toEqual(
      [...table.p_value].map(p => (p < 0.3 ? 'dubious' : 'trustworthy')),
    );
  });

  it('separates the two states of a mixed metacell by the sign of its first component', async () => {
    const { axes, membership } = await runDetect(sample);
    const sides = [...axes!.side.filter((_, cell) => membership[cell] === 3)];
    expect(sides).toEqual(sides.map((_, i) => (i % 2 ? -sides[0] : sides[0])));
    expect(axes!.drivers[3]).toMatch(/^g\d+(, g\d+){4}$/);
  });

  it('accounts for empty and unlabeled cells', async () => {
    const dense = sample.dense.with(
      0,
      sample.dense[0].map(() => 0),
    );
    const metacells = { ...sample.metacells, codes: sample.metacells.codes.with(1, -1) };
    const { table, membership, notes } = await runDetect({ dense, metacells });
    expect([sum(table.size), membership[0], membership[1]]).toEqual([135, -1, -1]);
    expect(notes.join()).toMatch(/no counts: 1 cell.*no label: 1 cell/);
  });

  it('rejects a cell type passed as a metacell', async () => {
    const huge = simulateMetacells({ sizes: [5001], genes: 5 });
    await expect(runDetect(huge)).rejects.toThrow(/"m0" has 5,001 cells.*groupby=/);
  });
});

describe('a sweep', () => {
  const states = simulateMetacells({ sizes: Array(16).fill(16), depth: 100 });
  const createConsecutivePartition = (size: number): Factor => ({
    codes: states.metacells.codes.map((_, cell) => cell / size),
    levels: Array.from({ length: 256 / size }, (_, i) => `r${i}`),
  });

  function runSweep(
    gammas: number[],
    options: Partial<OptimizeInput> = {},
    reports: Progress[] = [],
  ) {
    const context = createTestContext(createCounts(states.dense), 1, progress =>
      reports.push(progress),
    );
    const input: OptimizeInput = {
      ...createDetectInput(states),
      provided: gammas.map(gamma => ({
        method: 'runs',
        gamma: null,
        metacells: createConsecutivePartition(gamma),
      })),
      built: [],
      gammas: [],
      groups: createConsecutivePartition(256),
      embedding: null,
      excludedGenes: new Int32Array(),
      max_dub_rate: null,
      pick: null,
      key_added: 'best',
      ...options,
    };
    return optimize(input, context);
  }

  it('peaks at the size of the true states, and reports previews', async () => {
    const reports: Progress[] = [];
    const { scores, bestRow, summary } = await runSweep(
      [64, 4, 16, 8, 32],
      { cutoff: 0.001 },
      reports,
    );
    expect([...scores.gamma]).toEqual([4, 8, 16, 32, 64]);
    expect([...scores.n_metacells]).toEqual([64, 32, 16, 8, 4]);
    expect(scores.gamma[bestRow]).toBe(16);
    expect(summary).not.toMatch(/edge/);
    const early = reports.findLast(({ preview }) => preview)!.preview as SweepPreview;
    expect(early.scores.zero_rate).toEqual(scores.zero_rate.slice(0, 4));
    expect(early.scores.score.slice(0, 2)).toEqual(scores.score.slice(0, 2));
  });

  it('reports a best gamma at the edge of the range', async () => {
    expect((await runSweep([16, 32])).summary).toMatch(/edge.*smaller gammas/);
    expect((await runSweep([4, 16], { cutoff: 0.001 })).summary).toMatch(/edge.*larger gammas/);
  });

  it('selects the largest gamma within max_dub_rate', async () => {
    const { scores, bestRow } = await runSweep([4, 16, 32], { max_dub_rate: 0.3, weight: 1 });
    expect(scores.gamma[bestRow]).toBe(16);
    expect((await runSweep([32, 64], { max_dub_rate: 0.3 })).summary).toMatch(/No partition has/);
  });

  it('rejects a gamma above the metacell size limit before it builds anything', async () => {
    const groups = { codes: new Int32Array(12_000), levels: ['all'] };
    const reports: Progress[] = [];
    const sweep = runSweep([], { built: ['supercell'], gammas: [20, 6000], groups }, reports);
    await expect(sweep).rejects.toThrow(/gammas contains 6000/);
    expect(reports).toEqual([]);
  });

  it('does not reward untested metacells or a saturated DubRate', async () => {
    const { scores } = await runSweep([2, 16], { weight: 1 });
    expect([scores.untested_rate![0], scores.score[0]]).toEqual([1, 0]);
    const saturated = await runSweep([32, 128]);
    expect([...saturated.scores.dub_rate]).toEqual([1, 1]);
    expect(saturated.summary).toMatch(/smallest mean effect size/);
    const getMeanEffect = (row: number) => mean(saturated.partitions[row].statistics.effect_size)!;
    expect(getMeanEffect(saturated.bestRow)).toBeLessThan(getMeanEffect(1 - saturated.bestRow));
  });

  it('rejects more than 1,000 partitions', async () => {
    const gammas = Array.from({ length: 1001 }, (_, i) => i + 2);
    await expect(runSweep([], { built: ['supercell'], gammas })).rejects.toThrow(/limit is 1,000/);
  });

  it('writes a picked row instead of the best', async () => {
    const { best, summary } = await runSweep([4, 16], { pick: 0 });
    expect([best.table.size.length, summary]).toEqual([
      64,
      expect.stringMatching(/^Picked: runs at gamma 4/),
    ]);
    await expect(runSweep([4, 16], { pick: 2 })).rejects.toThrow(/from 0 to 1/);
  });

  it('gives the selected row the result of detect, and every row with min_effect 0', async () => {
    const partition = { ...states, metacells: createConsecutivePartition(8) };
    const { table, axes } = await runDetect(partition);
    expect((await runSweep([4, 8, 16], { pick: 1 })).best).toMatchObject({ table, axes });
    expect(selectPartition(await runSweep([4, 8, 16], { min_effect: 0 }), 1).table).toEqual(
      (await runDetect(partition, { min_effect: 0 })).table,
    );
  });

  it.each(RULES)('reclassifies to the result of a new call under the %s rule', async rule => {
    const thresholds = { cutoff: 0.2, weight: 0.1 };
    const again = classifySweep(await runSweep([4, 16, 32], { rule }), thresholds);
    // Axes are computed only for the row that a call selects.
    const omitAxes = (key: string, value: unknown) => (key === 'axes' ? undefined : value);
    const expected = await runSweep([4, 16, 32], { rule, ...thresholds });
    expect(JSON.parse(JSON.stringify(again, omitAxes))).toEqual(
      JSON.parse(JSON.stringify(expected, omitAxes)),
    );
  });
});

describe('explain', () => {
  it('separates the states of a mixed metacell, and compares it with one of similar size', async () => {
    const parity = { codes: sample.metacells.codes.map((_, cell) => cell % 2), levels: ['a', 'b'] };
    const output = await explain(
      {
        ...createDetectInput(sample),
        subject: 3,
        comparisonLevels: Int32Array.of(0, 6, 7),
        n_genes: 10,
        cellNames: sample.dense.map((_, cell) => `c${cell}`),
        annotations: [{ column: 'state', labels: parity }],
      },
      createTestContext(createCounts(sample.dense)),
    );
    const { composition, subject, beside, genes } = output;
    expect([...composition.low].sort()).toEqual([0, 12]);
    expect(beside!.metacell).toBe('m6');
    expect(genes).toEqual(
      expect.arrayContaining((await runDetect(sample)).axes!.drivers[3].split(', ')),
    );
    expect(Math.min(...subject.correlation.map(Math.abs))).toBeGreaterThan(0.8);
    expect(sum(beside!.correlation, Math.abs) / 100).toBeLessThan(0.4);
  });
});
