import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { CoexpressionOutput, ModuleTestTable, PairTable } from './types';

export const coexpressionSchema = defineSchema<CoexpressionOutput>({
  fields: {
    genes: 'stored',
    metacells: 'stored',
    verdicts: 'stored',
    correlations: 'stored',
    pairs: 'stored',
    n_pairs: 'stored',
    n_pairs_random: 'stored',
    tests: 'stored',
  },
  tables: {
    pairs: defineTable<Omit<PairTable, 'level'>>({
      label: 'Gene pairs',
      source: 'pairs',
      columns: {
        condition: {
          source: 'pairs.level',
          names: 'correlations.condition',
          optional: true,
          help: 'The condition in which the pair was compared.',
        },
        gene_a: { names: 'genes', help: 'The first gene.' },
        gene_b: { names: 'genes', help: 'The second gene.' },
        r_cells: 'The correlation over single cells.',
        r_all: 'The correlation over all metacells.',
        r_trustworthy: 'The correlation over the metacells that are not dubious.',
        r_random: {
          help: 'The correlation after removing as many metacells at random.',
          optional: true,
        },
        r_cscore: { help: 'CS-CORE’s depth-aware estimate on single cells.', optional: true },
        p_cscore: { help: 'CS-CORE’s two-sided p-value, without adjustment.', optional: true },
      },
    }),
    tests: defineTable<ModuleTestTable>({
      label: 'Module tests',
      source: 'tests',
      columns: {
        module: 'The gene set that was tested.',
        condition: 'The condition that is compared with the reference.',
        reference: 'The reference condition.',
        metacells: 'The metacells that were used: trustworthy or all.',
        n_genes: 'The number of genes in the module.',
        r_condition: 'The mean correlation over the metacells of the condition.',
        r_reference: 'The mean correlation over the metacells of the reference.',
        n_donors: 'The number of donors in the permutation test.',
        difference:
          'The mean within-donor correlation of the condition, minus that of the reference.',
        p_value: 'The two-sided p-value from permuting donors.',
        q_value: 'The Benjamini-Hochberg adjusted p-value.',
        wilcoxon_p: 'The p-value of the test in the mcRigor paper, which is anti-conservative.',
      },
    }),
  },
});
