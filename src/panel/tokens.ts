/** The interfaces on which the panel's views and the jobs' pages depend. */
import type { TranslationBundle } from '@jupyterlab/translation';
import type { ReadonlyPartialJSONObject } from '@lumino/coreutils';
import type { IDisposable } from '@lumino/disposable';
import type { ISignal } from '@lumino/signaling';
import type { Progress } from '../engine/execution/context';
import type { JobOutput } from '../engine/execution/job';
import type { JobCall, JobOptions, ObjectInfo } from '../session/protocol';
import type { IKernelSession } from '../session/tokens';
import type { IFormModel } from './form/tokens';
import type { IResultStore, JobResult } from './results/tokens';

/** The AnnData and MuData objects in the kernel, as of the last refresh. */
export interface IObjectCache {
  /** Null until the kernel has replied. */
  readonly variables: readonly string[] | null;
  /** Null if `variable` does not exist or is not selected. */
  getObject(variable: string | null): ObjectInfo | null;
  /** Returns the same promise until the next refresh. */
  getGeneNames(variable: string, layer: string | null): Promise<string[]>;
}

/** The run or commit in progress. A notebook has at most one. */
export interface Operation {
  readonly job: string;
  readonly kind: 'run' | 'commit';
  /** Null until the engine reports. It retains the last preview. */
  readonly progress: Progress | null;
  /** The position of `job` in a study run, from 1. */
  readonly studyStep?: { readonly number: number; readonly count: number };
}

/** How the last operation ended, if it did not succeed. */
export interface Failure {
  readonly job: string;
  readonly kind: Operation['kind'];
  /** Null if the user cancelled it. */
  readonly message: string | null;
}

/** A step of the last study run that produced no result. */
export interface OmittedStep {
  readonly job: string;
  readonly reason: string;
}

/** A page of the report: `summary`, `methods`, or a job, optionally with one of its results. */
export interface ReportLocation {
  readonly page: string;
  readonly address?: string;
}

export interface ISettings {
  readonly changed: ISignal<unknown, void>;
  /** The number of browser workers. */
  readonly workers: number;
  /** The kernel computes a job on at least this many non-zero counts. */
  readonly maxNonZeros: number;
  getDefaults(job: string): JobOptions;
}

/** What a model needs from its notebook and from JupyterLab. */
export interface INotebookHost {
  /** Inserts one code cell for each of `sources` below the active cell. */
  insertCells(sources: readonly string[]): void;
  /** Shows the notebook, and runs its active cell. */
  runActiveCell(): Promise<void>;
  /** Asks whether a commit may replace `locations`, which hold the user's data. */
  confirmOverwrite(locations: readonly string[]): Promise<boolean>;
  executeCommand(command: string, args?: ReadonlyPartialJSONObject): void;
  openReport(): void;
}

/** The panel's state for one notebook. The sidebar and the report are views of it. */
export interface INotebookModel {
  /** Emitted after any change, including those of `form`, `results` and `session`. */
  readonly changed: ISignal<unknown, void>;
  readonly trans: TranslationBundle;
  readonly host: INotebookHost;
  readonly session: IKernelSession;
  readonly objects: IObjectCache;
  readonly form: IFormModel;
  readonly results: IResultStore;
  readonly operation: Operation | null;
  readonly failure: Failure | null;
  /** Why the last refresh failed. */
  readonly refreshError: string | null;
  /** For the selected cells. */
  readonly omittedSteps: readonly OmittedStep[];
  readonly reportLocation: ReportLocation | null;

  /** The model follows the kernel only while at least one view watches it. */
  watch(): IDisposable;
  /** Connects if necessary, and reads the selected objects and their results from the kernel. */
  refresh(): Promise<void>;
  /** Starts the browser workers before a job needs them. */
  prepareWorkers(): void;

  /** Runs `call` without storing its result anywhere. Rejects if the job fails. */
  compute<Output extends JobOutput>(call: JobCall, signal: AbortSignal): Promise<Output>;
  /** Runs `call` as the `operation`. Resolves to null if it fails or is cancelled. */
  run(call: JobCall): Promise<JobResult | null>;
  /** Runs `job` with the values of its form. */
  runForm(job: string): Promise<JobResult | null>;
  /** Runs and commits every step of the study, and then opens the summary. */
  runStudy(): Promise<void>;
  /** Stores `result` in the kernel, as the `operation`. Resolves to whether it is stored. */
  commit(result: JobResult): Promise<boolean>;
  cancel(): void;

  /** Selects a page of the report. */
  setReportLocation(location: ReportLocation): void;
}
