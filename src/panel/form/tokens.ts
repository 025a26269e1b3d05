import type { ISignal } from '@lumino/signaling';
import type { JobCall, JobOptions, Proposal } from '../../session/protocol';
import type { Step } from '../workflow';

/** The value of a field. A number is held as the text that was typed. */
export type FormValue = string | boolean | readonly string[] | null;

/** The values of the Data step, from which every job's form starts. */
export interface Roles extends Proposal {
  readonly layer: string | null;
}

/** The user's selections for one notebook. It is saved in the workspace, so its names are fixed. */
export interface FormState {
  readonly step: Step | null;
  /** The visible job of each step that has several. */
  readonly stepJobs: Readonly<Partial<Record<Step, string>>>;
  readonly cells: string | null;
  /** The variable that holds the metacells aggregated from `cells`. */
  readonly metacells: string | null;
  /** The input of each job that can run on another object than `cells`. */
  readonly inputs: Readonly<Record<string, string | undefined>>;
  /** The variable for the object that a job returns. */
  readonly assign: string;
  /** The roles that differ from the proposal. */
  readonly roles: Partial<Roles>;
  /** How the columns that new metacells stay within differ from those of the roles. */
  readonly grouping: { readonly added: readonly string[]; readonly removed: readonly string[] };
  readonly forms: Readonly<Record<string, Readonly<Record<string, FormValue>> | undefined>>;
}

/** The forms of one notebook. */
export interface IFormModel {
  readonly changed: ISignal<unknown, void>;
  readonly state: FormState;
  /** Null while the kernel does not hold the selected cells. */
  readonly roles: Roles | null;

  openStep(step: Step | null): void;
  openJob(job: string): void;
  /** Selects the cells, and resets every value that names a column or gene of the previous ones. */
  selectCells(variable: string): void;
  /** The variable that `job` runs on. */
  getInput(job: string): string | null;
  selectInput(job: string, variable: string): void;
  setAssign(variable: string): void;
  setRole(role: keyof Roles, value: string | null): void;
  /** The user's value, or else the proposal, the setting or the default, in that order. */
  getValue(job: string, name: string): FormValue;
  setValue(job: string, name: string, value: FormValue): void;
  setOptions(job: string, options: JobOptions): void;
  /** The call that the form of `job` describes. Null if no input is selected. */
  getCall(job: string): JobCall | null;
}
