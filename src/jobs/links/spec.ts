import { commonOptions, type JobSpec } from '../../engine/declaration/spec';

const { key, groupby, key_added, layer, seed } = commonOptions;

export const linksSpec = {
  label: 'Peak-gene links',
  help: 'Find peaks whose accessibility follows a nearby gene more closely than distant peaks do.',
  inputKind: 'any',
  step: 'links',
  requires: ['partition'],
  options: {
    atac: {
      type: 'object',
      default: null,
      label: 'Peaks',
      help: 'The AnnData of peaks, if the first argument holds only genes.',
      form: { hidden: true },
    },
    key,
    window: {
      type: 'integer',
      default: 100000,
      min: 1,
      max: 2000000,
      label: 'Window',
      help: 'The maximum distance in base pairs from the transcription start site to the center of a peak.',
    },
    genes: {
      type: 'genes',
      default: null,
      label: 'Genes',
      help: 'The genes to test. By default, all that have a position.',
    },
    annotation: {
      type: 'path',
      default: null,
      label: 'Annotation',
      help: 'A GTF, GFF or BED file of gene positions, gzipped or not. By default they are read from var.',
    },
    dubious: {
      type: 'choice',
      default: 'keep',
      choices: ['keep', 'drop'],
      label: 'Dubious metacells',
      help: 'Whether the main columns use them. If verdicts exist, the result shows both cases.',
      advanced: true,
    },
    covariation: {
      type: 'choice',
      default: null,
      choices: ['between', 'within'],
      label: 'Covariation',
      help: 'Whether to test differences between cell states, or covariation within them. By default it is chosen from the data.',
      advanced: true,
    },
    fdr: {
      type: 'number',
      default: 0.05,
      min: 0.0001,
      max: 0.5,
      label: 'FDR',
      help: 'The q-value below which a pair is a link.',
      advanced: true,
    },
    groupby: { ...groupby, advanced: true },
    key_added: { ...key_added, default: 'links' },
    layer,
    modality: {
      type: 'choices',
      default: ['rna', 'atac'],
      choices: ['rna', 'atac'],
      label: 'Modalities',
      help: 'The two modalities, which are always genes and peaks.',
      form: { hidden: true },
    },
    seed,
  },
} as const satisfies JobSpec;
