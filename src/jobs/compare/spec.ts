import { designOptions } from '../../engine/declaration/design';
import { commonOptions, type JobSpec } from '../../engine/declaration/spec';
import { testOptions } from '../detect/options';
import { enrichmentSpec } from '../enrichment/spec';
import { METHODS } from '../partition/methods/specs';
import { embeddingOptionSpecs } from '../partition/options';
import { partitionSpec } from '../partition/spec';

const { groupby, key_added, layer, modality, seed, client } = commonOptions;
const { gamma, one_population } = partitionSpec.options;
const { interactions, n_pairs } = enrichmentSpec.options;

export const compareSpec = {
  label: 'Compare',
  help: 'Measure several partition methods on these cells, against random pooling.',
  inputKind: 'cells',
  step: 'compare',
  options: {
    methods: {
      type: 'choices',
      default: null,
      choices: METHODS,
      callable: true,
      label: 'Methods',
      help: 'The methods to compare. By default, all but the slow ones. random is always added.',
    },
    gamma,
    truth: {
      form: { proposedFrom: ['cell_type'] },
      type: 'column',
      default: null,
      label: 'True labels',
      help: 'An obs column of cell types or states, for purity and rare-type recall.',
    },
    interactions,
    partitions: {
      form: { source: 'columns' },
      type: 'object',
      default: null,
      label: 'Partitions',
      help: 'Labels from other tools, each a further row: obs columns, a table or file, or a dict by name.',
    },
    groupby,
    donor: designOptions.donor,
    n_seeds: {
      type: 'integer',
      default: 3,
      min: 1,
      max: 100,
      label: 'Seeds',
      help: 'The number of repetitions, with consecutive seeds. Ties need at least 2.',
    },
    skip: {
      type: 'choices',
      default: null,
      choices: ['score', 'compactness', 'false_correlation_rate', 'preservation'],
      label: 'Skip',
      help: 'Expensive measures to omit.',
      advanced: true,
    },
    n_genes: {
      type: 'integer',
      default: 2000,
      min: 50,
      max: 10000,
      label: 'Interaction genes',
      help: 'Gene pairs are ranked among this number of the most frequently detected genes.',
      advanced: true,
    },
    n_module_genes: {
      type: 'integer',
      default: 1000,
      min: 50,
      max: 10000,
      label: 'Module genes',
      help: 'Modules are found among this number of the most frequently detected genes.',
      advanced: true,
    },
    n_pairs,
    one_population,
    ...testOptions,
    ...embeddingOptionSpecs,
    key_added: { ...key_added, default: 'compare', help: 'The key of the stored result.' },
    layer,
    modality,
    seed,
    client,
  },
} as const satisfies JobSpec;
