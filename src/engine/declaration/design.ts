import type { OptionSpec } from './spec';

export type DesignRole = NonNullable<OptionSpec['role']>;

/** The `obs` column of each role, as stated in a result. Results of version 0.2.0 have none. */
export type StudyDesign = Readonly<Record<DesignRole, string | null> & { modality: string }>;

const DEFAULT_HELP = 'By default the column is proposed from obs; False disables it.';

/** Options that override the proposed study design. Python resolves them with `resolve_design`. */
export const designOptions = {
  donor: {
    type: 'column',
    role: 'donor',
    default: null,
    label: 'Donor',
    help: `The obs column that identifies biological replicates. ${DEFAULT_HELP}`,
  },
  condition: {
    type: 'column',
    role: 'condition',
    default: null,
    label: 'Condition',
    help: `The obs column of the treatment or disease under study. ${DEFAULT_HELP}`,
    advanced: true,
  },
  batch: {
    type: 'column',
    role: 'batch',
    default: null,
    label: 'Batch',
    help: `The obs column of technical batches. ${DEFAULT_HELP}`,
    advanced: true,
  },
  cell_type: {
    type: 'column',
    role: 'cell_type',
    default: null,
    label: 'Cell type',
    help: `The obs column of cell types. ${DEFAULT_HELP}`,
    advanced: true,
  },
} as const satisfies Record<DesignRole, OptionSpec>;
