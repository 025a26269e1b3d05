import { defineSchema, defineTable } from '../../engine/declaration/schema';
import { detectSchema, TEST_OUTPUT_FIELDS } from '../detect/schema';
import type { OptimizeOutput, ScoreTable } from './types';

export const optimizeSchema = defineSchema<OptimizeOutput>({
  fields: {
    ...TEST_OUTPUT_FIELDS,
    scores: 'stored',
    bestRow: 'stored',
    max_dub_rate: 'stored',
    pick: 'stored',
    partitions: 'transient',
    best: 'stored',
  },
  tables: {
    scores: defineTable<ScoreTable>({
      label: 'Scores',
      source: 'scores',
      columns: {
        method: 'The partitioning method, or the name of the provided labels.',
        gamma: 'The requested number of cells per metacell.',
        gamma_reached: 'The mean number of cells per metacell.',
        n_metacells: 'The number of metacells.',
        dub_rate: 'The fraction of assigned cells that are in dubious metacells.',
        untested_rate: {
          optional: true,
          help: 'The fraction of assigned cells that are in untested metacells.',
        },
        zero_rate: 'The fraction of zeros in the aggregated counts.',
        score: '1 - weight * (dub_rate + untested_rate) - (1 - weight) * zero_rate.',
        near_best: { type: 'boolean', help: 'Whether the score is close to the best score.' },
      },
    }),
    metacells: { ...detectSchema.tables.table, root: 'best' },
  },
});
