import { commonOptions, type JobSpec } from '../../engine/declaration/spec';

const { layer, modality, seed, key_added } = commonOptions;

export const enrichmentSpec = {
  label: 'Enrich',
  help: 'Test a network’s modules against gene sets, and its top pairs against known interactions.',
  inputKind: 'any',
  step: 'network',
  requires: ['network'],
  options: {
    gene_sets: {
      type: 'path',
      default: null,
      label: 'Gene sets',
      help: 'A GMT file, such as GO, KEGG or Reactome, or a dict of gene lists.',
    },
    interactions: {
      type: 'path',
      default: null,
      label: 'Interactions',
      help: 'A file or DataFrame of protein interactions, with a pair of genes in each row.',
    },
    min_size: {
      type: 'integer',
      default: 10,
      min: 1,
      label: 'Smallest set',
      help: 'Sets with fewer of the network’s genes are not tested.',
      advanced: true,
    },
    max_size: {
      type: 'integer',
      default: 500,
      min: 1,
      label: 'Largest set',
      help: 'Sets with more of the network’s genes are not tested.',
      advanced: true,
    },
    n_pairs: {
      type: 'integer',
      default: 10000,
      min: 1,
      max: 1000000,
      label: 'Top pairs',
      help: 'The number of most correlated gene pairs to look up among the interactions.',
      advanced: true,
    },
    key_added: { ...key_added, default: 'enrichment', help: 'The key of the stored result.' },
    layer: {
      ...layer,
      help: 'The location of the values. By default, where the network found them.',
    },
    modality: { ...modality, help: 'Used only for modules that ml.network did not write.' },
    seed,
  },
} as const satisfies JobSpec;
