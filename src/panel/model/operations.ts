import type { TranslationBundle } from '@jupyterlab/translation';
import { Signal } from '@lumino/signaling';
import type { Progress } from '../../engine/execution/context';
import type { Failure, Operation } from '../tokens';
import { describeError } from './messages';

/** What a task uses to observe cancellation and to update the operation. */
export interface OperationContext {
  readonly signal: AbortSignal;
  readonly onProgress: (progress: Progress) => void;
  /** Starts the next phase of the operation, and resets the progress. */
  readonly setPhase: (phase: Partial<Omit<Operation, 'progress'>>) => void;
}

/** The operation in progress, and how the last one ended. */
export class Operations {
  readonly changed = new Signal<this, void>(this);
  current: Operation | null = null;
  failure: Failure | null = null;

  private controller: AbortController | null = null;

  constructor(private readonly trans: TranslationBundle) {}

  /** Resolves to null if `task` fails or is cancelled, or if another operation is in progress. */
  async perform<T>(
    job: string,
    kind: Operation['kind'],
    task: (context: OperationContext) => Promise<T>,
  ): Promise<T | null> {
    if (this.current) return null;
    const controller = (this.controller = new AbortController());
    const { signal } = controller;
    const update = (changes: Partial<Operation>): void => {
      if (this.controller === controller) this.setCurrent({ ...this.current!, ...changes });
    };
    this.failure = null;
    this.setCurrent({ job, kind, progress: null });
    try {
      return await task({
        signal,
        setPhase: phase => update({ ...phase, progress: null }),
        onProgress: progress =>
          update({
            progress: { ...progress, preview: progress.preview ?? this.current?.progress?.preview },
          }),
      });
    } catch (error) {
      const { job, kind } = this.current!;
      const cause = signal.aborted ? signal.reason : error;
      const isCancelled = (cause as Error).name === 'AbortError';
      const message = isCancelled ? null : describeError(job, cause, this.trans);
      this.failure = { job, kind, message };
      return null;
    } finally {
      this.controller = null;
      this.setCurrent(null);
    }
  }

  /** Ends the operation. With a `reason`, it counts as failed instead of cancelled. */
  abort(reason?: Error): void {
    this.controller?.abort(reason);
  }

  private setCurrent(operation: Operation | null): void {
    this.current = operation;
    this.changed.emit();
  }
}
