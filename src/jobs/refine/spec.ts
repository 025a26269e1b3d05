import { commonOptions, type JobSpec } from '../../engine/declaration/spec';
import { testOptions } from '../detect/options';
import { embeddingOptionSpecs } from '../partition/options';

const { key, groupby, layer, modality, seed } = commonOptions;

export const refineSpec = {
  label: 'Split',
  help: 'Split dubious metacells into smaller ones, and test again. No cell is dropped.',
  inputKind: 'cells',
  requires: ['partition'],
  options: {
    key,
    key_added: {
      type: 'text',
      default: null,
      label: 'New column',
      help: 'The obs column for the new labels. By default, the key with "_refined" added.',
      advanced: true,
    },
    overwrite: commonOptions.overwrite,
    method: {
      type: 'choice',
      default: 'seacells',
      choices: ['seacells', 'supercell', 'balanced', 'metacell', 'metacell2', 'metaq'],
      label: 'Method',
      help: 'The method that partitions the pooled cells again. SEACells mixes the fewest cells.',
      advanced: true,
    },
    gammas: {
      type: 'numbers',
      default: null,
      min: 1,
      label: 'Gammas',
      help: 'Up to 50 gammas to try. By default, up to five below the size of the flagged metacells.',
      advanced: true,
    },
    relaxed_cutoff: {
      type: 'number',
      default: 0.15,
      min: 0.0001,
      max: 0.5,
      label: 'Relaxed cutoff',
      help: 'Metacells that are dubious at this cutoff are split.',
      advanced: true,
    },
    dissolve: {
      type: 'boolean',
      default: false,
      label: 'Dissolve dubious',
      help: 'Replace the metacells that remain dubious by their single cells.',
      advanced: true,
    },
    ...testOptions,
    groupby,
    ...embeddingOptionSpecs,
    layer,
    modality,
    seed,
  },
} as const satisfies JobSpec;
