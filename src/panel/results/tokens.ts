import type { JobOutput } from '../../engine/execution/job';
import type { Fingerprint, JobCall, JobOptions } from '../../session/protocol';

/** A finished job, and what the kernel reported about it at the last refresh. It is immutable. */
export interface JobResult<Output extends JobOutput = JobOutput> {
  /** Identifies (variable, job, key). A newer result with the same address replaces this one. */
  readonly address: string;
  readonly job: string;
  /** The object that stores the result, or will: the input, or the object that the job returns. */
  readonly variable: string;
  readonly key: string | null;
  /** The call that reproduces `output`. Null if the kernel does not hold its input. */
  readonly call: JobCall | null;
  /** The options with their defaults, as the job used them. */
  readonly options: JobOptions;
  readonly output: Output;
  /** Null for format version 1, whose results cannot be revised. */
  readonly fingerprint: Fingerprint | null;
  /** The id in the kernel's store. Null until the first commit. */
  readonly id: string | null;
  readonly parentIds: readonly string[];
  /** Where this page had it computed. Null for a result that was read from the object. */
  readonly host: 'browser' | 'kernel' | null;
  /** Whether its commit replaced data of the user's. */
  readonly hasOverwritten: boolean;

  /** Whether the kernel holds the result now. */
  readonly isStored: boolean;
  /** What it wrote, such as `adata.obs['metacell']`. Empty unless `isStored`. */
  readonly locations: readonly string[];
  /** The inputs and outputs that changed since it ran, or null if its input no longer exists. */
  readonly changedInputs: readonly string[] | null;
}

/** The results of the selected objects: those that the kernel stores, and the page's drafts. */
export interface IResultStore {
  /** One result for each address, oldest first. */
  readonly all: readonly JobResult[];

  /** The newest result of `job`. If `input` is set, only results computed from it are considered. */
  getLatest<Output extends JobOutput>(job: string, input?: string | null): JobResult<Output> | null;
  /** `results` and their ancestors, each after its parents. */
  getChain(results: readonly JobResult[]): JobResult[];
  /** The ancestors of `result` whose address now has another result. */
  getReplacedAncestors(result: JobResult): JobResult[];
  /** Replaces `result` with an unwritten draft, whose `output` follows from the changed `options`. */
  revise(result: JobResult, output: JobOutput, options: JobOptions): void;
  /** Deletes an unwritten draft, which reveals the stored result at its address, if any. */
  discard(result: JobResult): void;
}
