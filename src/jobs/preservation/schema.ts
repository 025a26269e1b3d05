import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { PreservationOutput, PreservationTable } from './types';

export const preservationSchema = defineSchema<PreservationOutput>({
  fields: { test: 'stored', table: 'stored' },
  tables: {
    table: defineTable<Omit<PreservationTable, 'colour'>>({
      label: 'Modules',
      source: 'table',
      index: 'module',
      columns: {
        module: 'The module name.',
        size: 'The number of its genes that both data sets have.',
        z_summary:
          'The mean of z_density and z_connectivity. Below 2 is no evidence; above 10 is strong.',
        z_density: 'The median Z of the density statistics.',
        z_connectivity: 'The median Z of the connectivity statistics.',
        median_rank: 'Its rank by the observed statistics, from 1. It does not depend on size.',
        evidence: 'strong, moderate, none or untested.',
        refit_overlap: {
          help: 'The Jaccard index with the module refitted without the held-out data.',
          optional: true,
        },
        variance_explained: 'The variance explained by the eigengene in the test data.',
        z_variance_explained: 'The permutation Z of variance_explained.',
        mean_kme: 'The mean sign-aware kME in the test data.',
        z_mean_kme: 'The permutation Z of mean_kme.',
        mean_cor: 'The mean sign-aware correlation in the test data.',
        z_mean_cor: 'The permutation Z of mean_cor.',
        mean_adjacency: 'The mean adjacency in the test data.',
        z_mean_adjacency: 'The permutation Z of mean_adjacency.',
        cor_k: 'The correlation of intramodular connectivity between the data sets.',
        z_cor_k: 'The permutation Z of cor_k.',
        cor_kme: 'The correlation of kME between the data sets.',
        z_cor_kme: 'The permutation Z of cor_kme.',
        cor_cor: 'The correlation of gene correlations between the data sets.',
        z_cor_cor: 'The permutation Z of cor_cor.',
      },
    }),
  },
});
