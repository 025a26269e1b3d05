import { designOptions } from '../../engine/declaration/design';
import { commonOptions, type JobSpec } from '../../engine/declaration/spec';

const { key, key_added, layer, modality, seed, client } = commonOptions;

export const differentialSpec = {
  label: 'Differential expression',
  help: 'Find genes that differ between conditions, with donors as the replicates.',
  inputKind: 'any',
  step: 'differential',
  options: {
    condition: {
      ...designOptions.condition,
      help: 'The obs column whose levels are compared. By default it is proposed from obs.',
      advanced: false,
    },
    reference: {
      type: 'text',
      default: null,
      label: 'Reference level',
      help: 'The level that the others are compared with. By default, one that names a control, or else the first.',
      form: { isDataDependent: true },
    },
    donor: designOptions.donor,
    groupby: {
      ...commonOptions.groupby,
      help: 'obs columns, such as cell type, whose groups are tested separately.',
      form: { proposedFrom: ['cell_type'] },
    },
    covariates: {
      type: 'columns',
      default: null,
      label: 'Covariates',
      help: 'Numeric or categorical obs columns to adjust for, such as age or sex.',
    },
    dubious: {
      type: 'choice',
      default: 'keep',
      choices: ['keep', 'drop'],
      label: 'Dubious metacells',
      help: '"drop" tests without them, and compares the result with keeping all and with dropping as many at random.',
      advanced: true,
    },
    unit: {
      type: 'choice',
      default: 'donor',
      choices: ['donor', 'metacell'],
      label: 'Replicate',
      help: '"metacell" treats each metacell as a replicate, which ranks genes but gives invalid p-values.',
      advanced: true,
    },
    gene_sets: {
      type: 'path',
      default: null,
      label: 'Gene sets',
      help: 'A GMT file or a dict of gene lists, tested against the genes that go up and those that go down.',
    },
    fdr: {
      type: 'number',
      default: 0.05,
      min: 0.0001,
      max: 0.5,
      label: 'FDR',
      help: 'The q-value below which a gene is significant. Independent filtering is tuned to it.',
      advanced: true,
    },
    min_cells: {
      type: 'integer',
      default: 1,
      min: 1,
      label: 'Minimum cells',
      help: 'Replicates with fewer cells are omitted.',
      advanced: true,
    },
    batch: designOptions.batch,
    cell_type: designOptions.cell_type,
    key: {
      ...key,
      help: 'On cells, the metacell labels that dubious="drop" and unit="metacell" use.',
      advanced: true,
    },
    key_added: { ...key_added, default: 'differential' },
    layer,
    modality,
    seed,
    client,
  },
} as const satisfies JobSpec;
