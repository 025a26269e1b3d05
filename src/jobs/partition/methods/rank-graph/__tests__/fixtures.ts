import { createCounts, createTestContext } from '../../../../../engine/__tests__/harness';
import { computeCountStatistics } from '../../../../../engine/core/preprocess/count-statistics';
import { Random } from '../../../../../engine/core/stats/random';
import { samplePoisson } from '../../../../../engine/core/stats/sampling';
import { PartitionBuilder } from '../../../builder';
import { listMembers } from '../metacell-counts';

/** Poisson counts in which gene g is 6-fold higher in the cells of type g % 4. Cell i has type i % 4. */
export function createTypedCells(cellCount: number, geneCount: number): number[][] {
  const random = new Random(1);
  return Array.from({ length: cellCount }, (_, cell) =>
    Array.from({ length: geneCount }, (_, gene) =>
      samplePoisson(random, gene % 4 === cell % 4 ? 6 : 1),
    ),
  );
}

export async function createBuilder(
  rows: number[][],
  workers = 1,
  report?: (progress: any) => void,
) {
  const context = createTestContext(createCounts(rows), workers, report);
  return new PartitionBuilder(context, await computeCountStatistics(context), {
    groups: { codes: new Int32Array(rows.length), levels: [''] },
    modality: 'rna',
    embedding: null,
    excludedGenes: new Int32Array(),
    seed: 0,
  });
}

/** Expects that no metacell mixes the types of `createTypedCells`, and that gamma is within 30%. */
export function expectPureMetacells(codes: Int32Array, gamma: number): void {
  const members = listMembers(codes);
  expect(members.filter(cells => cells.some(cell => cell % 4 !== cells[0] % 4))).toEqual([]);
  const reached = codes.filter(code => code >= 0).length / members.length;
  expect(Math.abs(reached / gamma - 1)).toBeLessThan(0.3);
}
