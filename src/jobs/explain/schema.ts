import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { ExplainOutput } from './types';

export const explainSchema = defineSchema<ExplainOutput>({
  fields: {
    genes: 'stored',
    loadings: 'stored',
    subject: 'stored',
    beside: 'stored',
    composition: 'stored',
  },
  tables: {
    drivers: defineTable({
      label: 'Driver genes',
      source: '',
      index: 'gene',
      columns: {
        gene: { source: 'genes', help: 'The gene name.' },
        loading: {
          source: 'loadings',
          help: 'Its correlation with the first principal component of the metacell.',
        },
      },
    }),
    members: defineTable({
      label: 'Members',
      source: 'subject',
      index: 'cell',
      columns: {
        cell: { source: 'subject.names', help: 'The cell name.' },
        axis: 'Its score on the first principal component of the metacell.',
      },
    }),
    composition: defineTable<ExplainOutput['composition']>({
      label: 'Composition',
      source: 'composition',
      columns: {
        column: 'The obs column.',
        label: 'A value of that column.',
        low: 'The number of its cells on the negative side of the axis.',
        high: 'The number of its cells on the positive side of the axis.',
      },
    }),
  },
});
