import { designOptions } from '../../engine/declaration/design';
import { commonOptions, type JobSpec } from '../../engine/declaration/spec';

const { key, key_added, layer, modality, seed } = commonOptions;

export const trendsSpec = {
  label: 'Trends',
  help: 'Order metacells in time, and find the genes whose expression follows time.',
  inputKind: 'any',
  step: 'differential',
  options: {
    time: {
      type: 'column',
      default: null,
      required: true,
      label: 'Time',
      help: 'The obs column of sampling times: numeric, or an ordered category.',
    },
    order: {
      form: { isDataDependent: true },
      type: 'labels',
      default: null,
      label: 'Order',
      help: 'The labels of a categorical time, from the earliest to the latest (a, b, c).',
    },
    key,
    donor: designOptions.donor,
    permutations: {
      type: 'integer',
      default: 1000,
      min: 20,
      max: 10000,
      label: 'Permutations',
      help: 'The number of permutations of the time labels.',
      advanced: true,
    },
    key_added: { ...key_added, default: 'trends', help: 'The key of the stored result.' },
    layer,
    modality,
    seed,
  },
} as const satisfies JobSpec;
