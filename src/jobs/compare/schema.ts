import { type ColumnSchema, defineSchema, defineTable } from '../../engine/declaration/schema';
import { type Measure, MEASURES, measureSpecs } from './measures';
import type { CompareOutput, MethodTable, RankTable, RunTable } from './types';

function createMeasureColumns<Suffix extends string>(
  suffix: Suffix,
  getHelp: (measure: Measure) => string,
) {
  return Object.fromEntries(
    MEASURES.map(measure => [measure + suffix, { optional: true, help: getHelp(measure) }]),
  ) as Record<`${Measure}${Suffix}`, ColumnSchema>;
}

const method = 'The partition method, or the name of the provided labels.';
const valueColumns = createMeasureColumns('', measure => measureSpecs[measure].help);

export const compareSchema = defineSchema<CompareOutput>({
  fields: { gamma: 'stored', n_seeds: 'stored', table: 'stored', runs: 'stored', ranks: 'stored' },
  tables: {
    table: defineTable<MethodTable>({
      label: 'Methods',
      source: 'table',
      index: 'method',
      columns: {
        method,
        ...valueColumns,
        ...createMeasureColumns('_sd', name => `The standard deviation of ${name} over seeds.`),
        reason: 'Why the method did not run. It is empty if the method ran.',
      },
    }),
    ranks: defineTable<RankTable>({
      label: 'Ranks',
      source: 'ranks',
      columns: {
        measure: 'The name of a column of the main table.',
        method,
        rank: 'The rank of the mean over seeds. 1 is the best.',
        tied_with_best: {
          type: 'boolean',
          help: 'Whether no other method is better at p < 0.05.',
        },
        p_value:
          'The smallest p-value of the t-tests over seeds against the methods with a better mean.',
      },
    }),
    runs: defineTable<RunTable>({
      label: 'Runs',
      source: 'runs',
      columns: { method, seed: 'The seed of the partition and of its measures.', ...valueColumns },
    }),
  },
});
