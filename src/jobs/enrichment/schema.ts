import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { EnrichmentOutput, EnrichmentTable, InteractionTable } from './types';

export const enrichmentSchema = defineSchema<EnrichmentOutput>({
  fields: { n_genes: 'stored', modules: 'stored', table: 'stored', interactions: 'stored' },
  tables: {
    table: defineTable<EnrichmentTable>({
      label: 'Gene sets',
      source: 'table',
      columns: {
        module: 'The module name.',
        gene_set: 'The gene set name.',
        module_size: 'The number of genes in the module.',
        set_size: 'The number of network genes in the set.',
        overlap: 'The number of genes in both.',
        expected: 'The overlap expected by chance.',
        fold_enrichment: 'overlap divided by expected.',
        p_value: 'The one-sided hypergeometric p-value.',
        q_value: 'The Benjamini-Hochberg adjusted p-value.',
        genes: 'The genes in both.',
      },
    }),
    pairs: defineTable<InteractionTable>({
      label: 'Known interactions',
      source: 'interactions.table',
      columns: {
        gene_a: 'The first gene.',
        gene_b: 'The second gene.',
        correlation: 'Their correlation.',
        rank: 'The rank of that correlation among all pairs, from 1.',
        group: { help: 'The level of groupby in which the pair was ranked.', optional: true },
      },
    }),
  },
});
