// The false-correlation rate of the LSMetacell paper, on a null copy of the user's counts.
import { range } from '../../engine/core/matrix/csr';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { stackRowBlocks } from '../../engine/core/matrix/row-block';
import {
  computeCountStatistics,
  type CountStatistics,
} from '../../engine/core/preprocess/count-statistics';
import { selectTopIndices } from '../../engine/core/preprocess/features';
import { computeCriticalValue } from '../../engine/core/stats/linear-model';
import { deriveSeed, Random } from '../../engine/core/stats/random';
import type { JobContext } from '../../engine/execution/context';
import { computeUnitVectors } from '../network/expression-matrix';
import { computeCorrelations, gatherCorrelations } from '../network/wgcna/correlations';
import { MIN_METACELLS } from '../network/wgcna/warnings';
import { PartitionBuilder } from '../partition/builder';
import type { Method } from '../partition/methods/specs';
import { createReference } from '../simulate/reference';
import { simulateNull } from '../simulate/reference-simulations';
import { aggregateExpression } from './metacell-expression';
import type { CompareInput } from './types';

const MAX_NULL_CELLS = 4096;
const TESTED_GENE_COUNT = 500;

/** Samples whole groups, so that the null copy has the group sizes of the data. */
function sampleGroups(
  { codes, levels }: Factor,
  { librarySizes }: CountStatistics,
  random: Random,
) {
  const nonEmptyCodes = codes.map((code, cell) => (librarySizes[cell] > 0 ? code : -1));
  const cells = random
    .shuffle(groupIndicesByCode(nonEmptyCodes, levels.length))
    .flatMap(members => [...random.shuffle(members).subarray(0, MAX_NULL_CELLS)]);
  return Int32Array.from(cells.slice(0, MAX_NULL_CELLS)).sort();
}

/** Returns the fraction of the pairs of `genes` whose Pearson correlation has p < 0.05. */
async function computeSignificantFraction(
  context: JobContext,
  { codes, levels }: Factor,
  genes: Int32Array,
  input: CompareInput,
): Promise<number> {
  if (levels.length < MIN_METACELLS) return NaN;
  const members = groupIndicesByCode(codes, levels.length);
  const { source } = await aggregateExpression(context, members, genes, input);
  const columns = range(0, genes.length);
  const vectors = computeUnitVectors(await source.readMatrix(columns), 'pearson');
  const matrix = new Float32Array(genes.length * genes.length);
  gatherCorrelations(await computeCorrelations(context, vectors), columns, matrix, genes.length);
  const degreesOfFreedom = vectors.sampleCount - 2;
  const t = computeCriticalValue(degreesOfFreedom);
  const criticalCorrelation = t / Math.sqrt(degreesOfFreedom + t * t);
  let significantCount = 0;
  for (let i = 0; i < genes.length; i++) {
    for (let j = 0; j < i; j++) {
      if (Math.abs(matrix[i * genes.length + j]) > criticalCorrelation) significantCount++;
    }
  }
  return significantCount / ((genes.length * (genes.length - 1)) / 2);
}

/**
 * Draws counts with the gene distributions, library sizes and groups of the data, and without
 * co-expression. Returns a function that partitions them and computes the false-correlation rate.
 */
export async function prepareNullCopy(
  dataContext: JobContext,
  dataStatistics: CountStatistics,
  input: CompareInput,
): Promise<(method: Method) => Promise<number>> {
  const seed = deriveSeed(input.seed, [-1]);
  const random = new Random(seed);
  const cells = sampleGroups(input.groups, dataStatistics, random);
  const reference = createReference(await dataContext.readRows(cells), input.geneNames);
  const simulation = { reference, depths: reference.librarySizes, genes: null, random, seed };
  const { blocks } = await simulateNull(simulation, dataContext);
  const context = dataContext.withCounts(stackRowBlocks(blocks));
  const statistics = await computeCountStatistics(context);
  const genes = selectTopIndices(statistics.totals, TESTED_GENE_COUNT).sort();
  const groups = { ...input.groups, codes: cells.map(cell => input.groups.codes[cell]) };
  // The user's embedding describes the real cells, so the null copy uses its own components.
  const builder = new PartitionBuilder(context, statistics, { ...input, groups, embedding: null });
  return async method => {
    const [metacells] = await builder.build(method, [input.gamma]);
    return computeSignificantFraction(context, metacells, genes, input);
  };
}
