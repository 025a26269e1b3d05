/** Runs the steps of a study in order, and commits each. */
import type { TranslationBundle } from '@jupyterlab/translation';
import type { JobOptions } from '../../session/protocol';
import type { IFormModel, Roles } from '../form/tokens';
import type { OmittedStep } from '../tokens';
import { getSpec } from '../workflow';
import type { JobExecutor } from './job-executor';
import { describeError } from './messages';
import type { OperationContext } from './operations';

export interface StudyStep {
  readonly job: string;
  /** Why the step does not apply to a study with `roles`. Null if it applies. */
  readonly getSkipReason?: (roles: Roles, trans: TranslationBundle) => string | null;
  /** The options that replace those of the job's form. */
  readonly getOptions?: (roles: Roles) => JobOptions;
}

/** Returns the steps that produced no result. A failure omits only the steps that require it. */
export async function runStudySteps(
  steps: readonly StudyStep[],
  { executor, form, trans }: { executor: JobExecutor; form: IFormModel; trans: TranslationBundle },
  context: OperationContext,
): Promise<OmittedStep[]> {
  const { cells } = form.state;
  const omitted: OmittedStep[] = [];

  /** Resolves to the reason why the step produced no result, or to null. */
  const runStep = async ({ job, getSkipReason, getOptions }: StudyStep): Promise<string | null> => {
    const missing = omitted.find(step => getSpec(job).requires?.includes(step.job));
    if (missing) return trans.__('It requires %1.', trans.__(getSpec(missing.job).label));
    const { roles } = form;
    if (!roles || form.state.cells !== cells) return trans.__('%1 is no longer selected.', cells);
    const skipReason = getSkipReason?.(roles, trans);
    if (skipReason) return skipReason;
    if (form.getInput(job) !== cells) form.selectInput(job, cells!);
    form.setOptions(job, getOptions?.(roles) ?? {});
    const stored = await executor.runAndCommit(form.getCall(job)!, context);
    return stored ? null : trans.__('Its result was not written.');
  };

  for (const [index, step] of steps.entries()) {
    context.setPhase({ job: step.job, studyStep: { number: index + 1, count: steps.length } });
    const reason = await runStep(step).catch(error => {
      context.signal.throwIfAborted();
      return describeError(step.job, error, trans);
    });
    if (reason) omitted.push({ job: step.job, reason });
  }
  return omitted;
}
