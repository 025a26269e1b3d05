import { defineSchema, defineTable } from '../../engine/declaration/schema';
import { lossTable } from '../aggregate/schema';
import { enrichmentSchema } from '../enrichment/schema';
import type {
  ComparisonTable,
  ContrastTable,
  DifferentialOutput,
  GeneTable,
  ReplicateTable,
  SkippedTable,
} from './types';

const contrastColumns = {
  group: { help: 'The level of groupby.', names: 'groups', optional: true },
  level: { help: 'The level of the condition.', names: 'levels' },
};

const { module, module_size, ...setColumns } = enrichmentSchema.tables.table.columns;

export const differentialSchema = defineSchema<DifferentialOutput>({
  fields: {
    unit: 'stored',
    fdr: 'stored',
    condition: 'stored',
    reference: 'stored',
    genes: 'stored',
    levels: 'stored',
    groups: 'stored',
    table: 'stored',
    contrasts: 'stored',
    comparison: 'stored',
    loss: 'stored',
    skipped: 'stored',
    replicates: 'stored',
    sums: 'stored',
    enrichment: 'stored',
  },
  tables: {
    table: defineTable<GeneTable>({
      label: 'Genes',
      source: 'table',
      columns: {
        gene: { help: 'The gene name.', names: 'genes' },
        ...contrastColumns,
        base_mean: 'The mean over replicates of the count divided by the size factor.',
        log2_fold_change: 'The level against the reference. It is not shrunk.',
        lfc_se: 'The standard error of log2_fold_change.',
        p_value:
          'The Wald p-value. It is missing for a gene with no counts or with an outlying count.',
        q_value:
          'The Benjamini-Hochberg adjusted p-value. It is missing for a gene removed by independent filtering.',
        dispersion: 'The negative binomial dispersion after shrinkage.',
        log2_fold_change_all: {
          help: 'log2_fold_change with the dubious metacells kept.',
          optional: true,
        },
        q_value_all: { help: 'q_value with the dubious metacells kept.', optional: true },
        q_value_random: {
          help: 'q_value without as many random metacells as are dubious.',
          optional: true,
        },
      },
    }),
    contrasts: defineTable<ContrastTable>({
      label: 'Contrasts',
      source: 'contrasts',
      columns: {
        ...contrastColumns,
        n_up: 'The number of significant genes that are higher in the level.',
        n_down: 'The number of significant genes that are lower in the level.',
        n_level: 'The number of replicates of the level.',
        n_reference: 'The number of replicates of the reference.',
        paired: { help: 'Whether the model has an intercept for each donor.', type: 'boolean' },
        adjusted_for: 'The covariates and the batch in the model.',
        size_factors: 'How the size factors were estimated.',
      },
    }),
    comparison: defineTable<ComparisonTable>({
      label: 'Effect of dropping',
      source: 'comparison',
      columns: {
        ...contrastColumns,
        metacells: 'The metacells that were tested.',
        n_significant: 'The number of significant genes.',
        n_lost: 'The number of genes that are significant only with all metacells.',
        n_gained: 'The number of significant genes that are not significant with all metacells.',
      },
    }),
    loss: lossTable,
    enrichment: {
      label: 'Gene sets',
      source: 'enrichment.table',
      columns: {
        gene_list: {
          ...module,
          help: 'The contrast and the direction of change.',
          source: 'enrichment.table.module',
        },
        list_size: {
          ...module_size,
          help: 'The number of genes in the list.',
          source: 'enrichment.table.module_size',
        },
        ...setColumns,
        set_size: { help: 'The number of tested genes in the set.' },
      },
    },
    replicates: defineTable<ReplicateTable>({
      label: 'Replicates',
      source: 'replicates',
      columns: {
        replicate: 'The donor or the metacell.',
        ...contrastColumns,
        n_cells: 'The number of cells that were summed.',
        library_size: 'The total count.',
        size_factor: 'The divisor that makes counts comparable within the group.',
      },
    }),
    skipped: defineTable<SkippedTable>({
      label: 'Skipped groups',
      source: 'skipped',
      columns: { group: 'The level of groupby.', reason: 'Why it could not be tested.' },
    }),
  },
});
