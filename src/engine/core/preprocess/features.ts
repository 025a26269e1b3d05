import { exp, log } from '../kernels/math';
import { range } from '../matrix/csr';
import { fitLoess } from '../stats/loess';
import type { CountStatistics } from './count-statistics';

/** Genes, chromatin peaks, or antibody-derived tags. */
export type Modality = 'rna' | 'atac' | 'adt';

/** Seurat's vst: each gene's variance after standardizing by the trend and clipping at sqrt(n). */
export function computeStandardizedVariance(statistics: CountStatistics): Float64Array {
  const { cellCount: cells, geneCount: genes, totals, squares } = statistics;
  const mean = totals.map(total => total / cells);
  const scatter = squares.map((square, gene) => square - totals[gene] * mean[gene]);
  const varying = range(0, genes).filter(gene => scatter[gene] > 1e-12 * squares[gene]);
  const expected = new Float64Array(genes).fill(Infinity);
  if (varying.length > 0) {
    const trend = fitLoess(
      new Float64Array(varying).map(gene => log(mean[gene])),
      new Float64Array(varying).map(gene => log(scatter[gene] / (cells - 1))),
      0.3,
    );
    varying.forEach((gene, i) => (expected[gene] = exp(trend[i])));
  }
  const clipped = new Float64Array(genes);
  statistics.forEachCount((gene, value, frequency) => {
    const excess = (value - mean[gene]) ** 2 - cells * expected[gene];
    // Rounding to float32 makes the float64 sum exact, so cell order cannot change a tie.
    if (excess > 0 && value > mean[gene]) clipped[gene] += frequency * Math.fround(excess);
  });
  return scatter.map((sum, gene) => (sum - clipped[gene]) / (cells - 1) / expected[gene] || 0);
}

/** The indices of the `count` highest positive scores, descending. Ties keep index order. */
export function selectTopIndices(scores: Float64Array, count: number): Int32Array {
  return range(0, scores.length)
    .filter(i => scores[i] > 0)
    .sort((i, j) => scores[j] - scores[i] || i - j)
    .slice(0, count);
}

const rankings = new WeakMap<CountStatistics, Partial<Record<Modality, Int32Array>>>();

/** Ranks all features. The ranking is cached for as long as `statistics` is. */
function rankFeatures(statistics: CountStatistics, modality: Modality): Int32Array {
  const cached = rankings.get(statistics) ?? {};
  rankings.set(statistics, cached);
  return (cached[modality] ??= selectTopIndices(
    modality === 'rna' ? computeStandardizedVariance(statistics) : statistics.totals,
    statistics.geneCount,
  ));
}

/** The `count` most variable genes, or the peaks or antibodies with the highest totals. */
export function selectFeatures(
  statistics: CountStatistics,
  modality: Modality,
  count: number,
  excluded: Iterable<number> = [],
): Int32Array {
  const skipped = new Set(excluded);
  const all = rankFeatures(statistics, modality);
  return (skipped.size > 0 ? all.filter(gene => !skipped.has(gene)) : all).slice(0, count);
}
