import { commonOptions, type JobSpec } from '../../engine/declaration/spec';

const { layer, modality, seed } = commonOptions;

export const moduleScoresSpec = {
  label: 'Module scores',
  help: 'Score each single cell for each module of a network.',
  inputKind: 'cells',
  requires: ['network'],
  options: {
    network: {
      type: 'object',
      default: null,
      required: true,
      label: 'Network',
      help: 'The result of ml.network, or the AnnData on which it ran.',
    },
    key_added: {
      type: 'text',
      default: 'module_scores',
      label: 'Save as',
      help: 'The obsm key of the table of scores.',
      advanced: true,
    },
    overwrite: commonOptions.overwrite,
    layer,
    modality,
    seed,
  },
} as const satisfies JobSpec;
