import { type Remote, wrap } from 'comlink';
import { MetacellError } from '../engine/errors';
import { cacheMethods } from './transfer';
import { type WorkerHandle, type Role, startWorker } from './worker-handle';

/** A Web Worker whose calls reject, and do not hang, when it crashes or is stopped. */
export class Thread<Api> {
  private readonly worker: WorkerHandle;
  private readonly remote: Remote<Api>;
  private readonly pending = new Set<(reason: unknown) => void>();
  private failure: { reason: unknown } | null = null;

  constructor(url: string, role: Role) {
    this.worker = startWorker(url, role, message => {
      this.stop(
        new MetacellError(
          `A worker crashed (${message || 'no reason was given'}). Nothing was changed. ` +
            'Run the job again; if memory is short, use fewer workers.',
        ),
      );
    });
    this.remote = cacheMethods(wrap<Api>(this.worker.endpoint));
  }

  get stopped(): boolean {
    return this.failure !== null;
  }

  call<R>(request: (remote: Remote<Api>) => Promise<R>): Promise<R> {
    if (this.failure) return Promise.reject(this.failure.reason);
    return new Promise((resolve, reject) => {
      this.pending.add(reject);
      request(this.remote)
        .then(resolve, reject)
        .finally(() => this.pending.delete(reject));
    });
  }

  stop(reason: unknown = new Error('The worker was stopped')): void {
    this.failure ??= { reason };
    this.worker.terminate();
    for (const reject of this.pending) reject(reason);
  }
}
