import { designOptions } from '../../engine/declaration/design';
import { commonOptions, type JobSpec } from '../../engine/declaration/spec';

const { key, groupby, layer, modality, seed, key_added } = commonOptions;

export const coexpressionSpec = {
  label: 'Co-express',
  help: 'Compare gene correlations on single cells, all metacells and the trustworthy ones.',
  inputKind: 'cells',
  step: 'coexpress',
  requires: ['partition'],
  options: {
    key,
    genes: {
      type: 'genes',
      default: null,
      label: 'Genes',
      help:
        'The genes to correlate. By default, those whose correlations dubious metacells change ' +
        'most, plus the most variable.',
    },
    condition: {
      form: { proposedFrom: ['condition'] },
      type: 'column',
      default: null,
      label: 'Condition',
      help: 'An obs column. Each of its levels gets its own heatmaps, and modules are compared.',
    },
    donor: designOptions.donor,
    modules: {
      form: { source: 'modules' },
      type: 'object',
      default: null,
      label: 'Modules',
      help:
        'Gene modules to compare between conditions: a network, a Series of modules by gene, or ' +
        'a dict of gene lists. By default the genes are one module.',
      advanced: true,
    },
    reference: {
      type: 'text',
      default: null,
      label: 'Reference',
      help: 'The condition that the others are compared with. By default, the first.',
      advanced: true,
    },
    n_genes: {
      type: 'integer',
      default: 40,
      min: 2,
      max: 500,
      label: 'Genes to choose',
      help: 'How many genes to choose when none are given.',
      advanced: true,
    },
    groupby,
    key_added,
    layer,
    modality,
    seed,
  },
} as const satisfies JobSpec;
