import { proxy } from 'comlink';
import type { JobOutput } from '../engine/execution/job';
import { bundleUrl } from './bundle';
import type { JobCallbacks, JobRequest } from './coordinator';
import type { CoordinatorEndpoint, HostEndpoint } from './coordinator-endpoint';
import { Thread } from './thread';
import { markTransferable } from './transfer';

/** The engine's interface for the panel and the Deno host. It runs one job at a time. */
export class Engine {
  /** The callbacks of the unfinished jobs, by job id. */
  private readonly callbacks = new Map<number, JobCallbacks>();
  private lastJobId = 0;
  private thread = this.startThread();

  /** Starts the workers before a job needs them. The job reports any failure. */
  prepare(workers: number): void {
    this.thread.call(remote => remote.prepare(workers)).catch(() => {});
  }

  run(request: JobRequest, callbacks: JobCallbacks, signal?: AbortSignal): Promise<JobOutput> {
    if (this.thread.stopped) this.thread = this.startThread();
    const { thread } = this;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const jobId = ++this.lastJobId;
      this.callbacks.set(jobId, callbacks);
      const cancel = (): void => {
        reject(signal?.reason);
        thread.call(remote => remote.cancel()).catch(reject);
      };
      signal?.addEventListener('abort', cancel);
      thread
        .call(remote => remote.run(jobId, request))
        .then(resolve, reject)
        .finally(() => {
          signal?.removeEventListener('abort', cancel);
          this.callbacks.delete(jobId);
        });
    });
  }

  /** Terminates every thread, which frees the caches. The next job starts new threads. */
  stop(): void {
    this.thread.stop();
  }

  private startThread(): Thread<CoordinatorEndpoint> {
    const getCallbacks = (jobId: number): JobCallbacks => {
      const callbacks = this.callbacks.get(jobId);
      if (!callbacks) throw new Error(`Job ${jobId} has finished`);
      return callbacks;
    };
    const host = proxy<HostEndpoint>({
      read: async (jobId, cells, matrix) =>
        markTransferable(await getCallbacks(jobId).read(cells, matrix)),
      report: (jobId, progress) => this.callbacks.get(jobId)?.report(progress),
      forward: async (jobId, call) => markTransferable(await getCallbacks(jobId).forward?.(call)),
    });
    const thread = new Thread<CoordinatorEndpoint>(bundleUrl, 'coordinator');
    // If this fails, the thread is stopped and the next call reports the cause.
    thread.call(remote => remote.connect(host as never)).catch(() => {});
    return thread;
  }
}
