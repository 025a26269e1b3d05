import type { Counts } from '../engine/core/matrix/csr';
import type { taskWorker } from './task-worker';
import { Thread } from './thread';
import { cloneForTransfer, markTransferable } from './transfer';

type TaskThread = Thread<typeof taskWorker>;

/** WebAssembly memory cannot shrink, so workers are replaced after a job that exceeds this. */
const MAX_IDLE_BYTES = 256 * 2 ** 20;

/** Web Workers that run tasks in FIFO order. */
export class Pool {
  private readonly threads: TaskThread[];
  private readonly idle: TaskThread[];
  private readonly waiting: ((thread: TaskThread) => void)[] = [];

  constructor(
    url: string,
    readonly size: number,
  ) {
    this.threads = Array.from({ length: size }, () => new Thread(url, 'worker'));
    this.idle = [...this.threads];
  }

  get stopped(): boolean {
    return this.threads.some(thread => thread.stopped);
  }

  get isBusy(): boolean {
    return this.idle.length < this.size;
  }

  /** `input` is copied to the worker, and `counts` is transferred. */
  async run(name: string, input: unknown, counts?: Counts): Promise<unknown> {
    const thread =
      this.idle.pop() ?? (await new Promise<TaskThread>(resolve => this.waiting.push(resolve)));
    try {
      return await thread.call(remote =>
        remote.run(name, cloneForTransfer(input), markTransferable(counts)),
      );
    } finally {
      const next = this.waiting.shift();
      if (next) next(thread);
      else this.idle.push(thread);
    }
  }

  /** Stops the pool if a worker's memory plus `reservedBytes` exceeds the idle limit. */
  async stopIfOverMemoryLimit(reservedBytes: number): Promise<void> {
    const arenaSizes = this.threads.map(thread => thread.call(remote => remote.arenaBytes()));
    if (Math.max(...(await Promise.all(arenaSizes))) + reservedBytes > MAX_IDLE_BYTES) this.stop();
  }

  /** Terminates the workers. Running and queued tasks reject with `reason`. */
  stop(reason?: unknown): void {
    for (const thread of this.threads) thread.stop(reason);
  }
}
