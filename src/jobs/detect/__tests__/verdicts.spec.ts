import { mean, median, range, sum } from 'd3-array';
import { createCounts, createTestContext } from '../../../engine/__tests__/harness';
import { Random } from '../../../engine/core/stats/random';
import { samplePoisson } from '../../../engine/core/stats/sampling';
import { describeVerdicts } from '../methods';
import { reclassifyDetection } from '../reclassify';
import { detect } from '../run';
import type { DetectOutput, Verdict } from '../types';
import { createDetectInput, runDetect, type Sample } from './fixtures';

type Dense = number[][];

const METACELL_COUNT = 50;

interface TypeOptions {
  featureCount?: number;
  depth?: number;
  size?: number;
  logFoldChangeSd?: number;
  isMixed?: (metacell: number) => boolean;
}

/** Metacells of one of four cell types. By default, every fifth mixes two types. */
function simulateTypes({
  featureCount = 500,
  depth = 500,
  size = 16,
  logFoldChangeSd = 0.7,
  isMixed = metacell => metacell % 5 === 0,
}: TypeOptions = {}): Sample {
  const random = new Random(3);
  const base = range(featureCount).map(() => Math.exp(1.3 * random.normal()));
  const profiles = range(4).map(() => {
    const rates = base.map(rate => rate * Math.exp(logFoldChangeSd * random.normal()));
    const total = sum(rates);
    return rates.map(rate => rate / total);
  });
  const codes = Int32Array.from(range(METACELL_COUNT * size), cell => cell / size);
  const dense = Array.from(codes, (metacell, cell) => {
    const librarySize = depth * Math.exp(0.5 * random.normal());
    const profile = profiles[(metacell + (isMixed(metacell) ? cell % 2 : 0)) % 4];
    return profile.map(fraction => samplePoisson(random, fraction * librarySize));
  });
  return { dense, metacells: { codes, levels: range(METACELL_COUNT).map(String) } };
}

/** Maps Poisson Pearson residuals back to counts at the median depth, as SCTransform does. */
function correctDepth(dense: Dense): Dense {
  const depths = dense.map(row => sum(row));
  const [target, total] = [median(depths)!, sum(depths)];
  const fractions = dense[0].map((_, gene) => sum(dense, row => row[gene]) / total);
  return dense.map((row, cell) =>
    row.map((count, gene) => {
      const residual = (count - depths[cell] * fractions[gene]) * Math.sqrt(target / depths[cell]);
      return Math.max(0, Math.round(target * fractions[gene] + residual));
    }),
  );
}

function mapCounts(convert: (count: number, random: Random) => number): (dense: Dense) => Dense {
  const random = new Random(4);
  return dense => dense.map(row => row.map(count => count && convert(count, random)));
}

function getRate({ table }: DetectOutput, verdict: Verdict, isMixed: boolean): number {
  const selected = table.verdict.filter((_, metacell) => (metacell % 5 === 0) === isMixed);
  return mean(selected, value => Number(value === verdict))!;
}

const types = simulateTypes();

describe('the null', () => {
  const countReads = (count: number, random: Random) =>
    sum(range(count), () => Math.ceil(-10 * Math.log(random.uniform())));
  const countCutSites = (count: number, random: Random) =>
    sum(range(count), () => (random.uniform() < 0.85 ? 2 : 1));

  it.each([
    ['UMIs', (dense: Dense) => dense, /^$/],
    ['reads', mapCounts(countReads), /times that of molecule counts/],
    ['cut sites', mapCounts(countCutSites), /times that of molecule counts/],
    ['binarized counts', mapCounts(() => 1), /0 or 1/],
    ['fractional counts', mapCounts(count => 0.9 * count), /not integers/],
    ['depth-corrected counts', correctDepth, /corrected for depth/],
  ])('is valid and has power on %s', async (kind, convert, note) => {
    const output = await runDetect({ ...types, dense: convert(types.dense) });
    expect(output.null_model).toBe(kind === 'UMIs' ? 'multinomial' : 'distribution_free');
    expect(output.notes.join()).toMatch(note);
    expect(getRate(output, 'trustworthy', false)).toBeGreaterThanOrEqual(0.95);
    expect(getRate(output, 'dubious', true)).toBeGreaterThanOrEqual(0.9);
  });

  it('gives uniform distribution-free p-values with sign flips and with permutations', async () => {
    for (const featureCount of [500, 40]) {
      const options = { featureColumns: Int32Array.from(range(featureCount)), min_effect: 0 };
      const { table } = await runDetect(types, { ...options, null_model: 'distribution_free' });
      expect(Math.abs(mean(table.p_value.filter((_, row) => row % 5))! - 0.5)).toBeLessThan(0.14);
    }
  });

  it.each([
    ['contiguous', (cell: number) => Math.floor(cell / 80)],
    ['alternating', (cell: number) => cell % 2],
  ])('finds a large mixture whose types are %s', async (_, getType) => {
    const { codes } = types.metacells;
    const cellsByType = [1, 2].map(type =>
      types.dense.filter((_, cell) => codes[cell] % 5 > 0 && codes[cell] % 4 === type),
    );
    const dense = range(160).map(cell => cellsByType[getType(cell)][cell]);
    const metacells = { codes: new Int32Array(160), levels: ['all'] };
    const { table } = await runDetect({ dense, metacells }, { null_model: 'distribution_free' });
    expect(table.verdict).toEqual(['dubious']);
  });

  it('rejects a null_model that does not apply', async () => {
    const options = { null_model: 'multinomial' } as const;
    await expect(runDetect(types, { ...options, rule: 'paper' })).rejects.toThrow(/"calibrated"/);
    await expect(runDetect(types, { ...options, modality: 'adt' })).rejects.toThrow(/"adt"/);
  });
});

