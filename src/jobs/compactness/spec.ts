import { commonOptions, type JobSpec } from '../../engine/declaration/spec';
import { embeddingOptionSpecs } from '../partition/options';

const { key, groupby, layer, modality, seed, key_added } = commonOptions;

export const compactnessSpec = {
  label: 'Compactness',
  help: 'Compute the SEACells compactness and separation of each metacell.',
  inputKind: 'cells',
  requires: ['partition'],
  options: {
    key,
    groupby,
    ...embeddingOptionSpecs,
    key_added: {
      ...key_added,
      help: 'The key under which the result is stored. By default, the name of the label column.',
    },
    layer,
    modality,
    seed,
  },
} as const satisfies JobSpec;
