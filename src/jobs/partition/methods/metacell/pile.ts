// MetaCell on one pile: the cells whose graph one task builds.
import { quantile, sum } from 'd3-array';
import { withArena } from '../../../../engine/core/kernels/arena';
import type { Counts } from '../../../../engine/core/matrix/csr';
import { deriveSeed, Random } from '../../../../engine/core/stats/random';
import { defineCellTask } from '../../../../engine/execution/task';
import type { PileInput } from '../metacell2/pile';
import { extractFeatures, type FeatureRule } from '../rank-graph/features';
import { searchGamma } from '../rank-graph/gamma-search';
import type { DirectedGraph, EdgeList } from '../rank-graph/graph';
import {
  extractHighGenes,
  getLabelCount,
  listMembers,
  selectCells,
} from '../rank-graph/metacell-counts';
import { BalancedRanks } from '../rank-graph/ranks';
import { Consensus, createRankedGraph } from './consensus';
import { coverGraph } from './cover';
import { findSplitClusters } from './split';

const OUTLIER_LABEL = -2;
const FEATURE_RULE: FeatureRule = {
  minTotal: 50,
  minThirdCount: 3,
  pseudocount: 10,
  minRelativeVariance: 0.08,
  usesRawCounts: true,
};
const MAX_NEIGHBOR_COUNT = 1024;
const GAMMA_TOLERANCE = 0.1;
/** The resample count is this divided by the mean degree, within the next two bounds. */
const RESAMPLE_BUDGET = 5000;
const MIN_RESAMPLES = 25;
const MAX_RESAMPLES = 100;
const MIN_OUTLIER_FOLD = 8;
const MAX_OUTLIER_FRACTION = 0.25;

/** A cover at a lower gamma leaves many cells without an edge, so they become single-cell metacells. */
const MIN_OUTLIER_GAMMA = 4;

function coverPile(graph: DirectedGraph, { gamma, seed }: PileInput): Int32Array {
  const labels = coverGraph(graph, new Random(seed));
  let nextLabel = getLabelCount(labels);
  return gamma < MIN_OUTLIER_GAMMA
    ? labels.map(label => (label < 0 ? nextLabel++ : label))
    : labels;
}

/** Returns the edges for the K at which one cover of the whole graph reaches gamma. */
function selectEdgesForGamma(counts: Counts, input: PileInput): EdgeList {
  const { gamma } = input;
  return withArena(arena => {
    const features = extractFeatures(arena, counts, input.librarySizes, {
      ...input,
      rule: FEATURE_RULE,
    });
    const ranks = new BalancedRanks(arena, features, false);
    const allCells = new Uint8Array(counts.rows).fill(1);
    const max = Math.min(counts.rows - 1, MAX_NEIGHBOR_COUNT);
    const search = { gamma, initial: 3 * gamma, min: 1, max, tolerance: GAMMA_TOLERANCE };
    const { parameter } = searchGamma(search, k =>
      coverPile(createRankedGraph(ranks.selectEdges(k, 0), allCells, Infinity), input),
    );
    return ranks.selectEdges(parameter, 0);
  });
}

/** Returns each cell's highest (1 + count) / (1 + expected count), among the genes that can reach the minimum. */
function computeMaxFolds(counts: Counts, librarySizes: Float64Array): Float64Array {
  const folds = new Float64Array(counts.rows);
  const totalSize = sum(librarySizes);
  for (const column of extractHighGenes(counts, MIN_OUTLIER_FOLD - 1).values()) {
    const fraction = sum(column) / totalSize;
    for (let cell = 0; cell < counts.rows; cell++)
      folds[cell] = Math.max(folds[cell], (1 + column[cell]) / (1 + librarySizes[cell] * fraction));
  }
  return folds;
}

/** Splits heterogeneous metacells and marks outlier cells, in place. */
function refineLabels(counts: Counts, input: PileInput, labels: Int32Array): Int32Array {
  const excludedGenes = new Set(input.excludedGenes);
  const folds = new Float64Array(counts.rows);
  let nextLabel = getLabelCount(labels);
  for (const cells of listMembers(labels)) {
    const metacellCounts = selectCells(counts, cells);
    const sizes = Float64Array.from(cells, cell => input.librarySizes[cell]);
    computeMaxFolds(metacellCounts, sizes).forEach((fold, row) => (folds[cells[row]] = fold));
    const seed = deriveSeed(input.seed, [cells[0]]);
    for (const rows of findSplitClusters(metacellCounts, sizes, excludedGenes, seed)) {
      for (const row of rows) [labels[cells[row]], folds[cells[row]]] = [nextLabel, 0];
      nextLabel++;
    }
  }
  const maxFold = Math.max(MIN_OUTLIER_FOLD, quantile(folds, 1 - MAX_OUTLIER_FRACTION)!);
  return labels.map((label, cell) => (folds[cell] > maxFold ? OUTLIER_LABEL : label));
}

/** Returns a metacell label for each cell, -1 if it is not covered, or `OUTLIER_LABEL`. */
export const coverPileTask = defineCellTask('metacellPile', (input: PileInput, counts) => {
  const { gamma, seed } = input;
  const edges = selectEdgesForGamma(counts, input);
  const budgetedCount = Math.round((RESAMPLE_BUDGET * counts.rows) / edges.length);
  const resampleCount = Math.max(MIN_RESAMPLES, Math.min(MAX_RESAMPLES, budgetedCount));
  const consensus = new Consensus(edges, resampleCount, new Random(seed));
  const search = { gamma, initial: gamma, min: 0, max: counts.rows, tolerance: GAMMA_TOLERANCE };
  return searchGamma(search, k =>
    refineLabels(counts, input, coverPile(consensus.createGraph(k), input)),
  ).labels;
});
