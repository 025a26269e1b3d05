import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import type { Options } from '../../engine/declaration/spec';
import type { simulateSpec } from './spec';
import type { Job } from '../../engine/execution/job';
import { formatInteger } from '../../engine/text';
import { stackRowBlocks } from '../../engine/core/matrix/row-block';
import { deriveSeed, Random } from '../../engine/core/stats/random';
import { type ProvidedNetwork, simulateNetwork, simulateNull } from './reference-simulations';
import { simulateStates, type StatesOptions } from './known-states';
import { drawDepths, type Reference, createReference, sampleCounts } from './reference';
import type { SimulateOutput } from './types';

export interface SimulateInput extends Omit<
  Options<typeof simulateSpec>,
  'reference' | 'correlation'
> {
  /** The names of the reference's genes. Its counts are the job's input matrix. */
  readonly reference: string[] | null;
  readonly correlation: ProvidedNetwork | null;
}

const DEFAULT_CELLS = 2000;
const DEFAULT_GENES = { rna: 2500, atac: 20000 };

/** The limit on cells * min(depth, genes), an upper bound of the non-zero count. */
const MAX_ENTRIES = 2e9;

function getStatesOptions(input: SimulateInput): StatesOptions {
  return {
    cells: input.cells ?? DEFAULT_CELLS,
    genes: input.genes ?? DEFAULT_GENES[input.modality],
    modality: input.modality,
    cellTypes: input.cell_types,
    donors: input.donors,
    minStateSize: input.min_state_size,
    maxStateSize: input.max_state_size,
    stateCv: input.state_spread,
    depth: input.depth,
    logDepthSd: input.depth_spread,
    partitions: input.partitions,
    seed: input.seed,
  };
}

/** Simulated states with generic gene names, because the null and network kinds keep none of their modules. */
async function simulateDefaultReference(
  input: SimulateInput,
  context: JobContext,
): Promise<Reference> {
  const genes = Math.max(input.genes ?? 0, DEFAULT_GENES[input.modality]);
  const states = await simulateStates(
    { ...getStatesOptions(input), cells: DEFAULT_CELLS, genes },
    context,
  );
  const names =
    input.modality === 'atac' ? states.genes : states.genes.map((_, gene) => `GENE_${gene + 1}`);
  return createReference(stackRowBlocks(states.blocks), names);
}

export const runSimulate: Job<SimulateInput, SimulateOutput> = async (input, context) => {
  const cells = input.cells ?? (input.reference ? context.shape.cells : DEFAULT_CELLS);
  const genes = input.genes ?? input.reference?.length ?? DEFAULT_GENES[input.modality];
  const maxCellCount = Math.floor(MAX_ENTRIES / Math.max(100, Math.min(genes, input.depth)));
  if (cells > maxCellCount) {
    throw new MetacellError(
      `cells=${cells} exceeds the limit of ${formatInteger(maxCellCount)} at this depth. Reduce cells, depth or genes.`,
    );
  }
  if (input.kind === 'states') return simulateStates(getStatesOptions(input), context);

  // The built-in reference has used the job's own seed.
  const seed = deriveSeed(input.seed, [-1]);
  const random = new Random(seed);
  const reference = input.reference
    ? createReference(await sampleCounts(context, random), input.reference)
    : await simulateDefaultReference(input, context);
  const depths = drawDepths(random, reference, cells, input.variance_factor);
  const simulation = { reference, depths, genes: input.genes, random, seed };
  return input.kind === 'null'
    ? simulateNull(simulation, context)
    : simulateNetwork(simulation, input.correlation, context);
};
