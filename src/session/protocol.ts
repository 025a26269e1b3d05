/** The requests that the panel sends to the kernel. `metacell_lab.session` answers them. */
import type { Annotation } from '../engine/core/matrix/factor';
import type { JobOutput } from '../engine/execution/job';
import type { JobRequest } from '../runtime/coordinator';

/** An option whose value is a notebook variable, or a `var` column of that variable. */
export interface VariableReference {
  readonly variable: string;
  readonly column?: string;
}

export type OptionValue =
  | string
  | number
  | boolean
  | readonly string[]
  | readonly number[]
  | Int32Array
  | VariableReference
  | null;

/** Options by their Python names. An absent or null option takes its default. */
export type JobOptions = Readonly<Record<string, OptionValue>>;

/** The equivalent of the Python call `ml.<job>(<variable>, **options)`. */
export interface JobCall {
  readonly job: string;
  /** The expression that names the input, such as `adata`, `mdata` or `mdata['rna']`. */
  readonly variable: string;
  readonly options: JobOptions;
}

/** The fingerprint of a job's inputs. The page never reads it, and sends it back unchanged. */
export type Fingerprint = Readonly<Record<string, unknown>>;

/** The metadata of a result that an object stores in `uns`. */
export interface StoredResultInfo {
  /** Equal for two results only if their job, options and inputs are equal. */
  readonly id: string;
  readonly job: string;
  readonly key: string;
  /** The modality of a MuData that stores the result. Null if the object itself stores it. */
  readonly modality: string | null;
  /** The options as recorded. */
  readonly options: JobOptions;
  /** Lets the page commit a revision of the result. Null for format version 1. */
  readonly fingerprint: Fingerprint | null;
  /** The ids of the results that produced this result's inputs. */
  readonly parentIds: string[];
  /** The inputs and outputs that changed since the job ran, such as `obs['metacell']`. */
  readonly changedInputs: string[];
  /** What the job wrote, such as `obs['metacell']`. */
  readonly locations: string[];
}

export interface ColumnInfo {
  readonly name: string;
  /** False for continuous values. A column of unhashable values is not listed. */
  readonly isCategorical: boolean;
}

/** What the kernel proposes from an object's names and values. */
export interface Proposal {
  readonly modality: string;
  /** The `obs` column of metacell labels. */
  readonly key: string | null;
  readonly donor: string | null;
  readonly batch: string | null;
  readonly cell_type: string | null;
  readonly condition: string | null;
}

/** The metadata of an AnnData or a MuData. */
export interface ObjectInfo {
  readonly variable: string;
  readonly rowCount: number;
  readonly featureCount: number;
  /** The modality names of a MuData. Empty for an AnnData. */
  readonly modalities: string[];
  /** For aggregated metacells, the variable that holds their unchanged cells, if there is one. */
  readonly sourceVariable: string | null;
  readonly columns: ColumnInfo[];
  readonly layers: string[];
  readonly embeddings: string[];
  readonly proposal: Proposal;
  /** The matrix in which raw counts were found, as `layer=` names it. */
  readonly countsLayer: string | null;
  /** Why `countsLayer` is null. */
  readonly countsError: string | null;
  /** For each job with a default `key_added`, a name that replaces no column of the user's. */
  readonly freeKeys: Record<string, string | undefined>;
  /** Oldest first. An object that a job returned lists that job's result too. */
  readonly results: StoredResultInfo[];
  /** Ancestors of `results` that were replaced since, or that belong to the source object. */
  readonly ancestors: StoredResultInfo[];
}

export interface KernelState {
  /** Every AnnData, MuData and MuData modality in the namespace. */
  readonly variables: string[];
  /** The requested `variables` that exist. */
  readonly objects: ObjectInfo[];
  /** For each of the requested `results`, the changed inputs, or null if its variable is gone. */
  readonly changedInputs: (string[] | null)[];
}

/** A planned job. Exactly one of `request` and `output` is set. */
export interface Submission {
  /** The result's key, or null if the job has nothing to commit. */
  readonly key: string | null;
  /** The options with their defaults, as they will be recorded. */
  readonly options: JobOptions;
  readonly fingerprint: Fingerprint;
  readonly parentIds: string[];
  /** Notes on how the input was read. The output has notes of its own. */
  readonly inputNotes: string[];
  /** The fields that Python adds to the engine's output, such as the study design. */
  readonly extraOutput: Record<string, unknown>;
  /** Set if the page computes the job. It then calls `read_counts`, and finally `release`. */
  readonly request: JobRequest | null;
  /** Set if the kernel computed the job. The kernel retains `blocks` until the commit. */
  readonly output: JobOutput | null;
}

export interface CommitRequest extends JobCall {
  /** Null for the unrevised output that the kernel last computed for this job. */
  readonly output: JobOutput | null;
  /** From the submission. `options` may differ from the submitted ones, as after a new cutoff. */
  readonly fingerprint: Fingerprint;
  /** The variable for the object that the job returns, if its `outputKind` is set. */
  readonly assign: string | null;
  /** The conflicts that the user agreed to overwrite. */
  readonly overwrite: readonly string[];
}

export interface CommitReply {
  /** The user's columns or variables that the commit would replace. If any, nothing is written. */
  readonly conflicts: string[];
  /** The id of the stored result, or null if there are conflicts. */
  readonly id: string | null;
}

export interface KernelMethods {
  /** Describes `variables`, and checks the inputs of the `results` that only the page holds. */
  get_state(args: {
    variables: string[];
    results: (JobCall & { fingerprint: Fingerprint })[];
  }): KernelState;
  /** The output of one of an object's `results` or `ancestors`, including its input notes. */
  load_output(args: { variable: string; id: string }): JobOutput;
  /** The number of cells in each group, in descending order. */
  get_group_sizes(args: { variable: string; groupby: readonly string[] }): Int32Array;
  get_labels(args: { variable: string; columns: readonly string[] }): Annotation[];
  get_gene_names(args: { variable: string; layer: string | null }): string[];
  /** `stem`, with a numeric suffix if a variable has that name. */
  get_free_name(args: { stem: string }): string;
  /** Starts the kernel's engine process before a job needs it. */
  start_engine(args: object): null;
  /**
   * Validates (including `key_added`) and plans a job. The kernel computes it, and reports
   * progress, unless its matrices have fewer than `max_non_zeros` non-zero values.
   */
  submit(args: JobCall & { workers: number; max_non_zeros: number }): Submission;
  /** Rows of a matrix of the last submission. A null `matrix` selects the primary one. */
  read_counts(args: { cells: Int32Array; matrix: string | null }): unknown;
  /** Ends the last submission. Returns false if a notebook cell modified its counts meanwhile. */
  release(args: object): boolean;
  /** Stores a result, or fails with the names of the inputs that changed since its submission. */
  commit(args: CommitRequest): CommitReply;
  /** The HTML of `ml.report`. */
  create_report(args: { variable: string }): string;
}
