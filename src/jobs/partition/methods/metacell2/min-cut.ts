import type { DirectedGraph } from '../rank-graph/graph';

export interface Cut {
  /** The cells on the side that has at most half of them. */
  readonly smallerSide: number[];
  /** The mean weight of the pairs across the cut, divided by the mean weight of all pairs. */
  readonly strength: number;
}

/** A dense symmetric weight matrix. Each vertex stands for a set of contracted cells. */
interface DenseGraph {
  readonly vertexCells: number[][];
  readonly weights: Float64Array;
}

function extractSubgraph(graph: DirectedGraph, cells: Int32Array): DenseGraph {
  const { indptr, neighbors, outWeights, inWeights } = graph;
  const vertices = new Int32Array(graph.cellCount).fill(-1);
  cells.forEach((cell, vertex) => (vertices[cell] = vertex));
  const weights = new Float64Array(cells.length ** 2);
  cells.forEach((cell, vertex) => {
    for (let entry = indptr[cell]; entry < indptr[cell + 1]; entry++) {
      const other = vertices[neighbors[entry]];
      if (other >= 0) weights[vertex * cells.length + other] = outWeights[entry] + inWeights[entry];
    }
  });
  return { vertexCells: Array.from(cells, cell => [cell]), weights };
}

function computeDegrees({ vertexCells: { length }, weights }: DenseGraph): Float64Array {
  const degrees = new Float64Array(length);
  for (let vertex = 0, entry = 0; vertex < length; vertex++)
    for (let other = 0; other < length; other++) degrees[vertex] += weights[entry++];
  return degrees;
}

/**
 * Contracts vertices that no cut below `bound` separates (Nagamochi and Ibaraki). In maximum-adjacency
 * order, a vertex's weight to its predecessors is at most its connectivity to the previous vertex.
 */
function contractVertices({ vertexCells, weights }: DenseGraph, bound: number): DenseGraph {
  const { length } = vertexCells;
  const adjacencies = new Float64Array(length);
  const merged = new Int32Array(length).fill(-1);
  const mergedCells: number[][] = [];
  for (let step = 0, vertex = 0; step < length; step++) {
    if (step === 0 || (adjacencies[vertex] < bound && step < length - 1)) mergedCells.push([]);
    merged[vertex] = mergedCells.length - 1;
    mergedCells.at(-1)!.push(...vertexCells[vertex]);
    let next = -1;
    for (let other = 0; other < length; other++) {
      if (merged[other] >= 0) continue;
      adjacencies[other] += weights[vertex * length + other];
      if (next < 0 || adjacencies[other] > adjacencies[next]) next = other;
    }
    vertex = next;
  }
  const mergedWeights = new Float64Array(mergedCells.length ** 2);
  for (let a = 0; a < length; a++) {
    for (let b = 0; b < length; b++) {
      if (merged[a] !== merged[b])
        mergedWeights[merged[a] * mergedCells.length + merged[b]] += weights[a * length + b];
    }
  }
  return { vertexCells: mergedCells, weights: mergedWeights };
}

/** Returns the minimum cut among at least 2 `cells`, with the weights of both directions summed. */
export function findMinCut(graph: DirectedGraph, cells: Int32Array): Cut {
  let dense = extractSubgraph(graph, cells);
  const meanWeight =
    computeDegrees(dense).reduce((a, b) => a + b) / (cells.length * (cells.length - 1));
  let minWeight = Infinity;
  let side: number[] = [];
  for (; dense.vertexCells.length > 1; dense = contractVertices(dense, minWeight)) {
    for (const [vertex, degree] of computeDegrees(dense).entries())
      if (degree < minWeight) [minWeight, side] = [degree, dense.vertexCells[vertex]];
    if (minWeight === 0) break;
  }
  const isSmaller = 2 * side.length <= cells.length;
  return {
    smallerSide: isSmaller ? side : [...new Set(cells).difference(new Set(side))],
    strength: minWeight / (side.length * (cells.length - side.length)) / meanWeight || 0,
  };
}
