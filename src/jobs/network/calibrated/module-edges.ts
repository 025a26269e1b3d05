import { sum } from 'd3-array';
import { findLargestIndices } from './vectors';

/** Genes are positions in the module, which lists them by descending kME. */
export interface ModuleEdges {
  readonly edges: { source: number; target: number; weight: number }[];
  /** By gene: the sum of its correlations with the hubs. */
  readonly connectivity: number[];
}

/**
 * Links each gene to the `edgeCount` hubs of highest positive correlation. `products` is genes by
 * `width`, and its first `hubCount` columns are the module's first genes.
 */
export function findModuleEdges(
  products: Float32Array,
  squares: Float64Array,
  { hubCount, width, edgeCount }: { hubCount: number; width: number; edgeCount: number },
): ModuleEdges {
  const correlations = Array.from(squares, (square, gene) =>
    products
      .slice(gene * width, gene * width + hubCount)
      .map((product, hub) => (hub === gene ? 0 : product / Math.sqrt(square * squares[hub]))),
  );
  const neighbors = correlations.map(row =>
    findLargestIndices(row, edgeCount).filter(hub => row[hub] > 0),
  );
  const edges = neighbors.flatMap((hubs, source) =>
    [...hubs]
      .filter(target => target > source || !neighbors[target].includes(source))
      .map(target => ({ source, target, weight: correlations[source][target] })),
  );
  return { edges, connectivity: correlations.map(row => sum(row)) };
}
