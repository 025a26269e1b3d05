import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { ModuleScoresOutput } from './types';

export const moduleScoresSchema = defineSchema<ModuleScoresOutput>({
  fields: { modules: 'stored', n_genes: 'stored', scores: 'transient', cells: 'transient' },
  tables: {
    table: defineTable({
      label: 'Modules',
      source: '',
      index: 'module',
      columns: {
        module: { source: 'modules', help: 'The module name.' },
        n_genes: 'The number of its genes that vary in the cells.',
      },
    }),
  },
});
