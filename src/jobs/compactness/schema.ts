import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { CompactnessOutput } from './types';

export const compactnessSchema = defineSchema<CompactnessOutput>({
  fields: { key: 'stored', table: 'stored' },
  tables: {
    table: defineTable<CompactnessOutput['table']>({
      label: 'Metacells',
      source: 'table',
      index: 'metacell',
      columns: {
        metacell: 'The metacell label.',
        size: 'The number of cells.',
        compactness: 'The variance of its cells in diffusion space.',
        separation: 'The distance from its centroid to the nearest other centroid.',
      },
    }),
  },
});
