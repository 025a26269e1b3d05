/** The order and the dependencies of the jobs, derived from their specs. */
import { type JobSpec, STEP_TITLES, type StepName } from '../engine/declaration/spec';
import { specs } from '../jobs/specs';

export type Step = 'data' | StepName;

const specsByJob: ReadonlyMap<string, JobSpec> = new Map(Object.entries(specs));

export function isJob(name: string): boolean {
  return specsByJob.has(name);
}

export function getSpec(job: string): JobSpec {
  return specsByJob.get(job)!;
}

/** Every job, in workflow order. */
export const JOBS: readonly string[] = [...specsByJob.keys()];

export function getStepJobs(step: Step): string[] {
  return JOBS.filter(job => getSpec(job).step === step);
}

/** The steps that have a job, in workflow order. */
export const JOB_STEPS = (Object.keys(STEP_TITLES) as StepName[]).filter(
  step => getStepJobs(step).length > 0,
);

/** The jobs that have a form in the sidebar, in its order. */
export const FORM_JOBS: readonly string[] = JOB_STEPS.flatMap(getStepJobs);

/** Whether `job` builds metacells from scratch. All such jobs share one `groupby` value. */
export function isBuilder(job: string): boolean {
  const { options } = getSpec(job);
  return !('key' in options) && ('gamma' in options || 'gammas' in options);
}

/** Whether `job` cannot run without a column of metacell labels. */
export function requiresLabels(job: string): boolean {
  const { inputKind, options } = getSpec(job);
  return inputKind === 'cells' && Boolean(options.key?.default);
}

/** The job that follows `job` in a study. Other builders are alternatives, so they are skipped. */
export function getNextJob(job: string): string | undefined {
  const index = FORM_JOBS.indexOf(job);
  return index < 0 ? undefined : FORM_JOBS.slice(index + 1).find(next => !isBuilder(next));
}

/**
 * The job whose form selects the input of `job`: a job runs on the same object as the job that it
 * requires. Null if the input is always the cells.
 */
export function getInputSelector(job: string): string | null {
  const { inputKind, requires = [] } = getSpec(job);
  if (inputKind === 'cells') return null;
  return requires.map(getInputSelector).find(selector => selector !== null) ?? job;
}
