import { designOptions } from '../../engine/declaration/design';
import { commonOptions, type JobSpec } from '../../engine/declaration/spec';

const { seed, key_added } = commonOptions;
const { donor, batch, cell_type } = designOptions;

export const traitsSpec = {
  label: 'Traits',
  help: 'Test each module against columns of obs, with donors as the replicates.',
  inputKind: 'any',
  step: 'network',
  requires: ['network'],
  options: {
    traits: {
      form: { proposedFrom: ['condition', 'cell_type'] },
      type: 'columns',
      default: null,
      required: true,
      label: 'Traits',
      help: 'One or more obs columns: numeric, categorical or ordinal.',
    },
    covariates: {
      type: 'columns',
      default: null,
      label: 'Covariates',
      help: 'obs columns to adjust for, such as age or sex.',
    },
    reference: {
      form: { isDataDependent: true },
      type: 'text',
      default: null,
      label: 'Reference',
      help: 'The level that other levels are compared with. By default a control, or the first.',
      advanced: true,
    },
    donor,
    batch,
    cell_type,
    key_added: {
      ...key_added,
      default: 'traits',
      help: 'The key under which the result is stored.',
    },
    seed,
  },
} as const satisfies JobSpec;
