/** The controls that lead from one job to the next. */
import type { ReactElement, SyntheticEvent } from 'react';
import { Action, Link, Notice } from '../components/controls';
import { formatJobLabel } from '../components/result-status';
import type { ModelProps, ResultProps } from '../page';
import { canCommit, getLabelsKey, isStale } from '../results/result';
import type { INotebookModel } from '../tokens';
import { getNextJob, getSpec } from '../workflow';

/** Opens the form of `job`, and focuses its title, because the target of `event` is removed. */
export function navigateToJob(model: INotebookModel, job: string, event: SyntheticEvent): void {
  const steps = (event.target as HTMLElement).closest('.mcl-Steps');
  model.form.openJob(job);
  requestAnimationFrame(() =>
    steps?.querySelector<HTMLElement>('h3 [aria-expanded=true]')?.focus(),
  );
}

/** Writes `result` unless it is stored, and opens the next job. */
export function NextButton({ model, result }: ResultProps): ReactElement | null {
  const { operation, trans } = model;
  const next = getNextJob(result.job);
  if (!next || isStale(result)) return null;
  const label = formatJobLabel(next, trans);
  const onClick = async (event: SyntheticEvent): Promise<void> => {
    if (await model.commit(result)) navigateToJob(model, next, event);
  };
  return (
    <Action primary disabled={!result.isStored && operation !== null} onClick={onClick}>
      {result.isStored ? trans.__('Next: %1', label) : trans.__('Write, then %1', label)}
    </Action>
  );
}

/** Lists the unwritten results that `job` would read from its input if they were written. */
export function UnwrittenInputs({ model, job }: ModelProps & { job: string }): ReactElement {
  const { form, results, trans } = model;
  const { options, requires = [] } = getSpec(job);
  const drafts = results.all
    .filter(canCommit)
    .filter(draft => draft.job !== job && draft.variable === form.getInput(job))
    .filter(draft => requires.includes(draft.job) || ('key' in options && getLabelsKey(draft)));
  return (
    <>
      {drafts.map(draft => (
        <Notice key={draft.address}>
          {trans.__(
            'The result of %1 is not in %2 yet, so this step cannot read it.',
            formatJobLabel(draft.job, trans),
            draft.variable,
          )}{' '}
          <Link onClick={() => void model.commit(draft)}>{trans.__('Write it')}</Link>
        </Notice>
      ))}
    </>
  );
}
