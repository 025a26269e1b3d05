import * as fc from 'fast-check';
import { createCounts, createTestContext } from '../../../engine/__tests__/harness';
import { range } from '../../../engine/core/matrix/csr';
import type { RowBlock } from '../../../engine/core/matrix/row-block';
import { computeMajority } from '../majority';
import { sumMetacells } from '../sums';

function toDenseRows({ rows, columns, indptr, indices, values }: RowBlock): number[][] {
  return Array.from({ length: rows }, (_, row) => {
    const dense = new Array<number>(columns).fill(0);
    for (let k = indptr[row]; k < indptr[row + 1]; k++) dense[indices[k]] = values[k];
    return dense;
  });
}

const sumValues = (values: number[]) => values.reduce((a, b) => a + b, 0);

describe('sumMetacells', () => {
  it('gives exact sums of any counts, for overlapping metacells and selected genes', async () => {
    const count = fc.oneof(fc.constantFrom(0, 0, 1, 0.25, 255, 65535), fc.nat(2 ** 24));
    const matrix = fc.array(fc.array(count, { minLength: 11, maxLength: 11 }), {
      minLength: 6,
      maxLength: 6,
    });
    const metacells = fc.array(fc.subarray([0, 1, 2, 3, 4, 5]), { minLength: 1 });
    const selectedGenes = fc.option(fc.shuffledSubarray([...range(0, 11)]), { nil: undefined });
    const property = fc.asyncProperty(
      matrix,
      metacells,
      selectedGenes,
      async (dense, members, genes) => {
        const [{ block, librarySizes }] = await sumMetacells(
          createTestContext(createCounts(dense)),
          members.map(cells => Int32Array.from(cells)),
          genes && Int32Array.from(genes),
        );
        const sums = members.map(cells =>
          dense[0].map((_, gene) => sumValues(cells.map(cell => dense[cell][gene]))),
        );
        expect(toDenseRows(block)).toEqual(sums.map(row => genes?.map(gene => row[gene]) ?? row));
        expect(librarySizes).toEqual(sums.map(sumValues));
      },
    );
    await fc.assert(property, { seed: 1 });
  });

  it('sums a metacell of several blocks between small ones, and finds its empty cells', async () => {
    const dense = Array.from({ length: 5000 }, (_, cell) =>
      cell === 4000 ? [0, 0, 0] : [1, 0, 40],
    );
    const members = [range(0, 2), range(2, 4997), range(4997, 5000)];
    const sums = await sumMetacells(createTestContext(createCounts(dense)), members);
    expect(sums.flatMap(({ block }) => toDenseRows(block))).toEqual(
      [2, 4994, 3].map(cells => [cells, 0, 40 * cells]),
    );
    expect(sums.flatMap(({ emptyCells }) => emptyCells)).toEqual([4000]);
  });
});

describe('computeMajority', () => {
  it('breaks ties by level, and counts unlabeled cells against purity', () => {
    const codes = Int32Array.of(1, 0, 1, -1, -1, -1, -1);
    const members = [range(0, 2), range(2, 6), range(6, 7)];
    const { labels, purities } = computeMajority(members, { codes, levels: ['a', 'b'] });
    expect([...labels.codes]).toEqual([0, 1, -1]);
    expect([...purities]).toEqual([0.5, 0.25, NaN]);
  });
});
