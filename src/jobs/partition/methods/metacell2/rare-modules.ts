// Rare gene modules mark cell types that are too rare to form a metacell in any random pile.
import { sum } from 'd3-array';
import { range } from '../../../../engine/core/matrix/csr';
import { computeAverageLinkage, createRowDistances } from '../../../../engine/core/stats/linkage';
import { BLOCK_CELLS } from '../../../../engine/execution/counts-source';
import { defineCellTask, defineTask } from '../../../../engine/execution/task';
import type { Study } from '../../partitioner';
import { extractHighGenes } from '../rank-graph/metacell-counts';

const MAX_GENE_CELL_FRACTION = 0.001;
const MIN_GENE_MAXIMUM = 7;
const MAX_CANDIDATE_COUNT = 500;
const MIN_MODULE_SIMILARITY = 0.1;
const MIN_MODULE_GENES = 4;
const MIN_RELATED_FOLD = 128;
/** A related gene may not multiply the number of the module's cells by more than this. */
const MAX_RELATED_GROWTH = 4;
const MIN_MODULE_COUNT = 4;
const MIN_MODULE_CELLS = 12;
/** Half a metacell of 48 cells in a pile of 8,000. */
const MAX_MODULE_CELL_FRACTION = 0.003;

/** The non-zero counts of one gene, by row index in the AnnData. */
type Column = Map<number, number>;

const readColumnsTask = defineCellTask('readSparseColumns', (genes: Int32Array, counts) => {
  const columnIndices = new Int32Array(counts.columns).fill(-1);
  genes.forEach((gene, index) => (columnIndices[gene] = index));
  const entries: [column: number, row: number, count: number][] = [];
  for (let row = 0; row < counts.rows; row++) {
    for (let entry = counts.indptr[row]; entry < counts.indptr[row + 1]; entry++) {
      const column = columnIndices[counts.indices[entry]];
      if (column >= 0) entries.push([column, row, counts.values[entry]]);
    }
  }
  return entries;
});

const sumHighGenesTask = defineCellTask('sumHighGenes', (_: null, counts) =>
  Array.from(extractHighGenes(counts, MIN_GENE_MAXIMUM), ([gene, column]) => [gene, sum(column)]),
);

async function readColumns(
  { context }: Study,
  cells: Int32Array,
  genes: Int32Array,
): Promise<Column[]> {
  const blocks = Array.from({ length: Math.ceil(cells.length / BLOCK_CELLS) }, (_, block) =>
    cells.slice(block * BLOCK_CELLS, (block + 1) * BLOCK_CELLS),
  );
  const outputs = await context.map('Finding rare gene modules', blocks, block =>
    context.runOnCells(readColumnsTask, block, genes),
  );
  const columns = Array.from(genes, (): Column => new Map());
  outputs.forEach((entries, block) => {
    for (const [column, row, count] of entries) columns[column].set(blocks[block][row], count);
  });
  return columns;
}

/** Converts a matrix of the products of vectors of `length` values, with sums `totals`, to correlations. */
function convertToCorrelations(products: number[][], totals: number[], length: number): number[][] {
  const getScatter = (a: number, b: number) => products[a][b] - (totals[a] * totals[b]) / length;
  return products.map((row, a) =>
    row.map((_, b) => getScatter(a, b) / Math.sqrt(getScatter(a, a) * getScatter(b, b)) || 0),
  );
}

/** Clusters genes by the correlation of their correlations, and returns the modules' column indices. */
const clusterGenesTask = defineTask(
  'clusterRareGenes',
  ({ columns, cellCount }: { columns: [number, number][][]; cellCount: number }): number[][] => {
    const maps = columns.map(entries => new Map(entries));
    const correlations = convertToCorrelations(
      columns.map(entries =>
        maps.map(other => sum(entries, ([cell, count]) => count * (other.get(cell) ?? 0))),
      ),
      maps.map(column => sum(column.values())),
      cellCount,
    );
    const similarities = convertToCorrelations(
      correlations.map(a =>
        correlations.map(b => a.reduce((total, x, index) => total + x * b[index], 0)),
      ),
      correlations.map(row => sum(row)),
      columns.length,
    );
    const distances = createRowDistances((a, b) => 1 - similarities[a][b]);
    const { left, right, height } = computeAverageLinkage(columns.length, distances);
    const clusters = new Map(columns.map((_, gene) => [-gene - 1, [gene]]));
    for (let step = 0; height[step] <= 1 - MIN_MODULE_SIMILARITY; step++) {
      clusters.set(step + 1, [...clusters.get(left[step])!, ...clusters.get(right[step])!]);
      clusters.delete(left[step]);
      clusters.delete(right[step]);
    }
    return [...clusters.values()].filter(genes => genes.length >= MIN_MODULE_GENES);
  },
);

