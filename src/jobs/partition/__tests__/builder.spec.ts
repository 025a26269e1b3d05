import * as fc from 'fast-check';
import { createCounts, createTestContext } from '../../../engine/__tests__/harness';
import { METHODS, type MethodSpec, methodSpecs } from '../methods/specs';
import type { Counts } from '../../../engine/core/matrix/csr';
import { type Factor, groupIndicesByCode } from '../../../engine/core/matrix/factor';
import { computeCountStatistics } from '../../../engine/core/preprocess/count-statistics';
import { simulateCounts } from '../../simulate/__tests__/simulate-counts';
import { PartitionBuilder } from '../builder';
import type { Embedding } from '../../../engine/core/neighbors/points';
import { createGaussianClusters } from '../../../engine/core/neighbors/__tests__/points';

async function createBuilder(
  counts: Counts,
  groups: Factor,
  workers = 1,
  embedding: Embedding | null = null,
) {
  const context = createTestContext(counts, workers);
  const options = {
    groups,
    modality: 'rna',
    embedding,
    excludedGenes: new Int32Array(),
    seed: 0,
  } as const;
  return new PartitionBuilder(context, await computeCountStatistics(context), options);
}

describe.each(METHODS)('%s', method => {
  const { isSlow }: MethodSpec = methodSpecs[method];

  test('any small matrix and groups give metacells within groups', async () => {
    const cell = fc.record({
      group: fc.integer({ min: -1, max: 2 }),
      counts: fc.array(fc.nat(2), { minLength: 3, maxLength: 3 }),
    });
    const cells = fc.array(cell, { minLength: 1, maxLength: 40, size: 'max' });
    await fc.assert(
      fc.asyncProperty(cells, fc.constantFrom(1, 1.5, 3, 100), async (rows, gamma) => {
        const groups = { codes: Int32Array.from(rows, row => row.group), levels: ['a', 'b', 'c'] };
        const builder = await createBuilder(createCounts(rows.map(row => row.counts)), groups);
        const [{ codes, levels, unassignedCells }] = await builder.build(method, [gamma]);
        for (const members of groupIndicesByCode(codes, levels.length)) {
          expect(new Set(members.map(member => rows[member].group)).size).toBe(1);
        }
        const isEligible = rows.map(row => row.group >= 0 && row.counts.some(count => count > 0));
        const outliers = Object.values(unassignedCells).flat();
        const mismatches = isEligible.filter(
          (eligible, i) =>
            Number(codes[i] >= 0) + Number(outliers.includes(i)) !== Number(eligible),
        );
        expect(mismatches).toEqual([]);
      }),
      { seed: 1, numRuns: isSlow ? 8 : 60 },
    );
  });

  test('labels depend neither on the other gammas nor on the workers', async () => {
    const { counts, getObsColumn } = await simulateCounts(
      isSlow ? { cells: 60, genes: 30 } : { cells: 300, genes: 500 },
    );
    const alone = await createBuilder(counts, getObsColumn('condition'));
    const inSweep = await createBuilder(counts, getObsColumn('condition'), 3);
    await inSweep.build('supercell', [7]);
    expect((await inSweep.build(method, [5, 15, 30]))[1]).toEqual(
      (await alone.build(method, [15]))[0],
    );
  });
});

test('a group of several spatial chunks reaches gamma and separates a rare cluster', async () => {
  const cells = 17000;
  const counts = createCounts(Array.from({ length: cells }, () => [1]));
  const groups = { codes: new Int32Array(cells), levels: [''] };
  const builder = await createBuilder(
    counts,
    groups,
    2,
    createGaussianClusters([60, cells - 60], 3, 40),
  );
  const [{ codes, levels }] = await builder.build('supercell', [50]);
  expect(levels).toHaveLength(cells / 50);
  const rare = new Set(codes.subarray(0, 60));
  expect(codes.filter(code => rare.has(code))).toHaveLength(60);
});

test('SEACells reports increasing progress while it fits one group', async () => {
  const cellCount = 2500;
  const fractions: number[] = [];
  const counts = createCounts(Array.from({ length: cellCount }, () => [1]));
  const context = createTestContext(counts, 1, ({ stage, fraction }) => {
    if (stage === 'Building metacells') fractions.push(fraction);
  });
  const builder = new PartitionBuilder(context, await computeCountStatistics(context), {
    groups: { codes: new Int32Array(cellCount), levels: [''] },
    modality: 'rna',
    embedding: createGaussianClusters([cellCount], 2, 0),
    excludedGenes: new Int32Array(),
    seed: 0,
  });
  await builder.build('seacells', [50]);
  expect(fractions.filter(fraction => fraction > 0 && fraction < 1).length).toBeGreaterThan(1);
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
});
