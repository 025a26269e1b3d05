import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { ProportionTable, TraitsOutput, TraitTable } from './types';

const trait = 'The obs column, and its level if it is categorical.';
const reference = {
  help: 'The level that the effect is relative to. It is empty for a continuous trait.',
  optional: true,
};
const interval = {
  ci_low: { help: 'The lower bound of the effect’s 95% confidence interval.', optional: true },
  ci_high: { help: 'The upper bound of the effect’s 95% confidence interval.', optional: true },
};
const test = {
  p_value: 'The two-sided p-value.',
  q_value: 'The Benjamini-Hochberg adjusted p-value, over the whole table.',
  unit: 'The unit of replication.',
  n: 'The number of those units.',
};

export const traitsSchema = defineSchema<TraitsOutput>({
  fields: {
    modules: 'stored',
    colours: 'stored',
    traits: 'stored',
    table: 'stored',
    proportions: 'stored',
    covariates: 'stored',
    used_cells: 'stored',
  },
  tables: {
    table: defineTable<TraitTable>({
      label: 'Associations',
      source: 'table',
      columns: {
        module: 'The module name.',
        trait,
        correlation: 'Pearson’s correlation of the eigengene with the trait, without adjustment.',
        ...test,
        effect: {
          help: 'The change in expression within cell types, in standard deviations of the module.',
          optional: true,
        },
        ...interval,
        reference,
        composition_effect: {
          help: 'The further change that cell-type proportions cause, in the unit of the effect.',
          optional: true,
        },
      },
    }),
    proportions: defineTable<ProportionTable>({
      label: 'Cell-type proportions',
      source: 'proportions',
      columns: {
        cell_type: 'The cell type.',
        trait,
        reference,
        effect: 'The change in the cell type’s fraction of the cells.',
        ...interval,
        ...test,
      },
    }),
  },
});
