import type { RowBlock } from '../core/matrix/row-block';
import type { JobContext } from './context';

/** The fields that every job returns, in addition to its own tables and arrays. */
export interface JobOutput {
  /** One line that states the result. */
  readonly summary: string;
  /** Further messages, such as which cells were excluded and why. */
  readonly notes: string[];
  /** The rows of a new matrix. They can take gigabytes, so hosts transfer them without copying. */
  readonly blocks?: RowBlock[];
}

/**
 * A job's input is its options, with what the Python side resolved from the AnnData (labels,
 * gene positions) added. Names that users see, of options and table columns, are in snake case.
 * A numeric column is a typed array, so that NaN survives the wire.
 */
export type Job<Input, Output extends JobOutput> = (
  input: Input,
  context: JobContext,
) => Promise<Output>;

/** Runs the job `name`. src/jobs/runners.ts implements it. */
export type RunJob = (name: string, input: unknown, context: JobContext) => Promise<JobOutput>;
