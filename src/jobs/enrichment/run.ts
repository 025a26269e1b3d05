import { subsampleCells } from '../../engine/core/stats/random';
import type { JobContext } from '../../engine/execution/context';
import { formatCount, formatInteger } from '../../engine/text';
import { computeUnitVectors } from '../network/expression-matrix';
import { ExpressionSource, type SourceOptions } from '../network/expression-source';
import type { Correlation } from '../network/types';
import {
  enrichGeneLists,
  formatProbability,
  formatSetSummary,
  type GeneList,
  type GeneSet,
} from './gene-sets';
import { combineGroupTests, type Edges, enrichPairs, reindexEdges } from './interactions';
import type { EnrichmentOutput, InteractionEnrichment } from './types';

/** A calibrated network may have too many cells to hold densely, so they are subsampled. */
const MAX_SAMPLED_ROWS = 5000;

/** `columns` and `modules` are indices into `EnrichmentInput.geneNames`. */
interface Network {
  readonly level: string | null;
  readonly prefix: string;
  readonly rows: Int32Array;
  readonly names: string[];
  readonly columns: Int32Array;
  readonly modules: Int32Array[];
}

/** The interactions, and how the network correlated its genes. */
interface PairInput extends SourceOptions {
  readonly edges: Edges;
  /** The column in the counts of each of `geneNames`. */
  readonly columns: Int32Array;
  readonly correlation: Correlation;
  readonly isSubsampled: boolean;
}

export interface EnrichmentInput {
  readonly geneNames: string[];
  readonly networks: Network[];
  readonly sets: GeneSet[] | null;
  readonly min_size: number;
  readonly max_size: number;
  readonly pairs: PairInput | null;
  readonly n_pairs: number;
  readonly seed: number;
}

/** The modules by descending size, with all genes of the network as their background. */
function createModuleLists({ prefix, names, columns, modules }: Network): GeneList[] {
  return modules
    .map((genes, index) => ({ name: prefix + names[index], genes, background: columns }))
    .sort((a, b) => b.genes.length - a.genes.length);
}

function formatPairSummary({
  n_pairs,
  observed,
  expected,
  p_value,
}: InteractionEnrichment): string {
  return (
    `The top ${formatCount(n_pairs, 'gene pair')} include ${formatCount(observed, 'known interaction')}, ` +
    `against ${expected.toFixed(1)} by chance (${formatProbability('p', p_value)}).`
  );
}

async function testNetworkPairs(
  context: JobContext,
  { geneNames, n_pairs, seed }: EnrichmentInput,
  pairs: PairInput,
  { rows, columns: genes }: Network,
): Promise<InteractionEnrichment> {
  const source = (await ExpressionSource.create(context, pairs)).selectRows(
    pairs.isSubsampled ? subsampleCells(rows, MAX_SAMPLED_ROWS, seed) : rows,
  );
  const matrix = await source.readMatrix(genes.map(gene => pairs.columns[gene]));
  const names = Array.from(genes, gene => geneNames[gene]);
  return enrichPairs(
    context,
    computeUnitVectors(matrix, pairs.correlation),
    names,
    reindexEdges(pairs.edges, genes),
    n_pairs,
  );
}

async function testPairs(
  context: JobContext,
  input: EnrichmentInput,
  pairs: PairInput,
  notes: string[],
): Promise<InteractionEnrichment> {
  const networks = input.networks.filter(({ columns }) => columns.length > 0);
  const tests: InteractionEnrichment[] = [];
  for (const network of networks)
    tests.push(await testNetworkPairs(context, input, pairs, network));
  const levels = networks.flatMap(({ level }) => level ?? []);
  notes.push(
    levels.length > 0
      ? `Pairs were ranked within each of ${formatCount(levels.length, 'group')}, and the counts summed.`
      : `Of ${formatCount(pairs.edges.a.length, 'interaction')}, those within the network were used: ` +
          `${formatInteger(tests[0].n_edges)}.`,
  );
  if (networks.some(({ columns: { length } }) => input.n_pairs > (length * (length - 1)) / 4)) {
    notes.push('n_pairs exceeds half of all gene pairs, so the test has little power. Lower it.');
  }
  return levels.length > 0 ? combineGroupTests(tests, levels) : tests[0];
}

export async function enrichment(
  input: EnrichmentInput,
  context: JobContext,
): Promise<EnrichmentOutput> {
  const notes: string[] = [];
  const { geneNames, sets, pairs } = input;
  const modules = input.networks.flatMap(createModuleLists);
  if (sets && modules.length === 0) {
    notes.push('The network has no module to test. See the notes of ml.network.');
  }
  const table = sets && enrichGeneLists(modules, { ...input, sets }, notes);
  const interactions = pairs && (await testPairs(context, input, pairs, notes));
  const summary = [
    table && formatSetSummary(table, modules.length, 'module'),
    interactions && formatPairSummary(interactions),
  ];
  return {
    summary: summary.filter(Boolean).join(' '),
    notes,
    n_genes: geneNames.length,
    modules: modules.map(module => module.name),
    table,
    interactions,
  };
}
