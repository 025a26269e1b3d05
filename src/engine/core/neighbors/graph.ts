import type { Csr } from '../matrix/csr';
import type { Neighbors } from './search';

/** A symmetric matrix of edge weights. The column indices of a row are unsorted. */
export type Graph = Csr;

/**
 * Connects two cells if either is a neighbor of the other. `getWeight` returns the weight of a
 * directed edge, and `combineWeights` merges the two weights of a mutual pair. A positive
 * `selfWeight` adds self-loops.
 */
export function buildUnionGraph(
  { k, indices: neighborIndices, distances }: Neighbors,
  getWeight: (cell: number, neighbor: number, distance: number) => number,
  combineWeights: (a: number, b: number) => number,
  selfWeight = 0,
): Graph {
  const cellCount = neighborIndices.length / k;
  const loopCount = selfWeight > 0 ? 1 : 0;
  /** The index of each edge's reverse edge, or -1 if there is none. */
  const reverseEdges = neighborIndices.map((neighbor, edge) => {
    const cell = Math.floor(edge / k);
    for (let reverseEdge = neighbor * k; reverseEdge < (neighbor + 1) * k; reverseEdge++) {
      if (neighborIndices[reverseEdge] === cell) return reverseEdge;
    }
    return -1;
  });
  const indptr = new Int32Array(cellCount + 1);
  for (let edge = 0; edge < neighborIndices.length; edge++)
    if (reverseEdges[edge] < 0) indptr[neighborIndices[edge] + 1]++;
  for (let cell = 0; cell < cellCount; cell++) indptr[cell + 1] += indptr[cell] + k + loopCount;

  const indices = new Int32Array(indptr[cellCount]);
  const values = new Float32Array(indices.length);
  const next = indptr.slice();
  const addEdge = (from: number, to: number, weight: number) => {
    indices[next[from]] = to;
    values[next[from]++] = weight;
  };
  const weights = distances.map((distance, edge) =>
    getWeight(Math.floor(edge / k), neighborIndices[edge], distance),
  );
  for (let cell = 0; cell < cellCount; cell++) {
    if (loopCount) addEdge(cell, cell, selfWeight);
    for (let edge = cell * k; edge < (cell + 1) * k; edge++) {
      const reverseEdge = reverseEdges[edge];
      addEdge(
        cell,
        neighborIndices[edge],
        reverseEdge < 0 ? weights[edge] : combineWeights(weights[edge], weights[reverseEdge]),
      );
      if (reverseEdge < 0) addEdge(neighborIndices[edge], cell, weights[edge]);
    }
  }
  return { rows: cellCount, columns: cellCount, indptr, indices, values };
}
