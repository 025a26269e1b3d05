import { commonOptions, type JobSpec } from '../../engine/declaration/spec';
import { correlation, networkType, normalize } from '../network/options';

const { layer, modality, seed, key_added } = commonOptions;

export const preservationSpec = {
  label: 'Preservation',
  help: 'Test whether the modules hold in a second data set, or in held-out donors or cells.',
  inputKind: 'any',
  step: 'network',
  requires: ['network'],
  options: {
    test: {
      form: { source: 'variable' },
      type: 'object',
      default: null,
      label: 'Second data set',
      help: 'An AnnData or an h5ad file. By default, half of the donors or cells are held out.',
    },
    permutations: {
      type: 'integer',
      default: 100,
      min: 10,
      max: 100000,
      label: 'Permutations',
      help: 'The number of random gene sets that give each statistic’s null mean and SD.',
      advanced: true,
    },
    normalize: { ...normalize, help: 'Log-normalize the counts, unless the network did not.' },
    network_type: { ...networkType, default: null, help: 'By default, that of the network.' },
    correlation: { ...correlation, default: null, help: 'By default, that of the network.' },
    key_added: {
      ...key_added,
      default: 'preservation',
      help: 'The key under which the result is stored.',
    },
    layer,
    test_layer: {
      ...layer,
      label: 'Second counts',
      help: 'Where the second data set’s values are. By default they are found as the first’s were.',
    },
    modality,
    seed,
  },
} as const satisfies JobSpec;
