// The network measures of the LSMetacell paper: known interactions, and module preservation.
import { median } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import type { Factor } from '../../engine/core/matrix/factor';
import type { JobContext } from '../../engine/execution/context';
import { type Edges, enrichPairs, reindexEdges } from '../enrichment/interactions';
import { computeUnitVectors } from '../network/expression-matrix';
import { networkSpec } from '../network/spec';
import type { NetworkInput } from '../network/types';
import { MIN_METACELLS } from '../network/wgcna/warnings';
import { compareDataSets } from '../preservation/comparison';
import { refitNetworks } from '../preservation/holdout';
import { createTable } from '../preservation/table';
import type { Measurements } from './measures';
import { aggregateExpression, type MetacellExpression } from './metacell-expression';
import type { CompareInput } from './types';

/** The median over modules and the mean over seeds average out the error of few permutations. */
const PERMUTATION_COUNT = 20;

export async function measureInteractions(
  context: JobContext,
  members: Int32Array[],
  genes: Int32Array,
  edges: Edges,
  input: CompareInput,
): Promise<Measurements> {
  if (members.length < MIN_METACELLS) return {};
  const { source } = await aggregateExpression(context, members, genes, input);
  const { observed, expected } = await enrichPairs(
    context,
    computeUnitVectors(await source.readMatrix(range(0, genes.length)), 'pearson'),
    Array.from(genes, gene => input.geneNames[gene]),
    reindexEdges(edges, genes),
    input.n_pairs,
  );
  return { interactions: observed, expected_interactions: expected };
}

/** Splits each group into its training cells and its held-out cells. Side -1 is excluded. */
export function splitGroups({ codes, levels }: Factor, sides: Int32Array): Factor {
  return {
    codes: codes.map((code, cell) => (sides[cell] < 0 ? -1 : 2 * code + sides[cell])),
    levels: levels.flatMap(level => [`${level} training`, `${level} held out`]),
  };
}

/** Whether a metacell has both training cells and held-out cells. */
export function crossesSides(members: Int32Array[], sides: Int32Array): boolean {
  return members.some(cells => cells.some(cell => sides[cell] !== sides[cells[0]]));
}

/** The input of `network(method="wgcna")` with its default options, on all genes of `expression`. */
function createWgcnaInput(
  { context, fullLibrarySizes }: MetacellExpression,
  { modality, seed }: CompareInput,
): NetworkInput {
  const defaults = Object.entries(networkSpec.options).map(([name, spec]) => [name, spec.default]);
  return {
    ...Object.fromEntries(defaults),
    method: 'wgcna',
    edges_per_gene: 1,
    geneNames: Array.from(range(0, context.shape.genes), String),
    metacells: Array.from(range(0, context.shape.cells), String),
    isGroupedByCellType: false,
    cellCounts: null,
    librarySizes: null,
    availableBytes: null,
    fullLibrarySizes,
    modality,
    seed,
  };
}

/** Finds modules in the metacells of side 0, and tests them in the metacells of side 1. */
export async function measurePreservation(
  cellContext: JobContext,
  allMembers: Int32Array[],
  genes: Int32Array,
  sides: Int32Array,
  input: CompareInput,
): Promise<Measurements> {
  const expression = await aggregateExpression(cellContext, allMembers, genes, input);
  const { context, source, members } = expression;
  const [training, test] = [0, 1].map(side =>
    source.selectRows(source.rows.filter(row => sides[members[row][0]] === side)),
  );
  if (Math.min(training.rows.length, test.rows.length) < MIN_METACELLS) return {};
  const options = createWgcnaInput(expression, input);
  const [{ columns: background, modules }] = await refitNetworks(context, options, [training.rows]);
  if (modules.length === 0) return { n_modules: 0 };
  const columns = range(0, genes.length);
  const comparison = await compareDataSets(
    context,
    {
      reference: await training.readMatrix(columns),
      test: await test.readMatrix(columns),
      modules,
      background,
    },
    { ...options, permutations: PERMUTATION_COUNT },
  );
  const table = createTable(comparison.modules.map(result => ({ ...result, name: '', color: '' })));
  const zScores = table.z_summary.filter(Number.isFinite);
  return { preservation: median(zScores), n_modules: zScores.length };
}
