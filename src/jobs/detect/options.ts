import type { OptionSpec } from '../../engine/declaration/spec';

/** The options of every job that tests metacells. */
export const testOptions = {
  rule: {
    type: 'choice',
    default: 'calibrated',
    choices: ['calibrated', 'mcrigor', 'paper'],
    label: 'Rule',
    help:
      '"calibrated" tests each metacell against its own null. "mcrigor" reproduces the mcRigor ' +
      'package, and "paper" equation 5 of its paper.',
  },
  cutoff: {
    type: 'number',
    default: null,
    min: 0.0001,
    max: 0.5,
    label: 'Cutoff',
    help: 'The significance level: by default 0.01, or 0.05 under the paper’s rule.',
  },
  min_effect: {
    type: 'number',
    default: null,
    min: 0,
    label: 'Minimum effect',
    help:
      'A metacell is dubious only if its effect size exceeds 1 + min_effect: by default 0.014, ' +
      'or 0 under the published rules. 0 tests significance alone, without the power criterion.',
    advanced: true,
  },
  null_model: {
    type: 'choice',
    default: 'auto',
    choices: ['auto', 'multinomial', 'distribution_free'],
    label: 'Null model',
    help:
      'The null of the calibrated rule. "auto" uses the exact multinomial null if the counts ' +
      'behave as molecule counts, and the distribution-free null otherwise.',
    advanced: true,
  },
  weight: {
    type: 'number',
    default: 0.5,
    min: 0,
    max: 1,
    label: 'Weight',
    help: 'Score = 1 - weight * (DubRate + UntestedRate) - (1 - weight) * ZeroRate.',
    advanced: true,
  },
  draws: {
    type: 'integer',
    default: null,
    min: 1,
    max: 100000,
    label: 'Null draws',
    help:
      'The number of null draws per metacell. It is a maximum for the calibrated rule, which ' +
      'stops early. The other rules default to 50, or 1 in a sweep.',
    advanced: true,
  },
  features: {
    type: 'genes',
    default: null,
    label: 'Features',
    help: 'The genes or peaks to test on, instead of the most variable ones.',
    advanced: true,
  },
  n_features: {
    type: 'integer',
    default: 2000,
    min: 2,
    max: 20000,
    label: 'Variable features',
    help: 'The number of most variable genes, or of most accessible peaks, to test on.',
    advanced: true,
  },
  correlation: {
    type: 'choice',
    default: 'pearson',
    choices: ['pearson', 'spearman'],
    label: 'Correlation',
    help: 'Spearman ranks each feature within the metacell first.',
    advanced: true,
  },
} as const satisfies Record<string, OptionSpec>;
