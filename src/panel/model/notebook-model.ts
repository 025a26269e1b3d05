import type { TranslationBundle } from '@jupyterlab/translation';
import { DisposableDelegate, type IDisposable } from '@lumino/disposable';
import { Signal } from '@lumino/signaling';
import type { JobOutput } from '../../engine/execution/job';
import type { JobCall } from '../../session/protocol';
import type { IKernelSession, IRunner } from '../../session/tokens';
import { FormModel } from '../form/form-model';
import { canCommit } from '../results/result';
import { ResultStore } from '../results/result-store';
import type { JobResult } from '../results/tokens';
import type {
  Failure,
  INotebookHost,
  INotebookModel,
  ISettings,
  OmittedStep,
  Operation,
  ReportLocation,
} from '../tokens';
import { JobExecutor } from './job-executor';
import { describeError } from './messages';
import { ObjectCache } from './object-cache';
import { Operations } from './operations';
import { runStudySteps, type StudyStep } from './study';
import { Synchronizer } from './synchronizer';

/** Cells that finish within this interval of each other cause one refresh. */
const REFRESH_DEBOUNCE_MS = 150;

export interface NotebookModelOptions {
  readonly session: IKernelSession;
  readonly runner: IRunner;
  readonly host: INotebookHost;
  readonly settings: ISettings;
  readonly trans: TranslationBundle;
  readonly studySteps: readonly StudyStep[];
  /** Restores the saved state of the form. The first refresh waits for it. */
  readonly restoreForm?: (form: FormModel) => Promise<void>;
}

export class NotebookModel implements INotebookModel {
  readonly changed = new Signal<this, void>(this);
  readonly trans: TranslationBundle;
  readonly host: INotebookHost;
  readonly session: IKernelSession;
  readonly objects: ObjectCache;
  readonly form: FormModel;
  readonly results: ResultStore;
  refreshError: string | null = null;
  omittedSteps: readonly OmittedStep[] = [];
  reportLocation: ReportLocation | null = null;

  private readonly operations: Operations;
  private readonly synchronizer: Synchronizer;
  private readonly executor: JobExecutor;
  private readonly restored: Promise<void> | undefined;
  private selectedVariables: readonly string[] = [];
  private watcherCount = 0;
  private refreshTimer?: ReturnType<typeof setTimeout>;

  constructor(private readonly options: NotebookModelOptions) {
    const { session, settings } = options;
    this.trans = options.trans;
    this.host = options.host;
    this.session = session;
    this.objects = new ObjectCache(session);
    const form = (this.form = new FormModel(this.objects, settings));
    const results = (this.results = new ResultStore(() => form.selectedVariables));
    this.operations = new Operations(this.trans);
    this.synchronizer = new Synchronizer(session, this.objects, form, results);
    this.executor = new JobExecutor({ ...options, form, results, refresh: () => this.refresh() });
    for (const source of [session, settings, results, this.operations]) {
      source.changed.connect(this.emitChanged, this);
    }
    form.changed.connect(this.onFormChanged, this);
    session.namespaceChanged.connect(this.scheduleRefresh, this);
    session.disconnected.connect(this.onDisconnected, this);
    this.restored = options.restoreForm?.(form);
  }

  get operation(): Operation | null {
    return this.operations.current;
  }

  get failure(): Failure | null {
    return this.operations.failure;
  }

  watch(): IDisposable {
    if (this.watcherCount++ === 0) void this.refresh();
    return new DisposableDelegate(() => this.watcherCount--);
  }

  async refresh(): Promise<void> {
    const { session } = this;
    const isReady = (): boolean => session.connection.status === 'ready';
    await Promise.all([this.restored, session.connect()]);
    if (!isReady()) return;
    clearTimeout(this.refreshTimer);
    try {
      await this.synchronizer.synchronize();
      this.refreshError = null;
    } catch (error) {
      // A running cell may have left an object inconsistent. Its end causes another refresh.
      if (isReady() && !session.isBusy) this.refreshError = describeError('', error, this.trans);
    }
    this.emitChanged();
  }

  prepareWorkers(): void {
    this.options.runner.prepare(this.options.settings.workers);
  }

  async compute<Output extends JobOutput>(call: JobCall, signal: AbortSignal): Promise<Output> {
    return (await this.executor.compute(call, { signal, onProgress: () => {} })).output as Output;
  }

  run(call: JobCall): Promise<JobResult | null> {
    return this.operations.perform(call.job, 'run', async context => {
      const draft = await this.executor.run(call, context);
      if (this.reportLocation?.page === call.job) this.reportLocation = { page: call.job };
      // A cell may have changed the inputs during the run.
      this.scheduleRefresh();
      if (!this.executor.commitsAutomatically(call)) return draft;
      return (await this.executor.commit(draft, context)) ?? draft;
    });
  }

  async runForm(job: string): Promise<JobResult | null> {
    const call = this.form.getCall(job);
    return call && this.run(call);
  }

  async runStudy(): Promise<void> {
    const { executor, form, trans } = this;
    const { studySteps } = this.options;
    const omittedSteps = await this.operations.perform(studySteps[0].job, 'run', context => {
      this.omittedSteps = [];
      return runStudySteps(studySteps, { executor, form, trans }, context);
    });
    if (!omittedSteps) return;
    this.omittedSteps = omittedSteps;
    this.setReportLocation({ page: 'summary' });
    this.host.openReport();
  }

  async commit(result: JobResult): Promise<boolean> {
    if (!canCommit(result)) return result.isStored;
    const stored = await this.operations.perform(result.job, 'commit', context =>
      this.executor.commit(result, context),
    );
    if (!stored) this.scheduleRefresh();
    return stored !== null;
  }

  cancel(): void {
    this.operations.abort();
  }

  setReportLocation(location: ReportLocation): void {
    this.reportLocation = location;
    this.emitChanged();
  }

  dispose(): void {
    this.watcherCount = 0;
    this.session.dispose();
    clearTimeout(this.refreshTimer);
    Signal.clearData(this);
  }

  private onFormChanged(): void {
    const previous = this.selectedVariables;
    const selected = (this.selectedVariables = this.form.selectedVariables);
    if (selected[0] !== previous[0]) {
      this.omittedSteps = [];
      this.operations.failure = null;
    }
    if (JSON.stringify(selected) === JSON.stringify(previous)) return this.emitChanged();
    this.results.derive();
    if (this.watcherCount > 0) void this.refresh();
  }

  private onDisconnected(_: unknown, reason: Error): void {
    this.operations.abort(reason);
    this.synchronizer.clear();
  }

  private scheduleRefresh(): void {
    clearTimeout(this.refreshTimer);
    this.refreshTimer = setTimeout(() => {
      if (this.watcherCount > 0) void this.refresh();
    }, REFRESH_DEBOUNCE_MS);
  }

  private emitChanged(): void {
    this.changed.emit();
  }
}
