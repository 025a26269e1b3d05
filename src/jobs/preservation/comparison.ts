// Compares gene sets between a reference and a test data set, against random gene sets.
import { sum } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import { deriveSeed } from '../../engine/core/stats/random';
import type { JobContext } from '../../engine/execution/context';
import {
  type ExpressionMatrix,
  isVariable,
  selectGenes,
  standardizeExpression,
} from '../network/expression-matrix';
import type { Correlation, NetworkType } from '../network/types';
import { computeCorrelations } from '../network/wgcna/correlations';
import {
  compareModules,
  type CorrelationSource,
  describeModule,
  type PreservationComparison,
  type PreservationStatistics,
  sampleGenes,
} from './statistics';
import type { ModuleResult } from './table';

export const MIN_MODULE_SIZE = 4;
const MAX_MODULE_SIZE = 1000;
/** The number of draws in one task, which amortizes the transfer of its data. */
const MAX_BATCH_SIZE = 26;
/** The correlations of this many genes take 130 MB in each worker. */
const MAX_CORRELATED_GENES = 8192;

export interface ComparisonOptions {
  readonly network_type: NetworkType;
  readonly correlation: Correlation;
  readonly permutations: number;
  readonly seed: number;
}

/** Both matrices have the same genes. The other fields are ascending indices of those genes. */
export interface ComparisonData {
  readonly reference: ExpressionMatrix;
  readonly test: ExpressionMatrix;
  readonly modules: Int32Array[];
  /** The genes from which random modules are drawn. */
  readonly background: Int32Array;
}

/** Precomputes all correlations if the draws would compute each more than twice on average. */
async function createTestSource(
  context: JobContext,
  matrix: ExpressionMatrix,
  modules: Int32Array[],
  { correlation, permutations }: ComparisonOptions,
): Promise<CorrelationSource> {
  const test = standardizeExpression(matrix, correlation);
  const isCheaper =
    permutations * sum(modules, ({ length }) => length ** 2) > 2 * matrix.geneCount ** 2;
  const isSupported = correlation === 'pearson' && matrix.geneCount <= MAX_CORRELATED_GENES;
  return isCheaper && isSupported ? computeCorrelations(context, test.unitVectors) : test;
}

/** For each module, the observed statistics and then those of each permutation. */
async function runPermutations(
  context: JobContext,
  comparison: PreservationComparison,
  permutations: number,
): Promise<PreservationStatistics[][]> {
  const all = range(0, permutations + 1);
  const size = Math.min(Math.ceil(all.length / context.workers), MAX_BATCH_SIZE);
  const batches = Array.from({ length: Math.ceil(all.length / size) }, (_, batch) =>
    all.slice(batch * size, (batch + 1) * size),
  );
  const parts = await context.map('Permuting genes', batches, draws =>
    context.run(compareModules, { comparison, draws }),
  );
  return comparison.modules.map((_, module) => parts.flatMap(part => part[module]));
}

export interface Comparison {
  readonly modules: Pick<ModuleResult, 'size' | 'draws'>[];
  /** The number of genes that were excluded for being constant in either data set. */
  readonly constantCount: number;
}

export async function compareDataSets(
  context: JobContext,
  { reference, test, modules, background }: ComparisonData,
  options: ComparisonOptions,
): Promise<Comparison> {
  const { network_type: type, correlation, permutations, seed } = options;
  const shared = range(0, reference.geneCount).filter(
    gene => isVariable(reference, gene) && isVariable(test, gene),
  );
  const sharedIndices = new Int32Array(reference.geneCount).fill(-1);
  shared.forEach((gene, index) => (sharedIndices[gene] = index));
  const toShared = (genes: Int32Array) =>
    genes.map(gene => sharedIndices[gene]).filter(index => index >= 0);
  const [members, pool] = [modules.map(toShared), toShared(background)];
  // A module of all genes equals every permutation of it.
  const tested = members.filter(({ length }) => length >= MIN_MODULE_SIZE && length < pool.length);
  const samples = tested.map((genes, i) =>
    sampleGenes(genes, Math.min(genes.length, MAX_MODULE_SIZE), deriveSeed(seed, [i])).sort(),
  );
  const references = await context.map('Describing modules', samples, genes => {
    const matrix = selectGenes(
      reference,
      genes.map(gene => shared[gene]),
    );
    return context.run(describeModule, {
      module: standardizeExpression(matrix, correlation),
      type,
    });
  });
  const source = await createTestSource(context, selectGenes(test, shared), samples, options);
  const comparison = { references, test: source, type, modules: samples, background: pool, seed };
  const draws = await runPermutations(context, comparison, permutations);
  return {
    modules: members.map(genes => ({
      size: genes.length,
      draws: draws[tested.indexOf(genes)] ?? [],
    })),
    constantCount: reference.geneCount - shared.length,
  };
}
