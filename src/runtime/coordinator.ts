import type { Counts } from '../engine/core/matrix/csr';
import { JobContext, type Progress } from '../engine/execution/context';
import type { CountsShape } from '../engine/execution/counts-source';
import type { JobOutput, RunJob } from '../engine/execution/job';
import { MatrixStore } from '../engine/execution/matrix-store';
import { ResultCache } from '../engine/execution/result-cache';
import type { Executor, TaskCall } from '../engine/execution/task';
import { Pool } from './pool';
import { markTransferable } from './transfer';

/** A job as the Python side prepares it. */
export interface JobRequest {
  readonly job: string;
  readonly input: unknown;
  /** Null for a job that reads no counts. */
  readonly counts: CountsShape | null;
  /** Further counts matrices, by name. */
  readonly matrices?: Readonly<Record<string, CountsShape>>;
  readonly workers: number;
  /** Whether tasks go to the host's `forward`, and not to a pool. */
  readonly onCluster?: boolean;
}

/** The host's services to a running job. */
export interface JobCallbacks {
  /** Reads rows of the named `matrix`, or of the primary one if it is null. */
  readonly read: (cells: Int32Array, matrix: string | null) => Promise<Counts>;
  readonly report: (progress: Progress) => void;
  /** Runs a task on a cluster, whose worker reads the rows. */
  readonly forward?: (call: TaskCall) => Promise<unknown>;
}

const NO_COUNTS: CountsShape = { cells: 0, genes: 0, nonZeros: 0, fingerprint: null };
const REPORT_INTERVAL_MS = 100;

/** Estimates the host's memory for `blocks`: a 32-bit index and value for each non-zero. */
function estimateHostBytes({ blocks = [] }: JobOutput): number {
  return blocks.reduce((total, { values }) => total + 8 * values.length, 0);
}

/** Forwards every new stage and preview, and other reports once per REPORT_INTERVAL_MS. */
function throttleProgress(report: JobCallbacks['report']): JobCallbacks['report'] {
  let last = { stage: '', time: 0 };
  return progress => {
    const time = performance.now();
    const isSignificant = progress.stage !== last.stage || progress.preview !== undefined;
    if (!isSignificant && time - last.time < REPORT_INTERVAL_MS) return;
    last = { stage: progress.stage, time };
    report(progress);
  };
}

/** Runs one job at a time off the host's main thread, and owns the pool and the caches. */
export class Coordinator {
  private pool: Pool | null = null;
  private readonly matrixStore = new MatrixStore();
  private readonly cache = new ResultCache();

  /** `url` is the URL of the engine bundle, which the pool's workers load. */
  constructor(
    private readonly url: string,
    private readonly runJob: RunJob,
  ) {}

  /** Starts the workers while the host plans the job. */
  prepare(workers: number): void {
    this.getPool(workers);
  }

  async run(request: JobRequest, callbacks: JobCallbacks): Promise<JobOutput> {
    const pool = request.onCluster ? null : this.getPool(request.workers);
    let running = true;
    const executor: Executor = pool
      ? this.createExecutor(pool, request, callbacks, () => running)
      : { size: request.workers, execute: call => callbacks.forward!(call) };
    let reservedBytes = 0;
    const report = throttleProgress(progress => running && callbacks.report(progress));
    try {
      const { counts, matrices } = request;
      const context = new JobContext({
        executor,
        counts: counts ?? NO_COUNTS,
        matrices,
        report,
        cache: this.cache,
      });
      const output = await this.runJob(request.job, request.input, context);
      // A returned matrix counts against the memory limits of the pool and the matrix store.
      reservedBytes = estimateHostBytes(output);
      await pool?.stopIfOverMemoryLimit(reservedBytes);
      return markTransferable(output, output.blocks ?? []);
    } catch (error) {
      running = false;
      if (pool?.isBusy) pool.stop(error);
      else if (pool && !pool.stopped) await pool.stopIfOverMemoryLimit(0);
      throw error;
    } finally {
      running = false;
      this.matrixStore.release(reservedBytes);
    }
  }

  /** Terminates the running job's tasks. The counts that were read stay cached. */
  cancel(): void {
    this.pool?.stop(new Error('The job was cancelled'));
  }

  private createExecutor(
    pool: Pool,
    request: JobRequest,
    callbacks: JobCallbacks,
    isRunning: () => boolean,
  ): Executor {
    const shapes = new Map<string | null, CountsShape>(request.counts && [[null, request.counts]]);
    for (const [name, shape] of Object.entries(request.matrices ?? {})) shapes.set(name, shape);
    const names = [...shapes.keys()];
    const readers = this.matrixStore.acquire(
      [...shapes].map(([name, shape]) => ({ shape, read: cells => callbacks.read(cells, name) })),
    );
    return {
      size: pool.size,
      execute: async ({ name, input, cells, matrix = null }) => {
        const counts = cells && (await readers[names.indexOf(matrix)](cells));
        // Concurrent branches of a failed job must not occupy the workers.
        if (!isRunning()) throw new Error('The job has ended');
        return pool.run(name, input, counts);
      },
    };
  }

  private getPool(workers: number): Pool {
    if (this.pool?.size !== workers || this.pool.stopped) {
      this.pool?.stop();
      this.pool = new Pool(this.url, workers);
    }
    return this.pool;
  }
}
