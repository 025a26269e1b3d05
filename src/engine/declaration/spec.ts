/** The kinds of value that name something in the user's object or on their disk. */
type Reference = 'text' | 'column' | 'layer' | 'embedding' | 'path';

/** How the panel presents an option, where its type does not determine that. */
export interface FormHints {
  /** The option has no field and no setting. */
  readonly hidden?: boolean;
  /** The option has no setting, because its value depends on the data set. */
  readonly isDataDependent?: boolean;
  /** The text that stands for a null value. */
  readonly nullLabel?: string;
  /**
   * What supplies an `object` option: `obs` columns, a notebook variable, or the `var["module"]` of
   * one. An `object` option without a source has no field.
   */
  readonly source?: 'columns' | 'variable' | 'modules';
  /** The field starts with the column of the first of these study design roles that is set. */
  readonly proposedFrom?: readonly ('condition' | 'cell_type')[];
}

export type OptionSpec = {
  /** The label of the form field. */
  readonly label: string;
  readonly help: string;
  /** Forms show it in a collapsed section. */
  readonly advanced?: boolean;
  /** It has no default and must be provided. */
  readonly required?: boolean;
  readonly form?: FormHints;
  /** The study design role of a `column` option: null takes the proposal, and false disables it. */
  readonly role?: 'donor' | 'condition' | 'batch' | 'cell_type';
} & (
  | { type: 'integer' | 'number'; default: number | null; min?: number; max?: number }
  | { type: 'numbers'; default: readonly number[] | null; min?: number; max?: number }
  | { type: 'boolean'; default: boolean }
  /** With `callable`, Python may pass a function in place of a choice. */
  | {
      type: 'choice';
      default: string | null;
      choices: readonly string[];
      callable?: boolean;
      /** A list of several choices is also valid. It is deduplicated and put in the order of `choices`. */
      multiple?: boolean;
    }
  | {
      type: 'choices';
      default: readonly string[] | null;
      choices: readonly string[];
      callable?: boolean;
    }
  | { type: Reference; default: string | null }
  | { type: 'columns' | 'genes' | 'labels'; default: null }
  /** A Python object, which the job's plan checks. The magic takes a variable's name or a path. */
  | { type: 'object'; default: null }
);

/** The titles of the sidebar steps, in workflow order. */
export const STEP_TITLES = {
  build: 'Build',
  test: 'Test',
  tune: 'Tune',
  compare: 'Compare',
  coexpress: 'Co-express',
  network: 'Network',
  differential: 'Differential',
  links: 'Links',
  plot: 'Embedding',
} as const;

export type StepName = keyof typeof STEP_TITLES;

export interface JobSpec {
  readonly label: string;
  readonly help: string;
  /** What the first argument is: an AnnData of cells, one of metacells, either, or absent. */
  readonly inputKind: 'cells' | 'metacells' | 'any' | 'none';
  /** Set if the job returns a new AnnData instead of annotating its input. */
  readonly outputKind?: 'anndata';
  /** The sidebar step that shows the job's form. A job without one has no form. */
  readonly step?: StepName;
  /** The jobs that produce this job's inputs. The user may supply those inputs from other tools. */
  readonly requires?: readonly string[];
  /** In the order of the Python signature. */
  readonly options: Readonly<Record<string, OptionSpec>>;
}

type ValueOf<O> =
  | (O extends { type: 'integer' | 'number' }
      ? number
      : O extends { type: 'numbers' }
        ? number[]
        : O extends { type: 'boolean' }
          ? boolean
          : O extends { type: 'choice'; choices: readonly (infer Choice)[] }
            ? Choice | (O extends { multiple: true } ? Choice[] : never)
            : O extends { type: 'choices'; choices: readonly (infer Choice)[] }
              ? Choice[]
              : O extends { type: 'columns' | 'genes' | 'labels' }
                ? string[]
                : O extends { type: Reference }
                  ? string
                  : never)
  | (O extends { required: true } ? never : O extends { default: null } ? null : never);

/** The validated options of a job, as the engine gets them. Only Python reads `overwrite`. */
export type Options<D extends JobSpec> = {
  readonly [Name in Exclude<keyof D['options'], 'overwrite'>]: ValueOf<D['options'][Name]>;
};

/** Options that several jobs share. */
export const commonOptions = {
  key: {
    type: 'column',
    default: 'metacell',
    label: 'Metacell labels',
    help: 'The obs column of metacell labels.',
  },
  groupby: {
    type: 'columns',
    default: null,
    label: 'Group by',
    help: 'obs columns, such as donor and cell type, whose groups no metacell crosses.',
  },
  key_added: {
    type: 'text',
    default: null,
    label: 'Save as',
    help: 'If given, the result is stored under this key.',
    advanced: true,
  },
  overwrite: {
    type: 'boolean',
    default: false,
    label: 'Overwrite',
    help: 'Replace columns that Metacell Lab did not write, or that were edited since.',
    advanced: true,
    form: { hidden: true },
  },
  layer: {
    type: 'layer',
    default: null,
    label: 'Counts',
    help: 'The location of the raw counts: a layer, "X" or "raw". By default they are found by value.',
    advanced: true,
  },
  modality: {
    type: 'choice',
    default: 'rna',
    choices: ['rna', 'atac', 'adt'],
    label: 'Modality',
    help: 'Whether the features are genes, chromatin peaks or antibodies.',
    advanced: true,
  },
  client: {
    type: 'object',
    default: null,
    label: 'Dask client',
    help: 'A Dask client, whose workers run the tasks. The result is the same.',
    advanced: true,
  },
  seed: {
    type: 'integer',
    default: 0,
    min: 0,
    max: 4294967295,
    label: 'Seed',
    help: 'The same seed gives the same numbers, on any host and any number of workers.',
    advanced: true,
  },
} as const satisfies Record<string, OptionSpec>;

/** The `modality` option of a job that can analyze several modalities jointly. */
export const jointModalityOption = {
  ...commonOptions.modality,
  multiple: true,
  help: `${commonOptions.modality.help} A list selects several modalities of the same cells.`,
} as const satisfies OptionSpec;
