import { range } from 'd3-array';
import * as fc from 'fast-check';
import { createPairFigure } from '../../jobs/coexpression/figures/pair';
import { traceOutline } from '../../jobs/network/figures/tree-outline';
import type { GeneTree } from '../../jobs/network/types';
import { views } from '../../jobs/views';
import { type FigureLimits, sampleEvenly, SCREEN_LIMITS } from '../downsample';
import type { FigureKind } from '../figure';
import {
  createCoexpressionOutput,
  createDetectOutput,
  createEnrichmentOutput,
  createNetworkOutput,
  createRandomTree,
  OUTPUTS,
  SMALL,
} from './outputs';

function getData(
  name: string,
  job: string,
  output: object,
  limits: Partial<FigureLimits> = {},
): any {
  const figures = views.createFigures(job, output, { ...SCREEN_LIMITS, ...limits });
  return figures.find(({ kind }) => kind.name === name)!.data;
}

const sum = (values: Float64Array) => values.reduce((total, value) => total + value, 0);

test('the jobs create every figure kind, and an unknown job creates none', () => {
  const kinds = Object.entries(OUTPUTS).flatMap(([job, make]) =>
    views.createDefaultFigures(job, make(SMALL)).map(({ kind }) => kind),
  );
  expect(new Set(kinds)).toEqual(new Set<FigureKind>(views.figureKinds.values()));
  expect(views.createFigures('constructor', {})).toEqual([]);
});

test('an even sample has distinct indices, and all indices if they fit', () => {
  fc.assert(
    fc.property(fc.nat(3000), fc.nat(3000), (count, maxCount) => {
      const indices = sampleEvenly(count, maxCount);
      expect(new Set(indices).size).toBe(Math.min(count, maxCount));
      expect(indices.every(index => index >= 0 && index < count)).toBe(true);
    }),
    { seed: 0 },
  );
});

test('a downsampled mcDiv figure keeps true totals, and its sample does not follow the verdicts', () => {
  const output = createDetectOutput({ ...SMALL, metacells: 1000 });
  const downsampled = getData('mcdiv', 'detect', output, { points: 100 });
  expect(downsampled.metacells.label).toHaveLength(100);
  expect([
    downsampled.totalTrustworthy,
    downsampled.totalDubious,
    downsampled.totalUntested,
  ]).toEqual([749, 250, 1]);
  const verdict = output.table.verdict.map(value => (value === 'dubious' ? 'trustworthy' : value));
  const lenient = getData(
    'mcdiv',
    'detect',
    { ...output, table: { ...output.table, verdict } },
    { points: 100 },
  );
  expect(lenient.metacells.label).toEqual(downsampled.metacells.label);
});

test('a centroid uses all cells with coordinates, regardless of downsampling', () => {
  const x = Float32Array.of(1, 3, NaN, 100, 7);
  const output = {
    ...createDetectOutput({ ...SMALL, metacells: 2 }),
    membership: Int32Array.of(0, 0, 0, -1, 1),
    cellMap: { name: 'UMAP', x, y: x.map(value => -value) },
  };
  const { metacells, cells } = getData('embedding', 'detect', output, { cells: 1 });
  expect([...metacells.x, ...metacells.y]).toEqual([2, 7, -2, -7]);
  expect(cells.x).toHaveLength(1);
});

test('histograms count every metacell once', () => {
  const shape = { ...SMALL, metacells: 1000 };
  for (const { bins } of getData('distributions', 'detect', createDetectOutput(shape)).histograms) {
    expect([sum(bins.count), sum(bins.dubious)]).toEqual([1000, 250]);
  }
  const output = OUTPUTS.partition({ ...SMALL, metacells: 3 });
  const table = { ...output.table, purity: Float64Array.of(0.15, 1, NaN) };
  const { count } = getData('distributions', 'partition', { ...output, table }).histograms[2].bins;
  expect(range(20).filter(bin => count[bin])).toEqual([3, 19]);
});

test("a pair's scatter has its condition's profiles and correlations", () => {
  const output = createCoexpressionOutput(SMALL);
  const { profiles, all } = output.correlations[1];
  const pair = createPairFigure(output, ['n5', 'n2'], 1)!.data;
  expect([pair.metacells.x[3], pair.metacells.y[3]]).toEqual([
    profiles.values[29],
    profiles.values[26],
  ]);
  expect([pair.condition, pair.rAll]).toEqual(['n1', all[5 * 8 + 2]]);
  expect(createPairFigure(output, ['n5', 'absent'])).toBeNull();
});

/** The height of the first merge that holds both genes. */
function getCopheneticHeight(
  { left, right, height, order }: GeneTree,
  a: number,
  b: number,
): number {
  const leaves = range(order.length).map(gene => [gene]);
  height.forEach((_, merge) => leaves.push([...leaves[left[merge]], ...leaves[right[merge]]]));
  return height[leaves.findIndex(held => held.includes(a) && held.includes(b)) - order.length];
}

test('the genes of a dendrogram meet at their true heights, downsampled or not', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 2, max: 40 }),
      fc.integer({ min: 2, max: 40 }),
      fc.nat(),
      (genes, leaves, seed) => {
        const tree = createRandomTree(genes, seed);
        const output = { ...createNetworkOutput({ ...SMALL, genes, prefix: '' }), tree };
        const { name, meetsNext } = getData('dendrogram', 'network', output, { leaves }).genes;
        const expected = name
          .slice(1)
          .map((next, index) => getCopheneticHeight(tree, +name[index], +next));
        expect([...meetsNext]).toEqual([...expected, NaN]);
      },
    ),
    { seed: 0 },
  );
});

test("a tree's outline visits each leaf from its branch", () => {
  const outline = traceOutline(Float64Array.of(2, 5, NaN), 1).map(({ x, y }) => `${x},${y}`);
  expect(outline.join(' ')).toBe('1,5 0.5,2 0.5,1 1.5,2 1.5,1 1,2 2.5,5 2.5,4 1.75,5');
});

test('a soft threshold with a positive slope has a negative fit', () => {
  const { fit } = getData('softThreshold', 'network', createNetworkOutput(SMALL)).rows;
  expect([fit[1], fit[3]]).toEqual([-0.5, 0.75]);
});

test("the dot plot has each module's significant sets, and their tests in every module", () => {
  const { geneSets, tests } = getData('enrichment', 'enrichment', createEnrichmentOutput(SMALL));
  expect(geneSets).toEqual(['n0', 'n1', 'n2', 'n3']);
  expect([...tests.module]).toEqual([0, 0, 0, 0, 1, 1, 1, 2, 2]);
  const { rank, found } = getData(
    'interactions',
    'enrichment',
    createEnrichmentOutput(SMALL),
  ).curve;
  expect([rank[1], found[1], rank.at(-1), found.at(-1)]).toEqual([5, 2, 1000, 5]);
});
