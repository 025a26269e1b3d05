/** The interfaces through which the panel uses a kernel and runs jobs. */
import type { IDisposable } from '@lumino/disposable';
import type { ISignal } from '@lumino/signaling';
import type { Progress } from '../engine/execution/context';
import type { JobOutput } from '../engine/execution/job';
import type { RequestOptions } from './channel';
import type { JobCall, KernelMethods, Submission } from './protocol';

export type ConnectionState =
  | { status: 'no-kernel' | 'not-python' | 'connecting' | 'no-package' | 'ready' }
  | { status: 'version-mismatch'; version: string }
  | { status: 'failed'; reason: string };

/** The connection to one notebook's kernel. It outlives restarts and changes of kernel. */
export interface IKernelSession extends IDisposable {
  readonly connection: ConnectionState;
  /** Whether a cell is running. The kernel's status cannot tell, because it also follows comms. */
  readonly isBusy: boolean;
  /** Emitted when `connection` or `isBusy` changes. */
  readonly changed: ISignal<IKernelSession, void>;
  /** Emitted when variables may have changed: a cell has finished, or the kernel is new. */
  readonly namespaceChanged: ISignal<IKernelSession, void>;
  /** Emitted with the reason when the work in progress can no longer finish. */
  readonly disconnected: ISignal<IKernelSession, Error>;

  /** Connects unless connected. It never rejects: `connection` has the outcome. */
  connect(): Promise<void>;

  request<Method extends keyof KernelMethods>(
    method: Method,
    args: Parameters<KernelMethods[Method]>[0],
    options?: RequestOptions,
  ): Promise<ReturnType<KernelMethods[Method]>>;
}

export interface RunOptions {
  /** The number of browser workers. */
  readonly workers: number;
  /** The kernel computes a job on at least this many non-zero counts. */
  readonly maxNonZeros: number;
  readonly signal: AbortSignal;
  readonly onProgress: (progress: Progress) => void;
}

/** A finished job that is not yet committed. */
export interface CompletedJob extends Omit<Submission, 'request' | 'output'> {
  /** The output as the engine returned it. */
  readonly output: JobOutput;
  readonly host: 'browser' | 'kernel';
}

/** Runs the jobs of every notebook on the page, one at a time. */
export interface IRunner {
  /** Starts the browser workers before a job needs them. A failure is left to that job. */
  prepare(workers: number): void;
  run(session: IKernelSession, call: JobCall, options: RunOptions): Promise<CompletedJob>;
  /** Terminates the workers and frees their counts, after the queued jobs have finished. */
  stop(): void;
}
