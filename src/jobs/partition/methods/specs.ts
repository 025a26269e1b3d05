import type { REFERENCES } from '../../references';

/** The description of a partition method. It contains no code, so the panel can import it. */
export interface MethodSpec {
  /** The name of the method in prose. */
  readonly label: string;
  /** Completes the sentence that starts with the method's key, in the help text of `method`. */
  readonly help: string;
  /** The paper that the methods paragraph cites. */
  readonly reference?: keyof typeof REFERENCES;
  /** Whether `compare` omits the method by default, because it takes much longer than the others. */
  readonly isSlow?: boolean;
}

export const methodSpecs = {
  balanced: { label: 'the balanced method', help: 'pools similar cells to an even library size' },
  supercell: {
    label: 'SuperCell',
    reference: 'supercell',
    help: 'pools communities of the neighbor graph',
  },
  seacells: { label: 'SEACells', reference: 'seacells', help: 'pools the cells of each archetype' },
  lsmetacell: {
    label: 'LSMetacell',
    reference: 'lsmetacell',
    help: 'evens the library size within one cell type',
  },
  metacell: {
    label: 'MetaCell',
    reference: 'metacell',
    help: 'pools cells that resampled graph covers put together',
    isSlow: true,
  },
  metacell2: {
    label: 'MetaCell2',
    reference: 'metacell2',
    help: 'pools stable subgraphs and removes deviant cells',
  },
  metaq: {
    label: 'a variant of MetaQ',
    reference: 'metaq',
    help: 'trains an autoencoder and pools the cells of each code',
    isSlow: true,
  },
  random: {
    label: 'random pooling',
    help: 'pools the cells of each group at random, as a control',
  },
} as const satisfies Record<string, MethodSpec>;

export type Method = keyof typeof methodSpecs;

export const METHODS = Object.keys(methodSpecs) as Method[];
