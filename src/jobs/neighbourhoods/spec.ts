import { commonOptions, type JobSpec } from '../../engine/declaration/spec';
import { embeddingOptionSpecs } from '../partition/options';

const { groupby, layer, modality, seed } = commonOptions;

export const neighbourhoodsSpec = {
  label: 'Neighbourhoods',
  help: 'Sum overlapping neighbourhoods of cells into a new AnnData, as hdWGCNA does.',
  inputKind: 'cells',
  outputKind: 'anndata',
  options: {
    groupby,
    k: {
      type: 'integer',
      default: 25,
      min: 2,
      max: 200,
      label: 'Cells per neighbourhood',
      help: 'A neighbourhood is a cell and its k - 1 nearest neighbors.',
    },
    max_shared: {
      type: 'integer',
      default: 15,
      min: 0,
      label: 'Maximum overlap',
      help: 'The maximum number of cells that two neighbourhoods may share.',
    },
    max_metacells: {
      type: 'integer',
      default: 1000,
      min: 1,
      label: 'Maximum per group',
      help: 'The maximum number of neighbourhoods per group.',
      advanced: true,
    },
    min_cells: {
      type: 'integer',
      default: 100,
      min: 1,
      label: 'Minimum group size',
      help: 'Groups with fewer cells are skipped.',
      advanced: true,
    },
    ...embeddingOptionSpecs,
    layer,
    modality,
    seed,
  },
} as const satisfies JobSpec;
