// MetaCell's graph cover: seeds dense subgraphs, and then moves single cells between them.
import { range } from '../../../../engine/core/matrix/csr';
import type { Random } from '../../../../engine/core/stats/random';
import { type DirectedGraph, UncoveredCells } from '../rank-graph/graph';

/** After this many rejected draws, the candidate list and its maximum degree are refreshed. */
const MAX_REJECTIONS = 64;
const FREE_MOVE_COUNT = 10;
/** Each move after `FREE_MOVE_COUNT` multiplies the cell's score for staying by this. */
const STAY_BONUS = 1.05;

/**
 * Draws seed cells in proportion to their uncovered in-degree, by rejection. Each takes those
 * neighbors. Returns the number of seeds, and the weight from each covered cell to its seed cell.
 */
function addSeeds(graph: DirectedGraph, labels: Int32Array, random: Random) {
  const uncovered = new UncoveredCells(graph, labels);
  const { inDegrees } = uncovered;
  const seedWeights = new Float32Array(graph.cellCount);
  const isCandidate = (cell: number) => labels[cell] < 0 && inDegrees[cell] > 0;
  let seedCount = 0;
  for (let cells = range(0, graph.cellCount); (cells = cells.filter(isCandidate)).length > 0;) {
    const maxDegree = cells.reduce((highest, cell) => Math.max(highest, inDegrees[cell]), 0);
    for (let rejectionCount = 0; rejectionCount < MAX_REJECTIONS; rejectionCount++) {
      const cell = cells[random.integerBelow(cells.length)];
      if (labels[cell] >= 0 || random.integerBelow(maxDegree) >= inDegrees[cell]) continue;
      const entries = uncovered.listInEntries(cell);
      for (const entry of entries) seedWeights[graph.neighbors[entry]] = graph.inWeights[entry];
      uncovered.addSeed(cell, entries, seedCount++);
      rejectionCount = 0;
    }
  }
  return { seedCount, seedWeights };
}

/** Gives each uncovered cell the label of the seed cell to which it has the heaviest two-edge path. */
function attachUncovered(
  graph: DirectedGraph,
  labels: Int32Array,
  seedWeights: Float32Array,
): void {
  const { indptr, neighbors, outWeights } = graph;
  const seedLabels = labels.slice();
  for (let cell = 0; cell < graph.cellCount; cell++) {
    if (seedLabels[cell] >= 0) continue;
    for (let entry = indptr[cell], best = 0; entry < indptr[cell + 1]; entry++) {
      const neighbor = neighbors[entry];
      const weight = outWeights[entry] + seedWeights[neighbor];
      if (outWeights[entry] === 0 || seedLabels[neighbor] < 0 || weight <= best) continue;
      best = weight;
      labels[cell] = seedLabels[neighbor];
    }
  }
}

/**
 * Moves each cell to the cluster with the highest product of its mean weights to and from that
 * cluster. A cell is visited again only after one of its neighbors has moved.
 */
function moveCells(
  graph: DirectedGraph,
  labels: Int32Array,
  labelCount: number,
  random: Random,
): void {
  const { cellCount, indptr, neighbors, outWeights, inWeights } = graph;
  const sizes = new Int32Array(labelCount);
  for (const label of labels) if (label >= 0) sizes[label]++;
  const [outSums, inSums] = [new Float64Array(labelCount), new Float64Array(labelCount)];
  const adjacentLabels = new Int32Array(labelCount);
  const [moveCounts, bonuses] = [new Int32Array(cellCount), new Float64Array(cellCount).fill(1)];

  const findBestLabel = (cell: number): number => {
    let adjacentCount = 0;
    for (let entry = indptr[cell], end = indptr[cell + 1]; entry < end; entry++) {
      const label = labels[neighbors[entry]];
      if (label < 0) continue;
      if (outSums[label] + inSums[label] === 0) adjacentLabels[adjacentCount++] = label;
      outSums[label] += outWeights[entry];
      inSums[label] += inWeights[entry];
    }
    const current = labels[cell];
    let best = current;
    let bestScore =
      current < 0 ? 0 : (bonuses[cell] * outSums[current] * inSums[current]) / sizes[current] ** 2;
    for (let index = 0; index < adjacentCount; index++) {
      const label = adjacentLabels[index];
      const score = (outSums[label] * inSums[label]) / (sizes[label] + 1) ** 2;
      outSums[label] = inSums[label] = 0;
      if (label === current || score <= bestScore) continue;
      best = label;
      bestScore = score;
    }
    return best;
  };

  const isPending = new Uint8Array(cellCount).fill(1);
  for (const order = range(0, cellCount); isPending.includes(1);) {
    for (const cell of random.shuffle(order.filter(cell => isPending[cell]))) {
      isPending[cell] = 0;
      const label = findBestLabel(cell);
      if (label === labels[cell]) continue;
      if (labels[cell] >= 0) sizes[labels[cell]]--;
      sizes[(labels[cell] = label)]++;
      if (++moveCounts[cell] > FREE_MOVE_COUNT) bonuses[cell] *= STAY_BONUS;
      for (let entry = indptr[cell]; entry < indptr[cell + 1]; entry++)
        isPending[neighbors[entry]] = 1;
    }
  }
}

/** Returns a label for each cell, or -1 for a cell that has no edge to any cluster. */
export function coverGraph(graph: DirectedGraph, random: Random): Int32Array {
  const labels = new Int32Array(graph.cellCount).fill(-1);
  const { seedCount, seedWeights } = addSeeds(graph, labels, random);
  attachUncovered(graph, labels, seedWeights);
  moveCells(graph, labels, seedCount, random);
  return labels;
}
