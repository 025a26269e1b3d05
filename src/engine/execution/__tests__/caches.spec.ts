import * as fc from 'fast-check';
import { createCounts, createTestContext } from '../../__tests__/harness';
import { gatherRows } from '../../core/matrix/csr';
import { LruCache } from '../lru-cache';
import { MatrixStore } from '../matrix-store';
import { ResultCache } from '../result-cache';
import { defineCellTask } from '../task';

test('an LRU cache holds the most recently used entries that fit its limits', () => {
  const accesses = fc.array(fc.nat(6), { minLength: 20 });
  fc.assert(
    fc.property(accesses, keys => {
      const cache = new LruCache<number>({ maxBytes: 5, maxEntries: 3 });
      // The size of an entry is its key. The most recently used key is first.
      let expected: number[] = [];
      for (const key of keys) {
        expect(cache.get(`${key}`)).toBe(expected.includes(key) ? key : undefined);
        if (!expected.includes(key)) cache.set(`${key}`, key, key);
        if (key > 5) continue;
        let bytes = 0;
        expected = [...new Set([key, ...expected])]
          .filter(size => (bytes += size) <= 5)
          .slice(0, 3);
      }
    }),
    { seed: 0 },
  );
});

test('the result cache reuses a cyclic value, and does not retain an oversized one', async () => {
  const cache = new ResultCache();
  const cyclic: any = { values: new Map([['a', new Float32Array(4)]]) };
  cyclic.self = cyclic;
  const compute = jest.fn(async () => cyclic);
  await cache.getOrCompute('small', compute);
  cyclic.values.set('b', new Uint8Array(2 ** 29));
  for (const key of ['small', 'large', 'large', 'small']) await cache.getOrCompute(key, compute);
  expect(compute).toHaveBeenCalledTimes(3);
});

test('the matrix store streams a matrix that does not fit with the earlier ones of a job', async () => {
  const counts = createCounts([[1], [2]]);
  const sources = ['a', 'b'].map(fingerprint => ({
    shape: { cells: 2, genes: 1, nonZeros: 1e8, fingerprint },
    read: jest.fn(async (cells: Int32Array) => gatherRows([counts], 2, 1, cells)),
  }));
  for (const read of new MatrixStore().acquire(sources)) {
    for (const cell of [0, 1])
      expect([...(await read(Int32Array.of(cell))).values]).toEqual([cell + 1]);
  }
  expect(sources.map(({ read }) => read.mock.calls.length)).toEqual([1, 2]);
});

test('forMatrix selects the shape and the rows of a named matrix', async () => {
  const readValues = defineCellTask('test/read values', (_: null, { values }) => [...values]);
  const context = createTestContext(createCounts([[1]]), 1, undefined, {
    atac: createCounts([[2, 3]]),
  });
  const atac = context.forMatrix('atac');
  expect([context.shape.genes, atac.shape.genes]).toEqual([1, 2]);
  expect(await atac.runOnCells(readValues, Int32Array.of(0), null)).toEqual([2, 3]);
  expect(await context.runOnCells(readValues, Int32Array.of(0), null)).toEqual([1]);
  expect(() => context.forMatrix('adt')).toThrow('no matrix named adt');
});
