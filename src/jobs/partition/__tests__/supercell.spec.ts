import * as fc from 'fast-check';
import { withArena } from '../../../engine/core/kernels/arena';
import { range } from '../../../engine/core/matrix/csr';
import { type Graph, buildUnionGraph } from '../../../engine/core/neighbors/graph';
import { IndexedMinHeap } from '../methods/heap';
import { findNeighbors } from '../../../engine/core/neighbors/search';
import { cutTree, mergeTrees } from '../methods/supercell/tree';
import { WalkVectors } from '../methods/supercell/walks';
import { runWalktrap } from '../methods/supercell/walktrap';
import { createGaussianClusters } from '../../../engine/core/neighbors/__tests__/points';

function createGraph(sizes: number[], separation: number, seed = 0): Graph {
  return buildUnionGraph(
    findNeighbors(createGaussianClusters(sizes, 5, separation, seed), 4),
    () => 1,
    Math.max,
    1,
  );
}

/** Computes the merge cost from its definition. */
function computeWardCost({ rows, indptr, indices }: Graph, a: number[], b: number[]): number {
  const getDegree = (vertex: number) => indptr[vertex + 1] - indptr[vertex];
  let walk = new Float64Array(rows);
  for (const vertex of a) walk[vertex] = 1 / a.length;
  for (const vertex of b) walk[vertex] = -1 / b.length;
  for (let step = 0; step < 4; step++) {
    const before = walk;
    walk = before.map((_, vertex) =>
      indices
        .subarray(indptr[vertex], indptr[vertex + 1])
        .reduce((sum, from) => sum + before[from] / getDegree(from), 0),
    );
  }
  return (
    walk.reduce((sum, p, vertex) => sum + (p * p) / getDegree(vertex), 0) /
    (1 / a.length + 1 / b.length)
  );
}

test.each([0, 1024])(
  'merge costs follow their definition, with %i cache entries per vertex',
  cacheSize => {
    const graph = createGraph([60], 0);
    withArena(arena => {
      const walks = new WalkVectors(arena, graph, cacheSize);
      const members = Array.from(range(0, 60), vertex => [vertex]);
      for (let width = 1; width < 60; width *= 2) {
        for (let a = 0; a + width < 60; a += 2 * width) {
          const cost = walks.computeMergeCost(a, a + width);
          expect(cost).toBeCloseTo(computeWardCost(graph, members[a], members[a + width]), 6);
          walks.merge(a, a + width, cost);
          members[a].push(...members[a + width]);
        }
      }
    });
  },
);

test('the cut matches that of igraph on the same graph', () => {
  // From python-igraph's community_walktrap(steps=4).as_clustering(15), a letter for each vertex.
  const igraph =
    'abcdaefdagcacaheeiccaaacagbcjfekabedcclahebaaaiecmeibcckgilfbbeefcnbefbbcag' +
    'enmaeiflekgacfcdcamafcccfkkfcclabkiafaaaafhbcaacacniaahaenaleabeaablcaafaaf' +
    'mmgoogoggfohoggnggonoommmogjoojmnjmmomomoggonmmggomjongjmggmoboggooghmmnjgn' +
    'gjooongngjgjjomgjogoomnojihehhhbehhhdkhhiihhidhjhghhhhhhhdhfhclfdhhfdihhfgd';
  const ours = cutTree(runWalktrap(createGraph([150, 100, 50], 3)), 15);
  expect(new Set(Array.from(ours, (label, vertex) => label + igraph[vertex])).size).toBe(15);
});

test('cuts nest, and never join separate components', () => {
  const tree = runWalktrap(createGraph([100, 60, 40], 100));
  const [fine, coarse, top] = [40, 10, 1].map(count => cutTree(tree, count));
  expect([fine, coarse, top].map(labels => new Set(labels).size)).toEqual([40, 10, 3]);
  expect(new Set(fine.map((label, vertex) => 200 * label + coarse[vertex])).size).toBe(40);
  expect(new Set(top.subarray(100, 160)).size).toBe(1);
});

test('the merged tree of two chunks equals the tree of their union', () => {
  const parts = [createGraph([80], 0, 1), createGraph([50], 0, 2)];
  const offset = parts[0].indices.length;
  const both = {
    rows: 130,
    columns: 130,
    indptr: Int32Array.of(
      ...parts[0].indptr,
      ...parts[1].indptr.slice(1).map(index => index + offset),
    ),
    indices: Int32Array.of(...parts[0].indices, ...parts[1].indices.map(vertex => vertex + 80)),
    values: Float32Array.of(...parts[0].values, ...parts[1].values),
  };
  const merged = mergeTrees([
    { rows: range(0, 80), result: runWalktrap(parts[0]) },
    { rows: range(80, 130), result: runWalktrap(parts[1]) },
  ]);
  const canonicalize = (labels: Int32Array) => labels.map(label => labels.indexOf(label));
  for (const count of [2, 7, 20]) {
    expect(canonicalize(cutTree(merged, count))).toEqual(
      canonicalize(cutTree(runWalktrap(both), count)),
    );
  }
});

test('the heap returns the minimum key after any sequence of updates', () => {
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.nat(19), fc.option(fc.nat(50))), { size: 'medium' }),
      changes => {
        const heap = new IndexedMinHeap(20);
        const keys = new Map<number, number>();
        for (const [item, key] of changes) {
          if (key !== null) heap.set(item, keys.set(item, key).get(item)!);
          else if (keys.delete(item)) heap.delete(item);
        }
        const drained = Array.from(keys, () => {
          const key = keys.get(heap.minItem);
          heap.delete(heap.minItem);
          return key;
        });
        expect(drained).toEqual([...keys.values()].sort((a, b) => a - b));
      },
    ),
    { seed: 1 },
  );
});
