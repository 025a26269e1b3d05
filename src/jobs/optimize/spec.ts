import { commonOptions, type JobSpec } from '../../engine/declaration/spec';
import { testOptions } from '../detect/options';
import { METHODS } from '../partition/methods/specs';
import { embeddingOptionSpecs } from '../partition/options';

const { groupby, layer, modality, seed, client } = commonOptions;

export const optimizeSpec = {
  label: 'Tune',
  help: 'Score partitions over methods and gammas, and keep the best.',
  inputKind: 'cells',
  step: 'tune',
  options: {
    partitions: {
      form: { source: 'columns' },
      type: 'object',
      default: null,
      label: 'Partitions',
      help:
        'Partitions from other tools: obs columns, a table or CSV file with a column for each ' +
        'gamma, or a dict of these by method.',
    },
    methods: {
      type: 'choices',
      default: null,
      choices: METHODS,
      callable: true,
      label: 'Methods',
      help: 'The methods to build with. Without partitions, the default is balanced, or supercell for reads without UMIs.',
    },
    gammas: {
      type: 'numbers',
      default: [5, 10, 15, 20, 30, 40, 50, 75, 100],
      min: 1,
      label: 'Gammas',
      help: 'The gammas (mean cells per metacell) at which to build partitions.',
    },
    ...testOptions,
    max_dub_rate: {
      type: 'number',
      default: null,
      min: 0,
      max: 1,
      label: 'Maximum DubRate',
      help: 'Pick the largest gamma whose DubRate is at most this, instead of the best Score.',
      advanced: true,
    },
    pick: {
      type: 'integer',
      default: null,
      min: 0,
      label: 'Picked row',
      help: 'The row of the scores, from 0, whose partition is written instead of the best.',
      advanced: true,
    },
    groupby,
    ...embeddingOptionSpecs,
    key_added: {
      type: 'text',
      default: 'metacell_best',
      label: 'New column',
      help: 'The obs column for the best partition.',
      advanced: true,
    },
    overwrite: commonOptions.overwrite,
    layer,
    modality,
    seed,
    client,
  },
} as const satisfies JobSpec;
