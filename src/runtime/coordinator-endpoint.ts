// The interface between a host and the coordinator thread. All jobs share one message channel for
// their callbacks, because Deno never frees all the memory of a closed channel.
import type { Remote } from 'comlink';
import type { Counts } from '../engine/core/matrix/csr';
import type { Progress } from '../engine/execution/context';
import type { JobOutput } from '../engine/execution/job';
import type { TaskCall } from '../engine/execution/task';
import type { Coordinator, JobRequest } from './coordinator';
import { cacheMethods } from './transfer';

/** The `JobCallbacks` of every job. `jobId` keeps late calls of a cancelled job from the next one. */
export interface HostEndpoint {
  read(jobId: number, cells: Int32Array, matrix: string | null): Promise<Counts>;
  report(jobId: number, progress: Progress): void;
  forward(jobId: number, call: TaskCall): Promise<unknown>;
}

export class CoordinatorEndpoint {
  private host!: Remote<HostEndpoint>;

  constructor(private readonly coordinator: Coordinator) {}

  /** Must be the first call. */
  connect(host: Remote<HostEndpoint>): void {
    this.host = cacheMethods(host);
  }

  prepare(workers: number): void {
    this.coordinator.prepare(workers);
  }

  run(jobId: number, request: JobRequest): Promise<JobOutput> {
    return this.coordinator.run(request, {
      read: (cells, matrix) => this.host.read(jobId, cells, matrix),
      report: progress => void this.host.report(jobId, progress),
      forward: call => this.host.forward(jobId, call),
    });
  }

  cancel(): void {
    this.coordinator.cancel();
  }
}
