import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { BLOCK_CELLS } from '../../engine/execution/counts-source';
import { formatCount } from '../../engine/text';
import { exp } from '../../engine/core/kernels/math';
import type { Column } from '../../engine/core/matrix/column';
import { groupIndicesByCode } from '../../engine/core/matrix/factor';

import { deriveSeed, Random } from '../../engine/core/stats/random';
import { sampleEmbedding2d } from './embedding';
import { drawGenome, createFeatureNames } from './genome';
import { createTruthPartitions } from './truth-partitions';
import { drawStateCounts, sampleVariationFactors } from './state-counts';
import {
  getCellTypeNames,
  CONDITIONS,
  drawStates,
  PROGRAMS,
  type State,
  type SimulationDesign,
} from './states';
import type { SimulateOutput } from './types';

export interface StatesOptions extends SimulationDesign {
  readonly genes: number;
  readonly modality: 'rna' | 'atac';
  /** The median depth, and the SD of its logarithm. */
  readonly depth: number;
  readonly logDepthSd: number;
  /** The CV of a gene's rate between the states of a cell type. */
  readonly stateCv: number;
  readonly partitions: boolean;
  readonly seed: number;
}

/** The cells of several complete states, in random order. */
interface CellBlock {
  readonly states: State[];
  readonly firstCell: number;
  /** For each of the block's cells, its index in `states`. */
  readonly codes: Int32Array;
}

function assignCellBlocks(random: Random, states: State[], stateOfCell: Int32Array): CellBlock[] {
  const blocks: CellBlock[] = [];
  let [firstState, firstCell, end] = [0, 0, 0];
  states.forEach(({ size }, state) => {
    stateOfCell.fill(state, end, (end += size));
    if (end - firstCell < BLOCK_CELLS && state < states.length - 1) return;
    const shuffled = random.shuffle(stateOfCell.subarray(firstCell, end));
    const codes = shuffled.map(code => code - firstState);
    blocks.push({ states: states.slice(firstState, state + 1), firstCell, codes });
    [firstState, firstCell] = [state + 1, end];
  });
  return blocks;
}

function createTruthColumns(
  design: SimulationDesign,
  states: State[],
  stateOfCell: Int32Array,
): Column[] {
  const createNumberedLabels = (prefix: string, length: number) =>
    Array.from({ length }, (_, i) => `${prefix}${i + 1}`);
  const createColumn = (
    name: string,
    field: 'cellType' | 'donor' | 'condition',
    levels: string[],
  ) => ({
    name,
    values: { codes: stateOfCell.map(state => states[state][field]), levels },
  });
  const types = getCellTypeNames(design.cellTypes).map(type => type.name);
  return [
    {
      name: 'state',
      values: { codes: stateOfCell, levels: createNumberedLabels('state', states.length) },
    },
    createColumn('cell_type', 'cellType', types),
    createColumn('donor', 'donor', createNumberedLabels('donor', design.donors)),
    createColumn('condition', 'condition', CONDITIONS),
  ];
}

/** mcRigor's simulation: states that vary around their cell type, and Poisson counts. */
export async function simulateStates(
  options: StatesOptions,
  context: JobContext,
): Promise<SimulateOutput> {
  const { cells, genes, modality, depth, logDepthSd, seed } = options;
  if (options.minStateSize > options.maxStateSize) {
    throw new MetacellError(
      `min_state_size=${options.minStateSize} is above max_state_size=${options.maxStateSize}.`,
    );
  }
  const random = new Random(seed);
  const markers = getCellTypeNames(options.cellTypes).map(type => type.markers);
  const genome = drawGenome(random, genes, [...PROGRAMS, ...markers], modality);
  const variation = sampleVariationFactors(random, options.stateCv);
  const states = drawStates(random, options);
  const stateOfCell = new Int32Array(cells);
  const layout = assignCellBlocks(random, states, stateOfCell);
  const depths = new Float64Array(cells).map(() => depth * exp(logDepthSd * random.normal()));
  const blocks = await context.map('Drawing counts', layout, (block, index) =>
    context.run(drawStateCounts, {
      genome,
      variation,
      states: groupIndicesByCode(block.codes, block.states.length).map((rows, state) => ({
        rows,
        activities: block.states[state].activities,
      })),
      depths: depths.slice(block.firstCell, block.firstCell + block.codes.length),
      seed: deriveSeed(seed, [index]),
    }),
  );
  const features = formatCount(genes, modality === 'atac' ? 'peak' : 'gene');
  return {
    summary: `Simulated ${formatCount(cells, 'cell')} by ${features}, in ${formatCount(states.length, 'state')}.`,
    notes: [],
    blocks,
    genes: createFeatureNames(genome.modules, modality),
    obs: [
      ...createTruthColumns(options, states, stateOfCell),
      { name: 'depth', values: depths },
      ...(options.partitions ? createTruthPartitions(states, stateOfCell) : []),
    ],
    var: [{ name: 'true_module', values: genome.modules }],
    map: sampleEmbedding2d(random, states, stateOfCell),
    correlation: null,
  };
}