/** Returns the ascending cells whose counts in `columns` sum to at least `minCount`. */
function listModuleCells(columns: Column[], minCount: number): Int32Array {
  const totals: Column = new Map();
  for (const column of columns)
    for (const [cell, count] of column) totals.set(cell, (totals.get(cell) ?? 0) + count);
  return Int32Array.from(totals.keys().filter(cell => totals.get(cell)! >= minCount)).sort();
}

/** Returns the genes that are enriched in `moduleCells`, relative to all other cells. */
async function findRelatedGenes(
  { context, statistics }: Study,
  moduleCells: Int32Array,
): Promise<number[]> {
  const otherCount = statistics.cellCount - moduleCells.length;
  const totals = await context.runOnCells(sumHighGenesTask, moduleCells, null);
  return totals
    .filter(
      ([gene, total]) =>
        total * otherCount >=
        MIN_RELATED_FOLD * (statistics.totals[gene] - total) * moduleCells.length,
    )
    .map(([gene]) => gene);
}

function selectCandidateGenes({ statistics, options }: Study): Int32Array {
  const { geneCount, cellCount, detected } = statistics;
  const isHigh = new Uint8Array(geneCount);
  statistics.forEachCount((gene, count) => {
    if (count >= MIN_GENE_MAXIMUM) isHigh[gene] = 1;
  });
  for (const gene of options.excludedGenes) isHigh[gene] = 0;
  return range(0, geneCount)
    .filter(gene => isHigh[gene] && detected[gene] <= MAX_GENE_CELL_FRACTION * cellCount)
    .sort((a, b) => detected[a] - detected[b] || a - b)
    .slice(0, MAX_CANDIDATE_COUNT);
}

/** Returns the cells of each rare gene module among `cells`. The lists are ascending and disjoint. */
export async function findRareModuleCells(study: Study, cells: Int32Array): Promise<Int32Array[]> {
  const candidates = selectCandidateGenes(study);
  if (candidates.length < MIN_MODULE_GENES) return [];
  const columns = await readColumns(study, cells, candidates);
  const input = { columns: columns.map(column => [...column]), cellCount: cells.length };
  const modules = [];
  for (const indices of await study.context.run(clusterGenesTask, input)) {
    const moduleColumns = indices.map(index => columns[index]);
    const expressingCells = listModuleCells(moduleColumns, 0);
    if (expressingCells.length === 0) continue;
    const skipped = new Set([
      ...indices.map(index => candidates[index]),
      ...study.options.excludedGenes,
    ]);
    const related = (await findRelatedGenes(study, expressingCells)).filter(
      gene => !skipped.has(gene),
    );
    modules.push({ moduleColumns, related });
  }
  const relatedGenes = Int32Array.from(new Set(modules.flatMap(({ related }) => related)));
  const relatedColumns =
    relatedGenes.length > 0 ? await readColumns(study, cells, relatedGenes) : [];

  const assigned = new Set<number>();
  const maxCellCount = MAX_MODULE_CELL_FRACTION * cells.length;
  return modules.flatMap(({ moduleColumns, related }) => {
    const listCells = (added: Column[]) =>
      listModuleCells([...moduleColumns, ...added], MIN_MODULE_COUNT);
    const growthLimit = MAX_RELATED_GROWTH * listCells([]).length;
    const added = related
      .map(gene => relatedColumns[relatedGenes.indexOf(gene)])
      .filter(column => listCells([column]).length <= growthLimit);
    const members = listCells(added).filter(cell => !assigned.has(cell));
    if (members.length < MIN_MODULE_CELLS || members.length > maxCellCount) return [];
    for (const cell of members) assigned.add(cell);
    return [members];
  });
}
