import { defineTask } from '../../engine/execution/task';
import { type Arena, type Block, padToLanes, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import { range } from '../../engine/core/matrix/csr';
import { fitLine } from '../../engine/core/stats/line';
import { deriveSeed, Random } from '../../engine/core/stats/random';
import { convertToAdjacency } from '../network/wgcna/adjacency';
import { type Correlations, gatherCorrelations } from '../network/wgcna/correlations';
import {
  computeEigengene,
  computeKme,
  computeLoadings,
  dot,
  loadGenes,
} from '../network/eigengene';
import type { StandardizedExpression } from '../network/expression-matrix';
import type { NetworkType } from '../network/types';
import type { PreservationStatistic } from './types';

export type PreservationStatistics = Record<PreservationStatistic, number>;

/** WGCNA's `modulePreservation` uses these powers, regardless of the network's. */
const POWERS: Record<NetworkType, number> = { signed: 12, unsigned: 6, hybrid: 6 };

/** A data set: its expression, or the Pearson correlations of all its genes. Both give the same bits. */
export type CorrelationSource = StandardizedExpression | Correlations;

/** One set of genes in one data set. */
interface Subnetwork<Matrix = Block<Float32Array>> {
  readonly kme: Float32Array;
  /** Square and padded, with a diagonal of zeros. */
  readonly correlations: Matrix;
  /** Each gene's total adjacency to the others. */
  readonly connectivity: Float64Array;
}

function computeSubnetwork(
  arena: Arena,
  data: CorrelationSource,
  genes: Int32Array,
  type: NetworkType,
): Subnetwork {
  const size = padToLanes(genes.length);
  const correlations = arena.f32(size * size);
  if ('blocks' in data) gatherCorrelations(data, genes, correlations.view, size);
  else
    kernels.computeGram(
      loadGenes(arena, data.unitVectors, genes).ptr,
      size,
      data.unitVectors.width,
      correlations.ptr,
    );
  const kme =
    'blocks' in data || data.correlation === 'pearson'
      ? computeLoadings(correlations, genes.length)
      : computeKme(data, genes, [computeEigengene(data.zScores, genes).values])[0];
  const matrix = correlations.view;
  for (let i = 0; i < size; i++) matrix[i * size + i] = 0;

  const [adjacencies, totals] = [arena.f32(size * size), arena.f64(genes.length)];
  adjacencies.view.set(correlations.view);
  convertToAdjacency(adjacencies, type, POWERS[type]);
  kernels.sumEachRow(adjacencies.ptr, genes.length, size, totals.ptr);
  // The diagonal and the padding each add the adjacency of a zero correlation.
  const paddingAdjacency = (1 + size - genes.length) * adjacencies.view[0];
  return { kme, correlations, connectivity: totals.view.map(total => total - paddingAdjacency) };
}

/** Means over pairs of genes, of the test's correlation y and its products with the reference's x. */
function computePairMeans(arena: Arena, reference: Subnetwork, test: Subnetwork) {
  const genes = reference.kme.length;
  const sums = arena.f64(4);
  kernels.sumPairs(reference.correlations.ptr, test.correlations.ptr, padToLanes(genes), sums.ptr);
  const [y, yy, xy, signed] = sums.view.map(sum => sum / (genes * (genes - 1)));
  return { y, variance: yy - y * y, xy, signed };
}

/** Computes a module's subnetwork in the reference, from the expression of its genes. */
export const describeModule = defineTask(
  'describeModule',
  ({
    module,
    type,
  }: {
    module: StandardizedExpression;
    type: NetworkType;
  }): Subnetwork<Float32Array> =>
    withArena(arena => {
      const result = computeSubnetwork(arena, module, range(0, module.unitVectors.geneCount), type);
      return { ...result, correlations: result.correlations.copy() };
    }),
);

/** Returns a function that compares `reference` with an equally large set of test genes. */
function createComparator(
  arena: Arena,
  { test, type }: PreservationComparison,
  reference: Subnetwork<Float32Array>,
): (genes: Int32Array) => PreservationStatistics {
  const size = reference.kme.length;
  const referenceNetwork = { ...reference, correlations: arena.f32(reference.correlations) };
  const referenceMeans = computePairMeans(arena, referenceNetwork, referenceNetwork);
  const signs = referenceNetwork.kme.map(Math.sign);
  return genes =>
    withArena(arena => {
      const testNetwork = computeSubnetwork(arena, test, genes, type);
      const pairs = computePairMeans(arena, referenceNetwork, testNetwork);
      return {
        variance_explained: dot(testNetwork.kme, testNetwork.kme) / size,
        mean_kme: Math.abs(dot(signs, testNetwork.kme)) / size,
        mean_cor: pairs.signed,
        mean_adjacency: testNetwork.connectivity.reduce((a, b) => a + b) / (size * (size - 1)),
        cor_k: fitLine(referenceNetwork.connectivity, testNetwork.connectivity).correlation,
        cor_kme: Math.abs(fitLine(referenceNetwork.kme, testNetwork.kme).correlation),
        cor_cor:
          (pairs.xy - referenceMeans.y * pairs.y) /
          Math.sqrt(referenceMeans.variance * pairs.variance),
      };
    });
}

export interface PreservationComparison {
  /** Each module in the reference. */
  readonly references: Subnetwork<Float32Array>[];
  readonly test: CorrelationSource;
  readonly type: NetworkType;
  readonly modules: Int32Array[];
  /** The test genes from which random modules are drawn. */
  readonly background: Int32Array;
  readonly seed: number;
}

/** `count` of the genes, drawn without replacement, in random order. */
export function sampleGenes(genes: Int32Array, count: number, seed: number): Int32Array {
  const random = new Random(seed);
  const shuffled = genes.slice();
  for (let i = 0; i < count; i++) {
    const j = i + random.integerBelow(shuffled.length - i);
    [shuffled[i], shuffled[j]] = [shuffled[j], shuffled[i]];
  }
  return shuffled.slice(0, count);
}

/** The statistics by module and draw. Draw 0 is the observed module; the others are random genes. */
export const compareModules = defineTask(
  'compareModules',
  ({
    comparison,
    draws,
  }: {
    comparison: PreservationComparison;
    draws: Int32Array;
  }): PreservationStatistics[][] => {
    const { background, references } = comparison;
    return comparison.modules.map((genes, module) =>
      withArena(arena => {
        const compare = createComparator(arena, comparison, references[module]);
        return Array.from(draws, draw => {
          const seed = deriveSeed(comparison.seed, [module, draw]);
          return compare(draw === 0 ? genes : sampleGenes(background, genes.length, seed));
        });
      }),
    );
  },
);
