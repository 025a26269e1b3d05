// Splits a metacell whose cells form separate dense clusters.
import { min, quantile, sum } from 'd3-array';
import { padToLanes, withArena } from '../../../../engine/core/kernels/arena';
import { kernels } from '../../../../engine/core/kernels/wasm';
import { loadCsr, selectColumns } from '../../../../engine/core/matrix/arena-csr';
import { type Counts, range } from '../../../../engine/core/matrix/csr';
import { extractHighGenes } from '../rank-graph/metacell-counts';
import { standardizeCells } from '../rank-graph/ranks';

const MIN_VARIANCE_RATIO = 1.2;
const PSEUDOCOUNT = 0.1;
const MIN_GENE_MAXIMUM = 3;
/** The selected genes must have this many counts above `MIN_GENE_MAXIMUM`. */
const MIN_HIGH_ENTRY_COUNT = 20;
const RADIUS_QUANTILE = 0.1;
const MIN_CORE_NEIGHBORS = 5;
const MIN_SPLIT_SIZE = 8;

function isVariable(column: Float32Array): boolean {
  const mean = sum(column) / column.length;
  const variance = sum(column, count => (count - mean) ** 2) / (column.length - 1);
  return variance + PSEUDOCOUNT > MIN_VARIANCE_RATIO * (mean + PSEUDOCOUNT);
}

/** Returns the rows of the cells' correlation matrix, or null if too few genes vary. */
function correlateCells(
  counts: Counts,
  depth: number,
  excludedGenes: Set<number>,
  seed: number,
): Float32Array[] | null {
  return withArena(arena => {
    const matrix = loadCsr(arena, counts);
    kernels.downsampleRows(matrix.indptr.ptr, matrix.values.ptr, matrix.rows, depth, seed);
    const highGenes = extractHighGenes({ ...counts, values: matrix.values.view }, MIN_GENE_MAXIMUM);
    const selected = [...highGenes].filter(
      ([gene, column]) => !excludedGenes.has(gene) && isVariable(column),
    );
    const highEntryCount = sum(selected, ([, column]) =>
      sum(column, count => Number(count > MIN_GENE_MAXIMUM)),
    );
    if (selected.length < 2 || highEntryCount < MIN_HIGH_ENTRY_COUNT) return null;
    const features = selectColumns(
      arena,
      matrix,
      Int32Array.from(selected, ([gene]) => gene),
    );
    const [rowCount, width] = [padToLanes(counts.rows), padToLanes(selected.length)];
    const points = arena.f32(standardizeCells(features, width, 1));
    const gram = arena.f32(rowCount * rowCount);
    kernels.computeGram(points.ptr, rowCount, width, gram.ptr);
    return Array.from({ length: counts.rows }, (_, row) =>
      gram.copy(row * rowCount, row * rowCount + counts.rows),
    );
  });
}

/** DBSCAN on 1 - correlation. Returns the clusters in the order of their discovery. */
function findDenseClusters(correlations: Float32Array[]): number[][] {
  const pairs = correlations.flatMap((row, cell) => [...row.subarray(0, cell)]);
  const threshold = quantile(pairs, 1 - RADIUS_QUANTILE)!;
  const cells = range(0, correlations.length);
  const neighborhoods = correlations.map(row => cells.filter(other => row[other] >= threshold));
  const isCore = (cell: number) => neighborhoods[cell].length >= MIN_CORE_NEIGHBORS;
  const unvisited = new Set(cells);
  const clusters: number[][] = [];
  for (const start of unvisited) {
    if (!isCore(start)) continue;
    unvisited.delete(start);
    const cluster = [start];
    for (const cell of cluster)
      if (isCore(cell))
        cluster.push(...neighborhoods[cell].filter(other => unvisited.delete(other)));
    clusters.push(cluster);
  }
  return clusters;
}

/** Returns the row indices of each cluster that leaves the metacell whose cells are `counts`. */
export function findSplitClusters(
  counts: Counts,
  librarySizes: Float64Array,
  excludedGenes: Set<number>,
  seed: number,
): number[][] {
  if (counts.rows < MIN_CORE_NEIGHBORS + MIN_SPLIT_SIZE) return [];
  const correlations = correlateCells(counts, min(librarySizes)!, excludedGenes, seed);
  const clusters = correlations ? findDenseClusters(correlations) : [];
  return clusters.slice(1).filter(cells => cells.length >= MIN_SPLIT_SIZE);
}
