import { withArena } from '../../../../engine/core/kernels/arena';
import type { Graph } from '../../../../engine/core/neighbors/graph';
import { IndexedMinHeap } from '../heap';
import type { MergeTree } from './tree';
import { WalkVectors } from './walks';

/**
 * Returns the vertices in breadth-first order, which improves the cache hit rate of `WalkVectors`.
 */
function orderBreadthFirst({ rows, indptr, indices }: Graph): Int32Array {
  const order = new Int32Array(rows);
  const seen = new Uint8Array(rows);
  let count = 0;
  const visit = (vertex: number) => {
    if (!seen[vertex]) order[count++] = vertex;
    seen[vertex] = 1;
  };
  for (let done = 0, root = 0; done < rows; done++) {
    while (done === count) visit(root++);
    for (let k = indptr[order[done]]; k < indptr[order[done] + 1]; k++) visit(indices[k]);
  }
  return order;
}

/**
 * A priority queue of adjacent community pairs, by merge cost. Pair p has the ends 2p and 2p + 1.
 */
class AdjacentPairs {
  readonly queue: IndexedMinHeap;
  /** The community at each end, or -1 if the pair was removed. */
  readonly ends: Int32Array;
  /** 1 where the pair's cost was computed, and 0 where it is an estimate. */
  readonly isExact: Uint8Array;
  /** A linked list of each community's ends. */
  private readonly firstEnd: Int32Array;
  private readonly nextEnd: Int32Array;
  /** During a merge, the pair of the source community with each neighbor. Otherwise -1. */
  private readonly pairWith: Int32Array;

  constructor(
    graph: Graph,
    private readonly walks: WalkVectors,
  ) {
    const { rows, indptr, indices } = graph;
    const count = (indices.length - rows) / 2;
    this.queue = new IndexedMinHeap(count);
    this.ends = new Int32Array(2 * count);
    this.isExact = new Uint8Array(count).fill(1);
    this.firstEnd = new Int32Array(rows).fill(-1);
    this.nextEnd = new Int32Array(2 * count);
    this.pairWith = new Int32Array(rows).fill(-1);
    const done = new Uint8Array(rows);
    for (const vertex of orderBreadthFirst(graph)) {
      for (let k = indptr[vertex]; k < indptr[vertex + 1]; k++) {
        if (!done[indices[k]]) continue;
        const pair = this.queue.size;
        this.attachEnd(2 * pair, vertex);
        this.attachEnd(2 * pair + 1, indices[k]);
        this.queue.set(pair, walks.computeMergeCost(vertex, indices[k]));
      }
      done[vertex] = 1;
    }
  }

  /**
   * Transfers the pairs of `b` to `a`. The cost for a neighbor of both follows from the
   * Lance-Williams formula. For a neighbor of only one, the cost of this merge substitutes for the
   * unknown term, as in igraph, and the exact cost is computed when the pair reaches the front of
   * the queue.
   */
  merge(mergedPair: number, a: number, b: number): void {
    const { queue, ends, isExact, firstEnd, nextEnd, pairWith } = this;
    const { sizes } = this.walks;
    const cost = queue.getKey(mergedPair);
    this.removePair(mergedPair);
    const updateCost = (end: number, costA: number, costB: number) => {
      const size = sizes[ends[end ^ 1]];
      const sum = (sizes[a] + size) * costA + (sizes[b] + size) * costB - size * cost;
      queue.set(end >> 1, sum / (sizes[a] + sizes[b] + size));
      this.attachEnd(end, a);
    };

    for (let end = firstEnd[b]; end >= 0; end = nextEnd[end]) {
      if (ends[end] >= 0) pairWith[ends[end ^ 1]] = end >> 1;
    }
    let end = firstEnd[a];
    firstEnd[a] = -1;
    for (let next; end >= 0; end = next) {
      next = nextEnd[end];
      if (ends[end] < 0) continue;
      const duplicatePair = pairWith[ends[end ^ 1]];
      pairWith[ends[end ^ 1]] = -1;
      isExact[end >> 1] &= duplicatePair < 0 ? 0 : isExact[duplicatePair];
      updateCost(
        end,
        queue.getKey(end >> 1),
        duplicatePair < 0 ? cost : queue.getKey(duplicatePair),
      );
      if (duplicatePair >= 0) this.removePair(duplicatePair);
    }
    for (let end = firstEnd[b], next; end >= 0; end = next) {
      next = nextEnd[end];
      if (ends[end] < 0) continue;
      pairWith[ends[end ^ 1]] = -1;
      isExact[end >> 1] = 0;
      updateCost(end, cost, queue.getKey(end >> 1));
    }
    this.walks.merge(a, b, cost);
  }

  private attachEnd(end: number, community: number): void {
    this.ends[end] = community;
    this.nextEnd[end] = this.firstEnd[community];
    this.firstEnd[community] = end;
  }

  private removePair(pair: number): void {
    this.queue.delete(pair);
    this.ends[2 * pair] = this.ends[2 * pair + 1] = -1;
  }
}

/** Walktrap (Pons and Latapy 2005) on an unweighted graph that has a loop at each vertex. */
export function runWalktrap(graph: Graph): MergeTree {
  return withArena(arena => {
    const walks = new WalkVectors(arena, graph);
    const pairs = new AdjacentPairs(graph, walks);
    const { queue, ends, isExact } = pairs;
    const targets: number[] = [];
    const sources: number[] = [];
    const heights: number[] = [];
    while (queue.size > 0) {
      const pair = queue.minItem;
      const [a, b] = [ends[2 * pair], ends[2 * pair + 1]];
      if (isExact[pair]) {
        heights.push(Math.max(queue.getKey(pair), heights.at(-1) ?? 0));
        pairs.merge(pair, a, b);
        targets.push(a);
        sources.push(b);
      } else {
        isExact[pair] = 1;
        queue.set(pair, walks.computeMergeCost(a, b));
      }
    }
    return {
      vertexCount: graph.rows,
      targets: Int32Array.from(targets),
      sources: Int32Array.from(sources),
      heights: Float64Array.from(heights),
    };
  });
}
