import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { ComparisonTable, LinksOutput, LinkTable } from './types';

export const linksSchema = defineSchema<LinksOutput>({
  fields: {
    window: 'stored',
    fdr: 'stored',
    covariation: 'stored',
    nullFraction: 'stored',
    genes: 'stored',
    peaks: 'stored',
    chromosomes: 'stored',
    genePositions: 'stored',
    peakPositions: 'stored',
    metacells: 'stored',
    verdicts: 'stored',
    table: 'stored',
    comparison: 'stored',
    geneProfiles: 'stored',
    peakProfiles: 'stored',
  },
  tables: {
    table: defineTable<LinkTable>({
      label: 'Pairs',
      source: 'table',
      columns: {
        gene: { help: 'The gene name.', names: 'genes' },
        peak: { help: 'The peak name.', names: 'peaks' },
        distance:
          'The base pairs from the transcription start site to the center of the peak. It is negative upstream.',
        correlation: 'The Pearson correlation of the log-normalized metacell values.',
        z_score:
          'The association, standardized by that of the gene with distant peaks of similar abundance.',
        p_value: 'The fraction of distant pairs with a z-score at least as high.',
        q_value: 'The false discovery rate over all pairs, by Storey’s method.',
        correlation_all: { help: 'correlation with the dubious metacells kept.', optional: true },
        q_value_all: { help: 'q_value with the dubious metacells kept.', optional: true },
        correlation_trustworthy: {
          help: 'correlation without the dubious metacells.',
          optional: true,
        },
        q_value_trustworthy: { help: 'q_value without the dubious metacells.', optional: true },
        q_value_random: {
          help: 'q_value without as many random metacells as are dubious.',
          optional: true,
        },
      },
    }),
    comparison: defineTable<ComparisonTable>({
      label: 'Effect of dropping',
      source: 'comparison',
      columns: {
        metacells: 'The metacells that were used.',
        n_metacells: 'Their number.',
        n_links: 'The number of links.',
        n_lost: 'The number of pairs that are links only with all metacells.',
        n_gained: 'The number of links that are not links with all metacells.',
        median_correlation:
          'The median correlation of the pairs that are links with all metacells.',
      },
    }),
  },
});
