import type { JobOutput } from '../../engine/execution/job';
import type { ObjectInfo } from '../../session/protocol';
import type { IKernelSession } from '../../session/tokens';
import type { FormModel } from '../form/form-model';
import { EMPTY_SNAPSHOT, type ResultStore } from '../results/result-store';
import { isJob } from '../workflow';
import type { ObjectCache } from './object-cache';

/** Reads the kernel's state into the object cache and the result store, one read at a time. */
export class Synchronizer {
  private queue: Promise<unknown> = Promise.resolve();
  private pendingRead: Promise<void> | null = null;
  private objects: readonly ObjectInfo[] = [];
  private outputs = new Map<string, JobOutput>();

  constructor(
    private readonly session: IKernelSession,
    private readonly cache: ObjectCache,
    private readonly form: FormModel,
    private readonly results: ResultStore,
  ) {}

  /** Resolves after a read that starts after this call. Calls that wait share one read. */
  synchronize(): Promise<void> {
    if (!this.pendingRead) {
      this.pendingRead = this.queue.then(() => {
        this.pendingRead = null;
        return this.readState();
      });
      this.queue = this.pendingRead.catch(() => {});
    }
    return this.pendingRead;
  }

  /** Discards the kernel's state, which a disconnection invalidates. */
  clear(): void {
    this.objects = [];
    this.outputs.clear();
    this.cache.update(null);
    this.results.update(EMPTY_SNAPSHOT);
  }

  /** Repeats the request until it covers the variables and drafts that its own reply implies. */
  private async readState(): Promise<void> {
    for (;;) {
      const variables = this.form.selectedVariables;
      const drafts = this.results.getUnstoredDrafts(this.objects);
      const state = await this.session.request('get_state', {
        variables,
        results: drafts.map(({ call, fingerprint }) => ({ ...call, fingerprint: fingerprint! })),
      });
      const existing = state.variables;
      this.objects = state.objects;
      if (this.form.state.cells === null && existing.length > 0) {
        this.form.update({ cells: existing.includes('adata') ? 'adata' : existing[0] });
      }
      await this.loadOutputs();
      const changedInputs = new Map<unknown, string[] | null>(
        drafts.map(({ fingerprint }, index) => [fingerprint, state.changedInputs[index]]),
      );
      const isComplete =
        this.form.selectedVariables.every(name => variables.includes(name)) &&
        this.results.getUnstoredDrafts(this.objects).every(it => drafts.includes(it));
      if (!isComplete) continue;
      this.cache.update(state);
      this.results.update({ objects: this.objects, outputs: this.outputs, changedInputs });
      return;
    }
  }

  /** Loads the outputs that are not cached, and evicts those that no object stores. */
  private async loadOutputs(): Promise<void> {
    const cached = new Map([...this.outputs, ...this.results.getCommittedOutputs()]);
    const outputs = new Map<string, JobOutput>();
    for (const { variable, results, ancestors } of this.objects) {
      // A later version may have stored the result of a job that this one lacks.
      for (const { id } of [...results, ...ancestors].filter(({ job }) => isJob(job))) {
        const output = outputs.get(id) ?? cached.get(id);
        outputs.set(id, output ?? (await this.session.request('load_output', { variable, id })));
      }
    }
    this.outputs = outputs;
  }
}
