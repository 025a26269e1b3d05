import * as fc from 'fast-check';
import { createCounts, createTestContext } from '../../../__tests__/harness';
import { range } from '../../matrix/csr';
import { computeCountStatistics } from '../../preprocess/count-statistics';
import { Random } from '../../stats/random';
import { samplePoisson } from '../../stats/sampling';
import { decomposeSymmetric } from '../../linalg/symmetric-eigen';
import { Embedder } from '../embed';
import { DEFAULT_EMBEDDING_OPTIONS } from '../options';
import { regressOutDepth } from '../depth';

const computeDotProduct = (a: ArrayLike<number>, b: ArrayLike<number>) =>
  Array.from(a).reduce((sum, x, i) => sum + x * b[i], 0);

test('eigenpairs solve their equation and are orthogonal, also at low rank', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 20 }), fc.nat(20), (n, rank) => {
      const random = new Random(n);
      const rows = Array.from({ length: n }, () =>
        Array.from({ length: rank }, () => random.integerBelow(3) - 1),
      );
      const matrix = Float64Array.from(rows.flatMap(a => rows.map(b => computeDotProduct(a, b))));
      const { values, vectors } = decomposeSymmetric(matrix, n);
      const getRow = (source: Float64Array, i: number) => source.subarray(i * n, (i + 1) * n);
      const errors = [...range(0, n * n)].flatMap(index => {
        const [i, j] = [Math.floor(index / n), index % n];
        return [
          computeDotProduct(getRow(matrix, j), getRow(vectors, i)) - values[i] * vectors[index],
          computeDotProduct(getRow(vectors, i), getRow(vectors, j)) - Number(i === j),
        ];
      });
      expect(Math.max(...errors.map(Math.abs))).toBeLessThan(1e-10);
      expect([...values]).toEqual([...values].sort((a, b) => b - a));
    }),
    { seed: 1, numRuns: 40 },
  );
});

function simulateFourTypes(cells: number, genes: number): number[][] {
  const random = new Random(cells);
  return Array.from({ length: cells }, (_, cell) =>
    Array.from({ length: genes }, (_, gene) =>
      samplePoisson(random, gene % 4 === cell % 4 ? 2 + (cell % 4) : 0.6),
    ),
  );
}

async function createEmbedder(dense: number[][], excluded: number[] = []) {
  const context = createTestContext(createCounts(dense));
  const setup = {
    modality: 'rna',
    embedding: null,
    excludedGenes: Int32Array.from(excluded),
    seed: 0,
  } as const;
  return new Embedder(context, await computeCountStatistics(context), setup);
}

test.each([
  [5, 200],
  [120, 200],
  [120, 12],
])('components of %i cells by %i genes are those of dense PCA', async (cells, genes) => {
  const dense = simulateFourTypes(cells, genes);
  const logs = dense.map(row =>
    row.map(count => Math.log1p((1e4 * count) / row.reduce((a, b) => a + b))),
  );
  const means = logs[0].map((_, gene) => logs.reduce((sum, row) => sum + row[gene], 0) / cells);
  const centered = logs.map(row => row.map((value, gene) => value - means[gene]));
  const exact = decomposeSymmetric(
    Float64Array.from(centered.flatMap(a => centered.map(b => computeDotProduct(a, b)))),
    cells,
  );

  const embedder = await createEmbedder(dense);
  const { dimensions, values, spectrum } = await embedder.embed(
    range(0, cells),
    DEFAULT_EMBEDDING_OPTIONS,
    0,
  );
  expect(dimensions).toBe(Math.min(30, cells - 1, genes));
  for (const axis of [0, 1, 2]) {
    const scores = values.filter((_, i) => i % dimensions === axis);
    const projection = computeDotProduct(scores, exact.vectors.subarray(axis * cells));
    expect((projection * projection) / exact.values[axis]).toBeCloseTo(1, 3);
    expect((spectrum!.variances[axis] * (cells - 1)) / exact.values[axis]).toBeCloseTo(1, 3);
  }
});

test('the cell map is the same whether cells are projected during or after the first read', async () => {
  const dense = [...simulateFourTypes(100, 40), new Array<number>(40).fill(0)];
  const [early, late] = [await createEmbedder(dense), await createEmbedder(dense)];
  await early.fitEmbedding2d();
  await early.embed(range(0, 60), DEFAULT_EMBEDDING_OPTIONS, 0);
  const map = await early.getCellMap();
  expect(map).toEqual(await late.getCellMap());
  expect([...map.x.keys()].filter(cell => Number.isNaN(map.x[cell]))).toEqual([100]);
});

test('excluding every gene is rejected', async () => {
  const embedder = await createEmbedder(simulateFourTypes(20, 4), [0, 1, 2, 3]);
  await expect(embedder.embed(range(0, 20), DEFAULT_EMBEDDING_OPTIONS, 0)).rejects.toThrow(
    'exclude_genes',
  );
});

test('regressOutDepth removes only the trend in log library size', () => {
  const scores = Float32Array.of(-3, 1, 0, -2, 3, 1);
  regressOutDepth(scores, Float64Array.of(10, 100, 1000));
  [0, 1, 0, -2, 0, 1].forEach((value, i) => expect(scores[i]).toBeCloseTo(value, 5));
});
