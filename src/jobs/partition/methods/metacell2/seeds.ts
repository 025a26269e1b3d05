import { quickselect } from 'd3-array';
import { range } from '../../../../engine/core/matrix/csr';
import type { Random } from '../../../../engine/core/stats/random';
import { type DirectedGraph, UncoveredCells } from '../rank-graph/graph';
import { getLabelCount } from '../rank-graph/metacell-counts';

const MIN_DEGREE_QUANTILE = 0.85;
const MAX_DEGREE_QUANTILE = 0.95;

/**
 * Adds up to `seedCount` new labels among the cells with a negative label, in place. A seed is a cell
 * with many uncovered in-neighbors, together with the strongest of them.
 */
export function addSeeds(
  graph: DirectedGraph,
  labels: Int32Array,
  seedCount: number,
  random: Random,
): void {
  const { cellCount, inWeights } = graph;
  const uncovered = new UncoveredCells(graph, labels);
  const firstLabel = getLabelCount(labels);
  let cells = range(0, cellCount);
  for (let seed = 0; seed < seedCount; seed++) {
    cells = cells.filter(cell => labels[cell] < 0);
    if (cells.length === 0) return;
    const keys = cells.map(cell => uncovered.inDegrees[cell] * cellCount + cell);
    const fraction =
      MIN_DEGREE_QUANTILE + random.uniform() * (MAX_DEGREE_QUANTILE - MIN_DEGREE_QUANTILE);
    const rank = Math.floor(fraction * keys.length);
    const seedCell = quickselect(keys, rank)[rank] % cellCount;
    const entries = uncovered.listInEntries(seedCell).sort((a, b) => inWeights[b] - inWeights[a]);
    const size = Math.floor(cells.length / (seedCount - seed));
    uncovered.addSeed(seedCell, entries.slice(0, Math.max(0, size - 1)), firstLabel + seed);
  }
}
