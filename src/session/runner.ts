import type { Counts } from '../engine/core/matrix/csr';
import { MetacellError } from '../engine/errors';
import type { JobOutput } from '../engine/execution/job';
import type { JobRequest } from '../runtime/coordinator';
import type { Engine } from '../runtime/engine';
import type { JobCall } from './protocol';
import type { CompletedJob, IKernelSession, IRunner, RunOptions } from './tokens';

export class Runner implements IRunner {
  /** Undefined until it is loaded. Null if the kernel must compute every job. */
  private engine: Engine | null | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly loadEngine: () => Promise<Engine | null>,
    private readonly modifiedCountsMessage: string,
  ) {}

  prepare(workers: number): void {
    void this.enqueue(async () => (await this.getEngine())?.prepare(workers));
  }

  run(session: IKernelSession, call: JobCall, options: RunOptions): Promise<CompletedJob> {
    const { signal } = options;
    const completion = this.enqueue(() => this.submit(session, call, options));
    // A job that is cancelled in the queue does not wait for those before it.
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      completion.then(resolve, reject);
    });
  }

  stop(): void {
    void this.enqueue(async () => this.engine?.stop());
  }

  private enqueue<T>(task: () => Promise<T>): Promise<T> {
    const completion = this.queue.then(task);
    this.queue = completion.catch(() => {});
    return completion;
  }

  private async getEngine(): Promise<Engine | null> {
    if (this.engine === undefined) this.engine = await this.loadEngine();
    return this.engine;
  }

  private async submit(
    session: IKernelSession,
    call: JobCall,
    options: RunOptions,
  ): Promise<CompletedJob> {
    const { workers, maxNonZeros, signal, onProgress } = options;
    const engine = await this.getEngine();
    const { request, output, ...submission } = await session.request(
      'submit',
      { ...call, workers, max_non_zeros: engine ? maxNonZeros : 0 },
      { signal, onProgress },
    );
    if (output) return { ...submission, output, host: 'kernel' };
    const computed = await this.computeInBrowser(engine!, session, request!, options);
    return { ...submission, output: computed, host: 'browser' };
  }

  private async computeInBrowser(
    engine: Engine,
    session: IKernelSession,
    request: JobRequest,
    { signal, onProgress }: RunOptions,
  ): Promise<JobOutput> {
    let hasReadCounts = false;
    let areCountsValid: boolean;
    let output: JobOutput;
    const read = (cells: Int32Array, matrix: string | null = null): Promise<Counts> => {
      hasReadCounts = true;
      return session.request('read_counts', { cells, matrix }, { signal }) as Promise<Counts>;
    };
    try {
      output = await engine.run(request, { read, report: onProgress }, signal);
    } finally {
      const isUnmodified = session.request('release', {}).catch(() => false);
      areCountsValid = !hasReadCounts || (await isUnmodified);
      // The engine caches the counts, which may now mix rows from before and after an edit.
      if (!areCountsValid) engine.stop();
    }
    if (!areCountsValid) throw new MetacellError(this.modifiedCountsMessage);
    return output;
  }
}
