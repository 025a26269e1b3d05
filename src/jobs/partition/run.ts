import { sum } from 'd3-array';
import { MetacellError } from '../../engine/errors';
import type { Options } from '../../engine/declaration/spec';
import type { partitionSpec } from './spec';
import type { Job } from '../../engine/execution/job';
import { formatCount } from '../../engine/text';
import type { Embedding2d } from '../../engine/core/matrix/embedding-2d';
import { type Factor, filterFactor } from '../../engine/core/matrix/factor';
import { computeCountStatistics } from '../../engine/core/preprocess/count-statistics';
import { type Partition, PartitionBuilder } from './builder';
import type { PartitionOptions } from './partitioner';
import {
  createPartitionTables,
  type PartitionTables,
  type RowAnnotations,
  SHALLOW_FRACTION,
} from './tables';
import type { ModalityTable, PartitionOutput } from './types';

/** The result of a Python function that was passed as `method`. */
interface ProvidedLabels {
  readonly name: string;
  readonly metacells: Factor;
}

export interface PartitionInput
  extends
    PartitionOptions,
    RowAnnotations,
    Pick<Options<typeof partitionSpec>, 'method' | 'gamma' | 'key_added'> {
  readonly provided: ProvidedLabels | null;
  readonly cellMap: Embedding2d | null;
}

function createNotes(
  { method, gamma, rowSizes }: PartitionInput,
  { table, groups, unassigned }: PartitionTables,
  modalities: ModalityTable | null,
): string[] {
  const smallGroupCount = groups.n_metacells.filter(
    (count, group) => count === 1 && groups.gamma_reached[group] < gamma,
  ).length;
  const shallowCount = sum(table.shallow);
  const hint = method === 'balanced' ? '' : ' method="balanced" evens the library size.';
  const weights = modalities?.modality.map(
    (name, row) => `${name} ${modalities.weight[row].toFixed(2)}`,
  );
  return [
    weights !== undefined &&
      `Modality weights (fraction of the signal variance): ${weights.join(', ')}.`,
    rowSizes !== null &&
      'The input rows are metacells: gamma counts those, and size counts their cells.',
    ...unassigned.reason.map(
      (reason, row) =>
        `Unassigned because ${reason}: ${formatCount(unassigned.n_cells[row], 'cell')}.`,
    ),
    smallGroupCount > 0 &&
      `Fewer cells than gamma=${gamma}: ${formatCount(smallGroupCount, 'group')}. See .groups.`,
    shallowCount > 0 &&
      `Shallow (library size below ${100 * SHALLOW_FRACTION}% of the mean of all metacells): ${formatCount(shallowCount, 'metacell')}.${hint}`,
  ].filter(note => note !== false);
}

/** Converts the labels from the user's function, in which empty cells become unassigned. */
function convertProvidedLabels(
  { name, metacells }: ProvidedLabels,
  librarySizes: Float64Array,
): Partition {
  const hasCounts = (cell: number) => librarySizes[cell] > 0;
  const unlabeled = [...metacells.codes.keys()].filter(
    cell => metacells.codes[cell] < 0 && hasCounts(cell),
  );
  return {
    ...filterFactor(metacells, hasCounts),
    unassignedCells: { [`${name} gave them no label`]: unlabeled },
  };
}

export const partition: Job<PartitionInput, PartitionOutput> = async (input, context) => {
  const { method, gamma, provided, cellTypes } = input;
  const statistics = await computeCountStatistics(context);
  const { librarySizes } = statistics;
  if (statistics.cellCount === 0) {
    throw new MetacellError('Every cell has library size 0. Select the raw counts with layer=.');
  }
  const builder = new PartitionBuilder(context, statistics, input);
  if (!input.cellMap) await builder.prepareCellMap();
  const [metacells] = provided
    ? [convertProvidedLabels(provided, librarySizes)]
    : await builder.build(method, [gamma]);
  const tables = createPartitionTables(metacells, input, librarySizes);
  const { table, groups } = tables;
  const name = provided?.name ?? method;
  const cellCount = sum(table.size);
  if (cellCount === 0)
    throw new MetacellError(
      `${name} assigned no cell to a metacell: all labels are missing or negative.`,
    );
  const gammaReached = sum(table.n_metacells ?? table.size) / table.size.length;
  const weights = builder.getModalityWeights();
  const modalities = weights && { modality: [...input.modalities!], weight: weights };
  const groupPhrase =
    groups.group.length > 1 ? ` in ${formatCount(groups.group.length, 'group')}` : '';
  return {
    summary:
      `${formatCount(table.size.length, 'metacell')} from ${formatCount(cellCount, 'cell')}${groupPhrase} by ` +
      `${name}: gamma ${gamma} requested, ${gammaReached.toFixed(1)} reached.`,
    notes: createNotes(input, tables, modalities),
    key: input.key_added,
    method: name,
    gamma,
    gamma_reached: gammaReached,
    ...tables,
    ...(modalities && { modalities }),
    purityColumn: cellTypes?.column ?? null,
    membership: metacells.codes,
    cellMap: input.cellMap ?? (await builder.getCellMap()),
  };
};
