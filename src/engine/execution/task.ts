import type { Counts } from '../core/matrix/csr';

/**
 * A pure, synchronous step that can run on any worker. Its input and output are plain data and
 * typed arrays, and its output shares no array with anything that the worker keeps.
 */
export interface Task<Input, Output> {
  readonly name: string;
  readonly run: (input: Input) => Output;
}

/** A task that receives the rows of some cells, in the requested order. */
export interface CellTask<Input, Output> {
  readonly name: string;
  readonly run: (input: Input, counts: Counts) => Output;
}

/** A serializable task invocation. The executor reads the rows of `cells`. */
export interface TaskCall {
  readonly name: string;
  readonly input: unknown;
  readonly cells?: Int32Array;
  /** The name of the matrix that `cells` indexes. The default is the primary matrix. */
  readonly matrix?: string;
}

/** Runs tasks on a pool of Web Workers or on a cluster. */
export interface Executor {
  /** The number of concurrent tasks. */
  readonly size: number;
  execute(call: TaskCall): Promise<unknown>;
}

const tasks = new Map<string, (input: never, counts: Counts) => unknown>();

/** Registers a task. Call it at module level, so that every worker registers it on loading. */
export function defineTask<Input, Output>(
  name: string,
  run: (input: Input) => Output,
): Task<Input, Output> {
  tasks.set(name, run);
  return { name, run };
}

export function defineCellTask<Input, Output>(
  name: string,
  run: (input: Input, counts: Counts) => Output,
): CellTask<Input, Output> {
  tasks.set(name, run);
  return { name, run };
}

export function runTask(name: string, input: unknown, counts?: Counts): unknown {
  const run = tasks.get(name);
  if (!run) throw new Error(`No task is named ${name}`);
  return run(input as never, counts as Counts);
}
