import { freeBuffers } from '../core/matrix/buffers';
import { type Counts, gatherRows } from '../core/matrix/csr';
import { getShape, splitIntoBlocks, type CountsShape } from './counts-source';
import { ResultCache } from './result-cache';
import {
  type CellTask,
  defineCellTask,
  defineTask,
  type Executor,
  runTask,
  type Task,
} from './task';

export interface Progress {
  /** What the job is doing, such as "Testing metacells". */
  readonly stage: string;
  /** The completed fraction of the stage, from 0 to 1. */
  readonly fraction: number;
  /** A partial result, which the job's view can draw. */
  readonly preview?: unknown;
}

export interface JobEnvironment {
  readonly executor: Executor;
  /** The primary counts matrix. It has no cells if the job reads none. */
  readonly counts: CountsShape;
  /** Further counts matrices, by the names that the job's plan gave them. */
  readonly matrices?: Readonly<Record<string, CountsShape>>;
  readonly report?: (progress: Progress) => void;
  readonly cache?: ResultCache;
}

const runOnCountsTask = defineTask(
  'runOnCounts',
  (call: { name: string; input: unknown; counts: Counts }) =>
    runTask(call.name, call.input, call.counts),
);

const readRowsTask = defineCellTask('readRows', (_: null, counts) => counts);

/** A job's access to the workers, to one counts matrix (through tasks) and to the progress bar. */
export class JobContext {
  readonly shape: CountsShape;
  readonly report: (progress: Progress) => void;
  private readonly executor: Executor;
  private readonly cache: ResultCache;

  /** `matrix` is a key of `environment.matrices`. Without it, tasks read the primary matrix. */
  constructor(
    private readonly environment: JobEnvironment,
    private readonly matrix?: string,
  ) {
    const { executor, counts, matrices = {}, report = () => {}, cache } = environment;
    if (matrix !== undefined && !Object.hasOwn(matrices, matrix)) {
      throw new Error(`The request has no matrix named ${matrix}`);
    }
    this.shape = matrix === undefined ? counts : matrices[matrix];
    this.report = report;
    this.executor = executor;
    this.cache = cache ?? new ResultCache();
  }

  /** Returns a context whose `shape` and cell tasks refer to the matrix `name` of the request. */
  forMatrix(name: string): JobContext {
    return new JobContext({ ...this.environment, cache: this.cache }, name);
  }

  /**
   * Returns a context over `counts`, a matrix that the job computed. Its tasks run on the same
   * workers and carry their rows in their input. It has its own cache.
   */
  withCounts(counts: Counts): JobContext {
    const executor: Executor = {
      size: this.workers,
      execute: async ({ name, input, cells }) => {
        if (!cells) return this.executor.execute({ name, input });
        const rows = gatherRows([counts], counts.rows, counts.columns, cells);
        const output = await this.run(runOnCountsTask, { name, input, counts: rows });
        freeBuffers(rows, output);
        return output;
      },
    };
    return new JobContext({ executor, counts: getShape(counts), report: this.report });
  }

  /** Returns a context that sends its progress to `report`. */
  withReport(report: (progress: Progress) => void): JobContext {
    return new JobContext({ ...this.environment, cache: this.cache, report }, this.matrix);
  }

  /** The number of concurrent tasks. It may determine batch sizes, but never a result. */
  get workers(): number {
    return this.executor.size;
  }

  run<I, O>(task: Task<I, O>, input: I): Promise<O> {
    return this.executor.execute({ name: task.name, input }) as Promise<O>;
  }

  runOnCells<I, O>(task: CellTask<I, O>, cells: Int32Array, input: I): Promise<O> {
    return this.executor.execute({
      name: task.name,
      input,
      cells,
      matrix: this.matrix,
    }) as Promise<O>;
  }

  /** Returns a copy of the rows `cells`, which must be few enough to hold in memory. */
  readRows(cells: Int32Array): Promise<Counts> {
    return this.runOnCells(readRowsTask, cells, null);
  }

  /**
   * Calls `processItem` for each of `items`, and reports progress under `stage`. At most
   * `workers + 1` items are in progress, which keeps the workers busy and bounds memory.
   */
  async map<T, R>(
    stage: string,
    items: readonly T[],
    processItem: (item: T, index: number) => Promise<R>,
  ): Promise<R[]> {
    const results = new Array<R>(items.length);
    const queue = items.entries();
    let completedCount = 0;
    let failed = false;
    const consumeQueue = async (): Promise<void> => {
      for (const [index, item] of queue) {
        if (failed) return;
        results[index] = await processItem(item, index);
        this.report({ stage, fraction: ++completedCount / items.length });
      }
    };
    this.report({ stage, fraction: 0 });
    try {
      await Promise.all(Array.from({ length: this.workers + 1 }, consumeQueue));
    } catch (error) {
      failed = true;
      throw error;
    }
    return results;
  }

  /** Runs `task` on every block of cells. `collect` receives the outputs in cell order. */
  async scan<I, O>(
    stage: string,
    task: CellTask<I, O>,
    input: (cells: Int32Array) => I,
    collect: (output: O, cells: Int32Array) => void,
  ): Promise<void> {
    const blocks = splitIntoBlocks(this.shape);
    const pendingOutputs = new Map<number, O>();
    let next = 0;
    await this.map(stage, blocks, async (cells, block) => {
      pendingOutputs.set(block, await this.runOnCells(task, cells, input(cells)));
      for (; pendingOutputs.has(next); pendingOutputs.delete(next++))
        collect(pendingOutputs.get(next)!, blocks[next]);
    });
  }

  /**
   * Returns the value of `compute`, cached for later jobs under `name` and `key`. The key must
   * cover every input of the value; null disables caching. A job must copy what it takes from a
   * cached value into its output.
   */
  getOrCompute<T>(name: string, key: string | null, compute: () => Promise<T>): Promise<T> {
    return key === null ? compute() : this.cache.getOrCompute(`${name}\n${key}`, compute);
  }
}
