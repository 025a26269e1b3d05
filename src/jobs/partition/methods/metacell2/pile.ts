// MetaCell2 on one pile: the cells whose graph one task builds.
import { mean, median, quantile, sum } from 'd3-array';
import { withArena } from '../../../../engine/core/kernels/arena';
import type { Counts } from '../../../../engine/core/matrix/csr';
import { Random } from '../../../../engine/core/stats/random';
import { defineCellTask } from '../../../../engine/execution/task';
import { getMetacellCount } from '../../partitioner';
import { extractFeatures, type FeatureRule } from '../rank-graph/features';
import { searchGamma } from '../rank-graph/gamma-search';
import type { DirectedGraph } from '../rank-graph/graph';
import { listMembers, selectCells, sumColumns } from '../rank-graph/metacell-counts';
import { BalancedRanks } from '../rank-graph/ranks';
import { computeCandidates } from './candidates';
import { removeDeviants } from './deviants';
import { createSizeTargets, type SizeTargets } from './targets';

/** The input of a task that partitions one pile. */
export interface PileInput {
  readonly librarySizes: Float64Array;
  readonly excludedGenes: Int32Array;
  readonly gamma: number;
  readonly seed: number;
}

const DEVIANT_LABEL = -1;
const DISSOLVED_LABEL = -2;

const FEATURE_RULE: FeatureRule = {
  minTotal: 50,
  minThirdCount: 4,
  pseudocount: 0,
  minRelativeVariance: 0.1,
  usesRawCounts: false,
};
export const MIN_NEIGHBOR_COUNT = 30;
/** Limits the term cells / gamma of K, which would make the graph dense at a small gamma. */
const MAX_SIZE_NEIGHBOR_COUNT = 256;
const MAX_NEIGHBOR_COUNT = 1024;
const MIN_OUT_DEGREE = 2;
const GAMMA_TOLERANCE = 0.25;
/** A small metacell is kept if a gene differs from the pile by this factor. */
const CONVINCING_FOLD = 8;

function getNeighborCount(weights: Float64Array, gamma: number): number {
  const targetWeight = gamma * mean(weights)!;
  const count = Math.max(
    MIN_NEIGHBOR_COUNT,
    Math.min(MAX_SIZE_NEIGHBOR_COUNT, weights.length / gamma),
    (2 * targetWeight) / median(weights)!,
    targetWeight / quantile(weights, 0.1)!,
  );
  return Math.round(Math.min(count, MAX_NEIGHBOR_COUNT));
}

/** Rounds up to a multiple of 2^-20, so that float32 sums of weights are exact and return to 0. */
function roundWeight(weight: number): number {
  return Math.ceil(weight * 2 ** 20) / 2 ** 20;
}

/** Returns the graph in which the weights out of each cell sum to 1. `weights` sets its degree. */
export function buildPileGraph(
  counts: Counts,
  input: PileInput,
  weights = input.librarySizes,
): DirectedGraph {
  const edges = withArena(arena => {
    const features = extractFeatures(arena, counts, input.librarySizes, {
      ...input,
      rule: FEATURE_RULE,
    });
    const ranks = new BalancedRanks(arena, features, true);
    return ranks.selectEdges(getNeighborCount(weights, input.gamma), MIN_OUT_DEGREE);
  });
  // Each cell's best edge is also kept in reverse.
  for (let edge = 0, end = edges.length; edge < end; edge++) {
    if (edge === 0 || edges.sources[edge] !== edges.sources[edge - 1])
      edges.add(edges.targets[edge], edges.sources[edge], edges.weights[edge]);
  }
  const graph = edges.createGraph();
  const { indptr, neighbors, outWeights, inWeights } = graph;
  const totals = new Float64Array(counts.rows);
  for (let cell = 0; cell < counts.rows; cell++)
    for (let entry = indptr[cell]; entry < indptr[cell + 1]; entry++)
      totals[cell] += outWeights[entry];
  for (let cell = 0; cell < counts.rows; cell++) {
    for (let entry = indptr[cell]; entry < indptr[cell + 1]; entry++) {
      outWeights[entry] = roundWeight(outWeights[entry] / totals[cell]);
      inWeights[entry] = roundWeight(inWeights[entry] / totals[neighbors[entry]]);
    }
  }
  return graph;
}

function hasConvincingGene(counts: Counts, cells: Int32Array, pileTotals: Float64Array): boolean {
  const totals = sumColumns(selectCells(counts, cells));
  const scale = sum(totals) / sum(pileTotals);
  return totals.some((total, gene) => {
    const fold = (total + 1) / (scale * pileTotals[gene] + 1);
    return Math.max(fold, 1 / fold) >= CONVINCING_FOLD;
  });
}

/** Returns the labels of `candidates` after deviant cells and small metacells are removed. */
function removeOutliers(counts: Counts, targets: SizeTargets, candidates: Int32Array): Int32Array {
  const { weights, minSize, size, weight } = targets;
  const pileTotals = sumColumns(counts);
  const labels = new Int32Array(counts.rows).fill(DEVIANT_LABEL);
  removeDeviants(counts, weights, listMembers(candidates)).forEach((cells, label) => {
    const isKept =
      cells.length >= minSize &&
      (cells.length >= size.low ||
        sum(cells, cell => weights[cell]) >= weight.low ||
        hasConvincingGene(counts, cells, pileTotals));
    for (const cell of cells) labels[cell] = isKept ? label : DISSOLVED_LABEL;
  });
  return labels;
}

/** Returns a metacell label, `DEVIANT_LABEL` or `DISSOLVED_LABEL` for each cell. */
export const partitionPileTask = defineCellTask('metacell2Pile', (input: PileInput, counts) => {
  const { librarySizes, gamma, seed } = input;
  if (getMetacellCount(counts.rows, gamma) === 1)
    return removeOutliers(
      counts,
      createSizeTargets(librarySizes, gamma),
      new Int32Array(counts.rows),
    );
  const graph = buildPileGraph(counts, input);
  const search = { gamma, initial: gamma, min: 1, max: counts.rows, tolerance: GAMMA_TOLERANCE };
  return searchGamma(search, size => {
    const targets = createSizeTargets(librarySizes, size);
    return removeOutliers(counts, targets, computeCandidates(graph, targets, new Random(seed)));
  }).labels;
});
