import { mean } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import { computeAverageLinkage, createRowDistances } from '../../engine/core/stats/linkage';
import type { DenseExpression } from './pearson';
import { correlateGenesSimd } from './pearson-simd';

/** Default genes are chosen among this many of the most variable. */
export const CANDIDATE_COUNT = 600;
const MIN_DETECTION = 0.1;
/** A smaller change in a correlation does not show in a heatmap. */
const MIN_CORRELATION_CHANGE = 0.15;

/** The genes of the pairs whose correlation changes most without the dubious metacells. */
function findMostChangedGenes(
  expression: DenseExpression,
  all: Int32Array,
  trustworthy: Int32Array,
  columns: Int32Array,
): Set<number> {
  if (trustworthy.length === all.length) return new Set();
  const after = correlateGenesSimd(expression, trustworthy, columns);
  const change = correlateGenesSimd(expression, all, columns).map((r, i) => Math.abs(r - after[i]));
  const geneCount = columns.length;
  // A gene ranks by its greatest change, which it shares with its partner in that pair.
  const maxChanges = Array.from(columns, (_, gene) =>
    change.subarray(gene * geneCount, (gene + 1) * geneCount).reduce((a, b) => (b > a ? b : a), 0),
  );
  const ranked = range(0, geneCount)
    .filter(gene => maxChanges[gene] >= MIN_CORRELATION_CHANGE)
    .sort((a, b) => maxChanges[b] - maxChanges[a] || a - b);
  return new Set(ranked.map(gene => columns[gene]));
}

/**
 * Selects `count` genes of `expression`, whose columns are sorted by descending variability. Up to
 * half are those that dubious metacells affect most, and the rest are the most variable.
 */
export function selectGenes(
  expression: DenseExpression,
  trustworthy: Int32Array,
  count: number,
): { columns: Int32Array; changed: number } {
  const { genes, values } = expression;
  const all = range(0, values.length / genes);
  const candidates = range(0, genes);
  // The correlations of a gene that is rarely detected in `retainedRows` change by chance.
  const retainedRows = trustworthy.length > 0 ? trustworthy : all;
  const detected = candidates.filter(
    gene => mean(retainedRows, row => +(values[row * genes + gene] > 0))! >= MIN_DETECTION,
  );
  const changed = [...findMostChangedGenes(expression, all, trustworthy, detected)].slice(
    0,
    count >> 1,
  );
  const ranked = new Set([...changed, ...detected, ...candidates]);
  return { columns: Int32Array.from(ranked).slice(0, count), changed: changed.length };
}

/** The leaf order of average linkage on 1 - r, averaged over conditions. Constant genes are last. */
export function computeClusteredOrder(
  expression: DenseExpression,
  rowsByCondition: Int32Array[],
): Int32Array {
  const genes = range(0, expression.genes);
  const total = new Float32Array(genes.length ** 2);
  for (const rows of rowsByCondition) {
    correlateGenesSimd(expression, rows, genes).forEach((r, entry) => (total[entry] += r || 0));
  }
  const getSummedCorrelation = (a: number, b: number) => total[a * genes.length + b];
  const varying = genes.filter(gene => getSummedCorrelation(gene, gene) > 0);
  const { order } = computeAverageLinkage(
    varying.length,
    createRowDistances(
      (i, j) => 1 - getSummedCorrelation(varying[i], varying[j]) / rowsByCondition.length,
    ),
  );
  return Int32Array.from(new Set([...order.map(leaf => varying[leaf]), ...genes]));
}
