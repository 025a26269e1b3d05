import type { OptionSpec } from '../../engine/declaration/spec';

export const networkType = {
  type: 'choice',
  default: 'signed',
  choices: ['signed', 'unsigned', 'hybrid'],
  label: 'Network type',
  help: 'Adjacency is a power of (1 + r) / 2 if signed, of |r| if unsigned, of max(r, 0) if hybrid.',
  advanced: true,
} as const satisfies OptionSpec;

export const correlation = {
  type: 'choice',
  default: 'pearson',
  choices: ['pearson', 'spearman', 'bicor'],
  label: 'Correlation',
  help: 'Spearman and the biweight midcorrelation (bicor) are robust to outlying metacells.',
  advanced: true,
} as const satisfies OptionSpec;

export const normalize = {
  type: 'boolean',
  default: true,
  label: 'Normalize',
  help: 'Log-normalize the counts. If off, X or the named layer is used as it is (for WGCNA).',
  advanced: true,
} as const satisfies OptionSpec;

export const DEFAULT_MIN_MODULE_SIZES = { calibrated: 10, wgcna: 20 };
