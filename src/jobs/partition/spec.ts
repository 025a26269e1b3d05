import { commonOptions, jointModalityOption, type JobSpec } from '../../engine/declaration/spec';
import { METHODS, methodSpecs } from './methods/specs';
import { embeddingOptionSpecs } from './options';

const { groupby, layer, seed, client } = commonOptions;

export const partitionSpec = {
  label: 'Build',
  help: 'Pool similar cells into metacells.',
  inputKind: 'cells',
  step: 'build',
  options: {
    method: {
      type: 'choice',
      default: 'balanced',
      choices: METHODS,
      callable: true,
      label: 'Method',
      help: METHODS.map(method => `${method} ${methodSpecs[method].help}.`).join(' '),
    },
    gamma: {
      type: 'number',
      default: 20,
      min: 1,
      label: 'Gamma',
      help: 'The mean number of cells in a metacell.',
    },
    groupby,
    key_added: {
      type: 'text',
      default: 'metacell',
      label: 'New column',
      help: 'The obs column for the labels.',
      advanced: true,
    },
    overwrite: commonOptions.overwrite,
    ...embeddingOptionSpecs,
    variant: {
      type: 'choice',
      default: 'standard',
      choices: ['standard', 'primary'],
      label: 'LSMetacell variant',
      help: 'standard completes a metacell at the target library size, and primary at gamma cells.',
      advanced: true,
    },
    similarity: {
      type: 'object',
      default: null,
      label: 'LSMetacell similarity',
      help: 'A custom similarity between cells: an obsp key, or a cells-by-cells matrix.',
      advanced: true,
    },
    one_population: {
      form: { isDataDependent: true },
      type: 'boolean',
      default: false,
      label: 'One population',
      help: 'Declares that all cells have one type, which lets LSMetacell run without groupby.',
      advanced: true,
    },
    layer,
    modality: jointModalityOption,
    seed,
    client,
  },
} as const satisfies JobSpec;
