// The downsampling and feature selection of MetaCell and MetaCell2.
import { median, quantile } from 'd3-array';
import type { Arena } from '../../../../engine/core/kernels/arena';
import { log } from '../../../../engine/core/kernels/math';
import { kernels } from '../../../../engine/core/kernels/wasm';
import { type ArenaCsr, loadCsr, selectColumns } from '../../../../engine/core/matrix/arena-csr';
import { type Counts, range } from '../../../../engine/core/matrix/csr';
import { selectTopIndices } from '../../../../engine/core/preprocess/features';

/** The thresholds for a feature gene, on the downsampled counts. */
export interface FeatureRule {
  readonly minTotal: number;
  /** The minimum of the gene's third-highest count. */
  readonly minThirdCount: number;
  /** Divided by the cell count, and added to the variance and to the mean. */
  readonly pseudocount: number;
  /** The minimum of log2(variance / mean), relative to the median of genes with a similar mean. */
  readonly minRelativeVariance: number;
  /** Whether cells are compared on the raw counts of the features, instead of the downsampled ones. */
  readonly usesRawCounts: boolean;
}

const MIN_DOWNSAMPLED_SIZE = 750;
/** The genes on each side of the sliding median. */
const WINDOW_RADIUS = 50;
/** `minRelativeVariance` is lowered until this many genes pass. */
const MIN_FEATURE_COUNT = 100;
/** If fewer genes pass `minTotal` and `minThirdCount`, as in a small group, both are ignored. */
const MIN_ELIGIBLE_COUNT = 10;

function computeGeneMoments({ rows, columns, indptr, indices, values }: ArenaCsr, count: number) {
  const [totals, squares, highCellCounts] = [0, 0, 0].map(() => new Float64Array(columns));
  const [genes, counts] = [indices.view, values.view];
  for (let entry = 0, end = indptr.view[rows]; entry < end; entry++) {
    const value = counts[entry];
    totals[genes[entry]] += value;
    squares[genes[entry]] += value * value;
    if (value >= count) highCellCounts[genes[entry]]++;
  }
  return { totals, squares, highCellCounts };
}

function selectFeatureGenes(
  matrix: ArenaCsr,
  rule: FeatureRule,
  excludedGenes: Int32Array,
): Int32Array {
  const { totals, squares, highCellCounts } = computeGeneMoments(matrix, rule.minThirdCount);
  const genes = selectTopIndices(totals, totals.length).reverse();
  const ratios = new Float64Array(genes).map(gene => {
    const scatter = Math.max(squares[gene] - totals[gene] ** 2 / matrix.rows, 1e-9);
    return log((scatter + rule.pseudocount) / (totals[gene] + rule.pseudocount)) / Math.LN2;
  });
  const excluded = new Set(excludedGenes);
  const included = range(0, genes.length).filter(index => !excluded.has(genes[index]));
  const eligible = included.filter(
    index => totals[genes[index]] >= rule.minTotal && highCellCounts[genes[index]] >= 3,
  );
  const isRelaxed = eligible.length < MIN_ELIGIBLE_COUNT;
  const candidates = isRelaxed ? included.slice(-10 * MIN_FEATURE_COUNT) : eligible;
  const ranked = Array.from(candidates, index => {
    const window = ratios
      .slice(Math.max(0, index - WINDOW_RADIUS), index + WINDOW_RADIUS + 1)
      .sort();
    return { gene: genes[index], relativeVariance: ratios[index] - window[window.length >> 1] };
  }).sort((a, b) => b.relativeVariance - a.relativeVariance);
  const selected = ranked.filter(
    ({ relativeVariance }, rank) =>
      rank < MIN_FEATURE_COUNT || relativeVariance >= rule.minRelativeVariance,
  );
  return Int32Array.from(selected, ({ gene }) => gene).sort();
}

/** Selects the feature genes on downsampled counts, and returns their columns. */
export function extractFeatures(
  arena: Arena,
  counts: Counts,
  librarySizes: Float64Array,
  { rule, excludedGenes, seed }: { rule: FeatureRule; excludedGenes: Int32Array; seed: number },
): ArenaCsr {
  const matrix = loadCsr(arena, counts);
  const lowSize = Math.max(MIN_DOWNSAMPLED_SIZE, quantile(librarySizes, 0.05)!);
  const target = Math.max(1, Math.min(median(librarySizes)!, lowSize));
  kernels.downsampleRows(matrix.indptr.ptr, matrix.values.ptr, matrix.rows, target, seed);
  const genes = selectFeatureGenes(matrix, rule, excludedGenes);
  if (rule.usesRawCounts) matrix.values.view.set(counts.values);
  return selectColumns(arena, matrix, genes);
}
