import { commonOptions, type JobSpec } from '../../engine/declaration/spec';
import { testOptions } from '../detect/options';

const { key, groupby, layer, modality, seed, key_added } = commonOptions;

export const explainSpec = {
  label: 'Explain',
  help: 'Show why a metacell is dubious: its driver genes, and its cells along its main axis.',
  inputKind: 'cells',
  requires: ['partition'],
  options: {
    key,
    metacell: {
      type: 'text',
      default: null,
      required: true,
      label: 'Metacell',
      help: 'The label of the metacell.',
    },
    beside: {
      type: 'text',
      default: null,
      label: 'Beside',
      help: 'A metacell to compare with. By default, the trustworthy one nearest in size.',
    },
    n_genes: {
      type: 'integer',
      default: 30,
      min: 2,
      max: 200,
      label: 'Genes',
      help: 'How many driver genes to show.',
    },
    features: testOptions.features,
    n_features: testOptions.n_features,
    correlation: testOptions.correlation,
    groupby,
    key_added,
    layer,
    modality,
    seed,
  },
} as const satisfies JobSpec;
