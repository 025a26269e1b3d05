import { designOptions } from '../../engine/declaration/design';
import { commonOptions, type JobSpec } from '../../engine/declaration/spec';

const { key, groupby, layer, seed, client } = commonOptions;

export const aggregateSpec = {
  label: 'Aggregate',
  help: 'Sum the counts of each metacell into a new AnnData.',
  inputKind: 'cells',
  outputKind: 'anndata',
  step: 'network',
  requires: ['partition'],
  options: {
    key,
    dubious: {
      type: 'choice',
      default: 'keep',
      choices: ['keep', 'drop'],
      label: 'Dubious metacells',
      help: 'Whether to keep or drop the metacells that detect found dubious.',
    },
    groupby,
    ...designOptions,
    layer,
    modality: {
      type: 'choices',
      default: null,
      choices: ['rna', 'atac', 'adt'],
      label: 'Modalities',
      help: 'The modalities to sum. The default is every modality of a MuData, and the genes of a matrix with mixed feature types.',
      advanced: true,
    },
    seed,
    client,
  },
} as const satisfies JobSpec;
