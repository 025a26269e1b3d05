import { commonOptions, type JobSpec } from '../../engine/declaration/spec';

const { key, groupby, layer, modality, seed } = commonOptions;

export const embeddingSpec = {
  label: 'Embedding',
  help: 'Draw the cells and their metacells, colored by an obs column, a gene or a module.',
  inputKind: 'cells',
  step: 'plot',
  options: {
    color: {
      type: 'text',
      default: null,
      required: true,
      label: 'Color by',
      help: 'An obs column, a gene, or a column of a table in obsm, such as a module score.',
      form: { isDataDependent: true },
    },
    key: {
      ...key,
      default: null,
      help: 'The obs column of metacell labels. By default "metacell", if it exists.',
    },
    groupby,
    basis: {
      type: 'embedding',
      default: null,
      label: 'Coordinates',
      help: 'The obsm key of the coordinates. By default the UMAP, the t-SNE or two principal components.',
      advanced: true,
    },
    layer,
    modality,
    seed,
  },
} as const satisfies JobSpec;
