import { sum } from 'd3-array';
import { mergeRegions, type Region } from './allocation';

/** A subpopulation has at least this many cells in its group. */
const MIN_CELLS = 5;
/** Regions are distinct above this dissimilarity. On data with no structure it stays below 0.1. */
const MIN_DISSIMILARITY = 0.25;
/** Small subpopulations may raise the depth of other metacells to this multiple of the mean. */
const MAX_DEPTH = 2;
/** A split is worth uneven depth only if its Ward cost exceeds this times the mean cells per metacell. */
const MIN_HEIGHT_PER_CELL = 0.1;

/** The merge of the leaves at indices `target` and `source`, including all leaves merged into them before. */
interface Merge {
  readonly target: number;
  readonly source: number;
  /** The maximum Ward cost of this merge and the preceding ones. */
  readonly height: number;
}

/** The distinct subpopulations of one group, and the order in which to merge them. */
export interface SubpopulationTree {
  readonly leaves: Region[];
  readonly merges: Merge[];
}

/** Ward's agglomerative clustering of regions, weighted by cell count. */
class WardClustering {
  /** The current regions, by the index of their first initial region. */
  readonly regions: Map<number, Region>;
  /** The squared distances between the centroids of the regions. */
  private readonly distances: Float64Array[];

  constructor(regions: readonly Region[], dissimilarities: readonly Float64Array[]) {
    const microclusters = regions.map(region => region.microclusters[0]);
    this.regions = new Map(regions.entries());
    this.distances = microclusters.map(a =>
      Float64Array.from(microclusters, b => dissimilarities[a][b]),
    );
  }

  /** Merges the pair with the lowest cost, or returns null if no pair is eligible. */
  mergeCheapestPair(isEligible: (minCellCount: number, distance: number) => boolean): Merge | null {
    const indices = [...this.regions.keys()];
    const sizes = Array.from(this.regions.values(), region => region.cellCount);
    let best = { target: -1, source: -1, height: Infinity };
    for (let i = 0; i < indices.length; i++) {
      const row = this.distances[indices[i]];
      for (let j = i + 1; j < indices.length; j++) {
        const distance = row[indices[j]];
        const height = (distance * sizes[i] * sizes[j]) / (sizes[i] + sizes[j]);
        if (height < best.height && isEligible(Math.min(sizes[i], sizes[j]), distance))
          best = { target: indices[i], source: indices[j], height };
      }
    }
    if (best.target < 0) return null;
    this.mergePair(best);
    return best;
  }

  private mergePair({ target, source }: Merge): void {
    const { regions, distances } = this;
    const merged = mergeRegions([regions.get(target)!, regions.get(source)!]);
    const weight = regions.get(source)!.cellCount / merged.cellCount;
    const correction = weight * (1 - weight) * distances[target][source];
    regions.set(target, merged).delete(source);
    for (const other of regions.keys()) {
      distances[target][other] = distances[other][target] =
        (1 - weight) * distances[target][other] + weight * distances[source][other] - correction;
    }
  }
}

/** Builds the tree of one group from its non-empty `regions`, each of which is one microcluster. */
export function buildSubpopulationTree(
  regions: readonly Region[],
  dissimilarities: readonly Float64Array[],
): SubpopulationTree {
  const clustering = new WardClustering(regions, dissimilarities);
  const isIndistinct = (minCellCount: number, distance: number) =>
    minCellCount < MIN_CELLS || distance < MIN_DISSIMILARITY;
  while (clustering.mergeCheapestPair(isIndistinct));
  const [indices, leaves] = [[...clustering.regions.keys()], [...clustering.regions.values()]];
  let maxHeight = 0;
  const merges = leaves.slice(1).map(() => {
    const { target, source, height } = clustering.mergeCheapestPair(() => true)!;
    maxHeight = Math.max(maxHeight, height);
    return { target: indices.indexOf(target), source: indices.indexOf(source), height: maxHeight };
  });
  return { leaves, merges };
}

/**
 * Cuts all `trees` at the lowest common height at which `metacellCount` metacells suffice for their
 * regions. Returns the regions of each tree, with depths in units of the mean metacell depth.
 */
export function cutSubpopulationTrees(
  trees: readonly SubpopulationTree[],
  metacellCount: number,
): Region[][] {
  const leaves = trees.flatMap(tree => tree.leaves);
  const targetDepth = sum(leaves, leaf => leaf.depth) / metacellCount;
  const cuts = trees.map(
    tree =>
      new Map(
        tree.leaves.map((leaf, index) => [index, { ...leaf, depth: leaf.depth / targetDepth }]),
      ),
  );
  const countRequired = (regions: Iterable<Region>) =>
    sum(regions, ({ depth }) => Math.max(1, depth / MAX_DEPTH));
  let requiredCount = sum(cuts, regions => countRequired(regions.values()));
  const merges = trees
    .flatMap((tree, index) => tree.merges.map(merge => ({ ...merge, regions: cuts[index] })))
    .sort((a, b) => a.height - b.height);
  const minHeight = (MIN_HEIGHT_PER_CELL * sum(leaves, leaf => leaf.cellCount)) / metacellCount;
  for (const { target, source, height, regions } of merges) {
    if (height >= minHeight && requiredCount <= metacellCount) break;
    const pair = [regions.get(target)!, regions.get(source)!];
    const merged = mergeRegions(pair);
    requiredCount += countRequired([merged]) - countRequired(pair);
    regions.set(target, merged).delete(source);
  }
  return cuts.map(regions => [...regions.values()]);
}