describe('a verdict', () => {
  it('is dubious only above min_effect', async () => {
    const significant = await runDetect(types, { min_effect: 0 });
    expect(getRate(significant, 'dubious', true)).toBe(1);
    const minEffectSize = median(significant.table.effect_size.filter((_, row) => row % 5 === 0))!;
    const output = await runDetect(types, { min_effect: minEffectSize - 1 });
    const { verdict, effect_size } = output.table;
    expect(verdict.map(value => value === 'dubious')).toEqual(
      Array.from(effect_size, value => value > minEffectSize),
    );
    expect(getRate(output, 'dubious', true)).toBeCloseTo(0.5, 0.5);
  });

  it('is untested where mixtures would not be flagged, which lowers the Score', async () => {
    const shallow = simulateTypes({ depth: 12, isMixed: () => true });
    const output = await runDetect(shallow);
    expect(output.table.verdict).not.toContain('trustworthy');
    expect(output.summary).toMatch(/untested.*no power: \d+/);
    expect(output.score).toBeCloseTo(0.5 - output.zero_rate / 2);
    const options = { modality: 'rna', correlation: 'pearson', seed: 0 };
    expect(describeVerdicts({ output, options, cite: () => '' })).toMatch(
      /minimum effect size of 1.014 .* (\d+) of \1 tested.*probability below 90%/,
    );
    expect((await runDetect(shallow, { min_effect: 0 })).table.verdict).toContain('trustworthy');
  });

  it('is trustworthy in deep data of one cell type, whose random pools are pure', async () => {
    const output = await runDetect(simulateTypes({ logFoldChangeSd: 0, isMixed: () => false }));
    expect(getRate(output, 'trustworthy', false)).toBeGreaterThanOrEqual(0.95);
  });
});

describe('a multimodal test', () => {
  const antibodies = simulateTypes({ featureCount: 40, depth: 3000, isMixed: row => row < 2 });
  // Metacell 3 has no antibody counts.
  const adt = antibodies.dense.map((row, cell) => (cell >> 4 === 3 ? row.map(() => 0) : row));
  const runJointly = (cutoff: number) =>
    detect(
      {
        ...createDetectInput(types),
        featureColumns: null,
        cutoff,
        otherModalities: [{ modality: 'adt', geneNames: range(40).map(i => `CD${i}`) }],
      },
      createTestContext(createCounts(types.dense), 1, undefined, { adt: createCounts(adt) }),
    );

  it('names the modalities at fault, and divides the cutoff among them', async () => {
    const output = await runJointly(0.01);
    const { table, modalities, axes } = output;
    expect(table.modality!.slice(0, 6)).toEqual(['rna, adt', 'adt', '', '', '', 'rna']);
    expect(axes!.drivers[1]).toMatch(/^CD/);
    expect([table.verdict[3], modalities![1].table.verdict[3]]).toEqual([
      'trustworthy',
      'untested',
    ]);
    expect(table.p_value[1]).toBe(2 * modalities![1].table.p_value[1]);
    const rnaAlone = await runDetect(types, { featureColumns: null, cutoff: 0.005 });
    expect(modalities![0].table).toEqual(rnaAlone.table);
    expect(reclassifyDetection(output, { cutoff: 0.3, weight: 0.5 })).toEqual(
      await runJointly(0.3),
    );
  });
});
