import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { DetectOutput, MetacellTable } from './types';

/** The persistence of the fields of `TestOutput`. */
export const TEST_OUTPUT_FIELDS = {
  key: 'stored',
  rule: 'stored',
  nulls: 'stored',
  features: 'stored',
  cellMap: 'stored',
  null_model: 'stored',
  cutoff: 'stored',
  min_effect: 'stored',
  weight: 'stored',
} as const;

export const detectSchema = defineSchema<DetectOutput>({
  fields: {
    ...TEST_OUTPUT_FIELDS,
    dub_rate: 'stored',
    untested_rate: 'stored',
    zero_rate: 'stored',
    score: 'stored',
    table: 'stored',
    membership: 'stored',
    axes: 'stored',
    modalities: 'stored',
  },
  tables: {
    table: defineTable<MetacellTable>({
      label: 'Metacells',
      source: 'table',
      index: 'metacell',
      columns: {
        metacell: 'The metacell label.',
        size: 'The number of cells.',
        library_size: 'The sum of the counts of its cells.',
        n_features: 'The number of features that it was tested on.',
        zero_rate: 'The fraction of genes whose summed count is zero.',
        t_org: 'The norm of the off-diagonal feature correlations among its cells.',
        mcdiv: 'The divergence score: t_org relative to its expectation for independent features.',
        null_mean: 'The mean of mcDiv under the null.',
        null_sd: 'The standard deviation of mcDiv under the null.',
        null_skew: 'The skewness of mcDiv under the null.',
        n_draws: 'The number of null draws.',
        effect_size: 'mcDiv divided by null_mean.',
        p_value: 'The p-value of mcDiv under the null.',
        q_value: 'The Benjamini-Hochberg adjusted p-value.',
        threshold: 'The mcDiv above which it is dubious.',
        verdict: 'trustworthy, dubious or untested.',
        reason: {
          optional: true,
          help: 'Why it is untested: too few cells, too few features, or no power.',
        },
        modality: { optional: true, help: 'The modalities in which it is dubious.' },
        mixture_effect: {
          optional: true,
          help: 'The effect size that 90% of mixtures with its size and depth would reach.',
        },
        effect_scale: {
          optional: true,
          help: 'The factor by which its size and depth scale the effect that min_effect requires.',
        },
        drivers: {
          source: 'axes.drivers',
          optional: true,
          help: 'The genes that correlate most with its first principal component.',
        },
      },
    }),
  },
});
