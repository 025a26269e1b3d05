import { IndexedMinHeap } from '../heap';
import type { SpatialChunk } from '../spatial-chunks';

/**
 * Merge `i` joins community `sources[i]` into `targets[i]`. A community is identified by one of its
 * vertices.
 */
export interface MergeTree {
  readonly vertexCount: number;
  readonly targets: Int32Array;
  readonly sources: Int32Array;
  /** The running maximum of the merge costs. */
  readonly heights: Float64Array;
}

/** Combines the trees of disjoint graphs, with the merges in ascending order of height. */
export function mergeTrees(chunks: SpatialChunk<MergeTree>[]): MergeTree {
  if (chunks.length === 1) return chunks[0].result;
  const mergeCount = chunks.reduce((count, { result }) => count + result.targets.length, 0);
  const tree = {
    vertexCount: chunks.reduce((count, { rows }) => count + rows.length, 0),
    targets: new Int32Array(mergeCount),
    sources: new Int32Array(mergeCount),
    heights: new Float64Array(mergeCount),
  };
  const cursors = new Int32Array(chunks.length);
  const queue = new IndexedMinHeap(chunks.length);
  const getNextHeight = (chunk: number) =>
    chunks[chunk].result.heights.at(cursors[chunk]) ?? Infinity;
  chunks.forEach((_, chunk) => queue.set(chunk, getNextHeight(chunk)));
  for (let merge = 0; merge < mergeCount; merge++) {
    const chunk = queue.minItem;
    const { rows, result } = chunks[chunk];
    tree.targets[merge] = rows[result.targets[cursors[chunk]]];
    tree.sources[merge] = rows[result.sources[cursors[chunk]]];
    tree.heights[merge] = result.heights[cursors[chunk]++];
    queue.set(chunk, getNextHeight(chunk));
  }
  return tree;
}

/**
 * Returns each vertex's label when `count` communities remain. Connected components are never
 * merged.
 */
export function cutTree({ vertexCount, targets, sources }: MergeTree, count: number): Int32Array {
  const labels = new Int32Array(vertexCount);
  for (let vertex = 0; vertex < vertexCount; vertex++) labels[vertex] = vertex;
  for (let merge = Math.min(vertexCount - count, targets.length) - 1; merge >= 0; merge--) {
    labels[sources[merge]] = labels[targets[merge]];
  }
  return labels;
}
