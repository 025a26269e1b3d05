import type { JobCall } from '../../session/protocol';
import type { CompletedJob, IKernelSession, IRunner } from '../../session/tokens';
import type { FormModel } from '../form/form-model';
import { createAddress, getLabelsKey } from '../results/result';
import type { Draft, ResultStore } from '../results/result-store';
import type { JobResult } from '../results/tokens';
import type { INotebookHost, ISettings } from '../tokens';
import { getSpec } from '../workflow';
import type { OperationContext } from './operations';

export interface ExecutorDependencies {
  readonly session: IKernelSession;
  readonly runner: IRunner;
  readonly settings: ISettings;
  readonly host: INotebookHost;
  readonly form: FormModel;
  readonly results: ResultStore;
  readonly refresh: () => Promise<void>;
}

function createDraft(call: JobCall, completed: CompletedJob, assign: string): Draft {
  const { job } = call;
  const { output, extraOutput, inputNotes } = completed;
  const { outputKind } = getSpec(job);
  // An object that a job returns stores that job's result under the job's name.
  const [variable, key] = outputKind ? [assign, job] : [call.variable, completed.key];
  return {
    ...completed,
    address: createAddress(variable, job, key),
    job,
    variable,
    key,
    call,
    output: { ...output, ...extraOutput, notes: [...new Set([...inputNotes, ...output.notes])] },
    id: null,
    hasOverwritten: false,
    isStored: false,
    locations: [],
    changedInputs: [],
  };
}

/** Runs jobs and commits their results. Its methods reject if they fail or are cancelled. */
export class JobExecutor {
  constructor(private readonly dependencies: ExecutorDependencies) {}

  async compute(
    call: JobCall,
    { signal, onProgress }: Pick<OperationContext, 'signal' | 'onProgress'>,
    prefersKernel = this.prefersKernel(call),
  ): Promise<CompletedJob> {
    const { runner, session, settings } = this.dependencies;
    const maxNonZeros =
      prefersKernel && (await this.startKernelEngine()) ? 0 : settings.maxNonZeros;
    signal.throwIfAborted();
    return runner.run(session, call, {
      workers: settings.workers,
      maxNonZeros,
      signal,
      onProgress,
    });
  }

  /** Runs `call`, and adds its result as a draft. */
  async run(call: JobCall, context: OperationContext, prefersKernel?: boolean): Promise<Draft> {
    const { form, results } = this.dependencies;
    const assign = form.state.assign.trim();
    context.setPhase({ job: call.job, kind: 'run' });
    const completed = await this.compute(call, context, prefersKernel);
    return results.addDraft(createDraft(call, completed, assign)) as Draft;
  }

  /** Computes in the kernel if its engine can run, so that the output is not uploaded. */
  async runAndCommit(call: JobCall, context: OperationContext): Promise<JobResult | null> {
    const draft = await this.run(call, context, true);
    return this.commit(draft, context, draft.host === 'kernel');
  }

  /** Whether `call` creates an object, or runs on one that this page created. */
  commitsAutomatically(call: JobCall): boolean {
    return getSpec(call.job).outputKind !== undefined || this.findCreator(call) !== undefined;
  }

  /** Resolves to the stored result, or to null if the user declines to overwrite their data. */
  async commit(
    draft: Draft,
    { signal, setPhase }: OperationContext,
    isRetained = false,
  ): Promise<JobResult | null> {
    const { form, host, refresh, results, session } = this.dependencies;
    const { call, job, output } = draft;
    const assign = getSpec(job).outputKind ? form.state.assign.trim() : null;
    const request = {
      ...call,
      output: isRetained ? null : output,
      fingerprint: draft.fingerprint!,
      assign,
    };
    setPhase({ job, kind: 'commit' });
    let overwrite: string[] = [];
    let reply = await session.request('commit', { ...request, overwrite }, { signal });
    while (reply.id === null) {
      overwrite = reply.conflicts;
      if (!(await host.confirmOverwrite(overwrite))) return null;
      reply = await session.request('commit', { ...request, overwrite }, { signal });
    }

    const variable = assign ?? draft.variable;
    const address = assign ? createAddress(assign, job, draft.key) : draft.address;
    const labelsKey = getLabelsKey(draft);
    const isOnCells = call.variable === form.state.cells;
    if (assign) results.discard(draft);
    if (assign && isOnCells) form.update({ metacells: assign });
    results.addDraft({
      ...draft,
      address,
      variable,
      id: reply.id,
      output: output.blocks ? { ...output, blocks: undefined } : output,
      hasOverwritten: draft.hasOverwritten || overwrite.length > 0,
    });
    await refresh();
    if (labelsKey && isOnCells && !assign) form.setRole('key', labelsKey);
    return results.all.find(result => result.address === address) ?? null;
  }

  /** The result with which this page created the input of `call`. */
  private findCreator({ variable }: JobCall): JobResult | undefined {
    return this.dependencies.results.all.find(
      it => it.variable === variable && it.isStored && it.host && getSpec(it.job).outputKind,
    );
  }

  /** A new matrix, and the jobs on it, stay in the kernel. */
  private prefersKernel(call: JobCall): boolean {
    return getSpec(call.job).outputKind !== undefined || this.findCreator(call)?.host === 'kernel';
  }

  /** Resolves to false if Deno cannot run on the kernel's host. */
  private startKernelEngine(): Promise<boolean> {
    return this.dependencies.session.request('start_engine', {}).then(
      () => true,
      () => false,
    );
  }
}
