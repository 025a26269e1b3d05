import { commonOptions, type JobSpec, jointModalityOption } from '../../engine/declaration/spec';
import { testOptions } from './options';

const { key, groupby, layer, seed, client, key_added } = commonOptions;

export const detectSpec = {
  label: 'Test',
  help: 'Flag dubious metacells: those whose cells differ by more than sampling explains.',
  inputKind: 'cells',
  step: 'test',
  requires: ['partition'],
  options: {
    key,
    ...testOptions,
    groupby,
    key_added: {
      ...key_added,
      help: 'The key under which the result is stored. By default, the name of the label column.',
    },
    overwrite: commonOptions.overwrite,
    layer,
    modality: {
      ...jointModalityOption,
      default: null,
      help: `${jointModalityOption.help} The default is the modalities of a joint partition, and otherwise the genes.`,
    },
    seed,
    client,
  },
} as const satisfies JobSpec;
