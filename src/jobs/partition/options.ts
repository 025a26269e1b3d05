import type { OptionSpec } from '../../engine/declaration/spec';

/** Options shared by the jobs that embed cells. */
export const embeddingOptionSpecs = {
  use_rep: {
    type: 'embedding',
    default: null,
    label: 'Embedding',
    help: 'An obsm key, such as Harmony’s or scVI’s, to use instead of the principal components.',
    advanced: true,
  },
  exclude_genes: {
    type: 'genes',
    default: null,
    label: 'Exclude genes',
    help: 'Genes to exclude from the embedding. They still count in library sizes, tests and sums.',
    advanced: true,
  },
} as const satisfies Record<string, OptionSpec>;
