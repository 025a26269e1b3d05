import { range } from '../../../engine/core/matrix/csr';
import type { OverlapMatrix } from './overlap';
import type { Edges } from '../types';

/**
 * Returns each gene's `count` neighbors of highest overlap, as distinct pairs by descending weight.
 */
export function findStrongestEdges(
  { geneCount: genes, values, offsets }: OverlapMatrix,
  count: number,
): Edges {
  const neighborCount = Math.min(count, genes - 1);
  const neighbors = new Int32Array(genes * neighborCount);
  const weights = new Float32Array(genes * neighborCount).fill(-1);
  const minWeights = new Float32Array(genes).fill(-1);
  const insert = (gene: number, neighbor: number, weight: number): void => {
    const first = gene * neighborCount;
    let index = first + neighborCount - 1;
    for (; index > first && weights[index - 1] < weight; index--) {
      weights[index] = weights[index - 1];
      neighbors[index] = neighbors[index - 1];
    }
    weights[index] = weight;
    neighbors[index] = neighbor;
    minWeights[gene] = weights[first + neighborCount - 1];
  };
  for (let i = 0; i < genes; i++) {
    const offset = offsets[i];
    for (let j = i + 1; j < genes; j++) {
      const weight = values[offset + j];
      if (weight > minWeights[i]) insert(i, j, weight);
      if (weight > minWeights[j]) insert(j, i, weight);
    }
  }

  const getSourceGene = (slot: number): number => Math.floor(slot / neighborCount);
  const isDuplicate = (slot: number): boolean => {
    const [gene, other] = [getSourceGene(slot), neighbors[slot]];
    return (
      other < gene &&
      neighbors.subarray(other * neighborCount, (other + 1) * neighborCount).includes(gene)
    );
  };
  const slots = range(0, genes * neighborCount)
    .filter(slot => !isDuplicate(slot))
    .sort((a, b) => weights[b] - weights[a] || a - b);
  return {
    source: slots.map(getSourceGene),
    target: slots.map(slot => neighbors[slot]),
    tom: Float32Array.from(slots, slot => weights[slot]),
  };
}
