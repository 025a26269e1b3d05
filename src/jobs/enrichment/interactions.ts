import { max, min, sum } from 'd3-array';
import type { JobContext } from '../../engine/execution/context';
import { computeHypergeometricTail } from '../../engine/core/stats/hypergeometric';
import { type GeneVectors, findTopPairs } from './top-pairs';
import type { InteractionEnrichment } from './types';

/** The two genes of each interaction, as indices of the gene vectors, or -1 for any other gene. */
export interface Edges {
  readonly a: Int32Array;
  readonly b: Int32Array;
}

/** Converts the endpoints of `edges` to indices into `genes`, with -1 for any other gene. */
export function reindexEdges(edges: Edges, genes: Int32Array): Edges {
  const indices = new Map(Array.from(genes, (gene, index) => [gene, index]));
  const [a, b] = [edges.a, edges.b].map(ends => ends.map(gene => indices.get(gene) ?? -1));
  return { a, b };
}

/** An identifier of the unordered pair of genes `a` and `b`. */
function getPairId(a: number, b: number, genes: number): number {
  return Math.min(a, b) * genes + Math.max(a, b);
}

/** Counts the known interactions among the most correlated pairs, and the number expected by chance. */
export async function enrichPairs(
  context: JobContext,
  vectors: GeneVectors,
  names: string[],
  edges: Edges,
  count: number,
): Promise<InteractionEnrichment> {
  const { geneCount: genes } = vectors;
  const known = new Set<number>();
  edges.a.forEach((a, edge) => {
    const b = edges.b[edge];
    if (a >= 0 && b >= 0 && a !== b) known.add(getPairId(a, b, genes));
  });
  const top = await findTopPairs(context, vectors, count);
  const hits = top.flatMap((pair, index) =>
    known.has(getPairId(pair.a, pair.b, genes)) ? { ...pair, rank: index + 1 } : [],
  );
  const possiblePairCount = (genes * (genes - 1)) / 2;
  return {
    n_pairs: top.length,
    n_edges: known.size,
    observed: hits.length,
    expected: (top.length * known.size) / Math.max(possiblePairCount, 1),
    p_value: computeHypergeometricTail(hits.length, possiblePairCount, known.size, top.length),
    table: {
      gene_a: hits.map(hit => names[hit.a]),
      gene_b: hits.map(hit => names[hit.b]),
      correlation: Float32Array.from(hits, hit => hit.r),
      rank: Int32Array.from(hits, hit => hit.rank),
    },
  };
}

/** Sums the tests of the networks of `levels`. The smallest p-value is Bonferroni-adjusted. */
export function combineGroupTests(
  tests: InteractionEnrichment[],
  levels: string[],
): InteractionEnrichment {
  const hits = tests
    .flatMap(({ table }, group) =>
      Array.from(table.rank, (rank, row) => ({ table, group, rank, row })),
    )
    .sort((a, b) => a.rank - b.rank);
  return {
    n_pairs: max(tests, test => test.n_pairs) ?? 0,
    n_edges: sum(tests, test => test.n_edges),
    observed: hits.length,
    expected: sum(tests, test => test.expected),
    p_value: Math.min(1, tests.length * (min(tests, test => test.p_value) ?? 1)),
    table: {
      gene_a: hits.map(({ table, row }) => table.gene_a[row]),
      gene_b: hits.map(({ table, row }) => table.gene_b[row]),
      correlation: Float32Array.from(hits, ({ table, row }) => table.correlation[row]),
      rank: Int32Array.from(hits, hit => hit.rank),
      group: hits.map(hit => levels[hit.group]),
    },
  };
}
