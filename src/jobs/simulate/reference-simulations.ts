import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { BLOCK_CELLS } from '../../engine/execution/counts-source';
import { formatCount, formatInteger } from '../../engine/text';
import { gatherRows, range } from '../../engine/core/matrix/csr';
import type { Factor } from '../../engine/core/matrix/factor';
import { deriveSeed, type Random } from '../../engine/core/stats/random';
import {
  drawCopulaCounts,
  computeCholeskyFactor,
  fitGammaShape,
  tabulateMarginals,
} from './copula';
import { drawNullCounts } from './null-counts';
import { selectTopGenes, type Reference, computeFractionMoments } from './reference';
import type { SimulateOutput } from './types';

/** The input of the null and network simulators of the LSMetacell paper. */
export interface ReferenceSimulation {
  readonly reference: Reference;
  readonly depths: Float64Array;
  /** The number of genes to simulate, in descending order of expression. */
  readonly genes: number | null;
  readonly random: Random;
  readonly seed: number;
}

/** The user's correlation matrix. */
export interface ProvidedNetwork {
  readonly values: Float64Array;
  /** If the matrix has gene names: their columns in the reference, or without a reference the names. */
  readonly columns: Int32Array | null;
  readonly names: string[] | null;
}

const DEFAULT_NETWORK_GENES = 1000;
const MAX_NETWORK_GENES = 3000;
const MODULE_COUNT = 5;

/** Splits into blocks of nearly equal size, because values are permuted only within a block. */
function splitDepths(depths: Float64Array, maxBlockSize: number): Float64Array[] {
  const count = Math.ceil(depths.length / maxBlockSize);
  const getBlockStart = (block: number) => Math.floor((block * depths.length) / count);
  return Array.from({ length: count }, (_, block) =>
    depths.slice(getBlockStart(block), getBlockStart(block + 1)),
  );
}

function createCommonOutput(
  { reference, depths }: ReferenceSimulation,
  genes: Int32Array,
  truth: string,
) {
  return {
    summary: `Simulated ${formatCount(depths.length, 'cell')} by ${formatCount(genes.length, 'gene')}, with ${truth}.`,
    notes: [],
    genes: Array.from(genes, gene => reference.names[gene]),
    obs: [{ name: 'depth', values: depths }],
    map: null,
  };
}

/** Counts with the reference's marginals and no co-expression. */
export async function simulateNull(
  simulation: ReferenceSimulation,
  context: JobContext,
): Promise<SimulateOutput> {
  const { reference, random, seed } = simulation;
  const { fractions } = reference;
  const genes = selectTopGenes(
    computeFractionMoments(reference).means,
    simulation.genes ?? fractions.columns,
  );
  const order = random.shuffle(range(0, fractions.rows));
  const depthChunks = splitDepths(simulation.depths, BLOCK_CELLS);
  const blocks = await context.map('Drawing counts', depthChunks, (depths, block) => {
    const first = Math.floor((block * simulation.depths.length) / depthChunks.length);
    const rows = range(first, first + depths.length).map(cell => order[cell % fractions.rows]);
    return context.run(drawNullCounts, {
      fractions: gatherRows([fractions], fractions.rows, fractions.columns, rows),
      genes,
      depths,
      seed: deriveSeed(seed, [block]),
    });
  });
  return {
    ...createCommonOutput(simulation, genes, 'no co-expression'),
    blocks,
    var: [],
    correlation: null,
  };
}

/** Half the genes lie in five modules. Two genes of a module correlate by their loadings' product. */
function samplePlantedNetwork(
  random: Random,
  genes: number,
): { values: Float64Array; modules: Factor } {
  const codes = random
    .shuffle(range(0, genes))
    .map(rank => (rank < genes / 2 ? rank % MODULE_COUNT : -1));
  const loadings = new Float64Array(genes).map(() => 0.6 + 0.35 * random.uniform());
  const values = new Float64Array(genes * genes);
  codes.forEach((module, i) => {
    for (let j = 0; j < genes && module >= 0; j++) {
      if (codes[j] === module) values[i * genes + j] = loadings[i] * loadings[j];
    }
    values[i * genes + i] = 1;
  });
  const levels = Array.from({ length: MODULE_COUNT }, (_, module) => `module${module + 1}`);
  return { values, modules: { codes, levels } };
}

/** Counts from a Gaussian copula, with gamma marginals fitted to the reference by their moments. */
export async function simulateNetwork(
  simulation: ReferenceSimulation,
  provided: ProvidedNetwork | null,
  context: JobContext,
): Promise<SimulateOutput> {
  const { reference, random, seed } = simulation;
  const count = simulation.genes ?? Math.min(DEFAULT_NETWORK_GENES, reference.fractions.columns);
  if (count > MAX_NETWORK_GENES) {
    throw new MetacellError(
      `genes=${count} is too large: kind="network" simulates at most ${formatInteger(MAX_NETWORK_GENES)} genes.`,
    );
  }
  const moments = computeFractionMoments(reference);
  const genes = provided?.columns ?? selectTopGenes(moments.means, count);
  const { values, modules } = provided
    ? { ...provided, modules: null }
    : samplePlantedNetwork(random, count);
  const means = Float64Array.from(genes, gene => moments.means[gene]);
  const shapes = means.map((mean, i) => fitGammaShape(mean, moments.variances[genes[i]]));
  const [factor, marginals] = await Promise.all([
    context.run(computeCholeskyFactor, values),
    context.run(tabulateMarginals, shapes),
  ]);
  const depthChunks = splitDepths(simulation.depths, BLOCK_CELLS / 2);
  const blocks = await context.map('Drawing counts', depthChunks, (depths, block) =>
    context.run(drawCopulaCounts, {
      factor,
      marginals,
      means,
      depths,
      seed: deriveSeed(seed, [block]),
    }),
  );
  return {
    ...createCommonOutput(simulation, genes, 'a known network'),
    ...(provided?.names && { genes: provided.names }),
    blocks,
    var: [
      { name: 'mean_share', values: means },
      { name: 'gamma_shape', values: shapes },
      ...(modules ? [{ name: 'true_module', values: modules }] : []),
    ],
    correlation: new Float32Array(values),
  };
}
