import { caretDownIcon, checkIcon } from '@jupyterlab/ui-components';
import { type KeyboardEvent, type ReactElement, useId } from 'react';
import { STEP_TITLES } from '../../engine/declaration/spec';
import { Tabs } from '../components/controls';
import { formatJobLabel } from '../components/result-status';
import type { ModelProps } from '../page';
import { isStale } from '../results/result';
import { getStepJobs, type Step } from '../workflow';
import { DataStep } from './data-step';
import { JobSection } from './job-section';

interface StepProps extends ModelProps {
  readonly step: Step;
}

function StepStatus({ model, step }: StepProps): ReactElement | null {
  const { failure, form, operation, trans } = model;
  const jobs = getStepJobs(step);
  const results = jobs.flatMap(job => model.results.getLatest(job, form.getInput(job)) ?? []);
  if (step === 'data') return <>{form.state.cells}</>;
  if (operation && jobs.includes(operation.job)) return <>{trans.__('running…')}</>;
  if (failure?.message && jobs.includes(failure.job)) return <>{trans.__('failed')}</>;
  if (results.some(isStale)) return <>{trans.__('stale')}</>;
  if (results.some(({ isStored }) => !isStored)) return <>{trans.__('not written')}</>;
  return results.length > 0 ? <checkIcon.react tag="span" title={trans.__('Written')} /> : null;
}

/** The section of the selected job of `step`, with tabs if the step has several jobs. */
function StepJobs({ model, step }: StepProps): ReactElement {
  const { form, trans } = model;
  const jobs = getStepJobs(step);
  const job = jobs.find(job => job === form.state.stepJobs[step]) ?? jobs[0];
  return (
    <>
      {jobs.length > 1 && (
        <Tabs
          label={trans.__('Job')}
          titles={jobs.map(job => formatJobLabel(job, trans))}
          selectedIndex={jobs.indexOf(job)}
          onSelect={index => form.openJob(jobs[index])}
        />
      )}
      <JobSection key={job} model={model} job={job} />
    </>
  );
}

/** Moves the focus between the step titles with the arrow keys. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const offset = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!offset) return;
  const steps = event.currentTarget.closest('.mcl-Steps')!;
  const titles = [...steps.querySelectorAll<HTMLElement>('.mcl-Step-title > button')];
  titles.at((titles.indexOf(event.currentTarget) + offset) % titles.length)?.focus();
  event.preventDefault();
}

/** One step of the study. At most one is open, so that it can use the sidebar's full height. */
export function StepSection({ model, step }: StepProps): ReactElement {
  const id = useId();
  const { form, trans } = model;
  const isOpen = form.state.step === step;
  return (
    <>
      <h3 className="mcl-Step-title">
        <button
          type="button"
          aria-expanded={isOpen}
          aria-controls={isOpen ? `${id}-body` : undefined}
          aria-labelledby={id}
          aria-describedby={`${id}-status`}
          onClick={() => form.openStep(isOpen ? null : step)}
          onKeyDown={moveFocus}
        >
          <caretDownIcon.react tag="span" className="mcl-Step-caret" />
          <span id={id}>{step === 'data' ? trans.__('Data') : trans.__(STEP_TITLES[step])}</span>
          <span id={`${id}-status`} className="mcl-Step-status">
            <StepStatus model={model} step={step} />
          </span>
        </button>
      </h3>
      {isOpen && (
        <section id={`${id}-body`} className="mcl-Step" aria-labelledby={id}>
          {step === 'data' ? <DataStep model={model} /> : <StepJobs model={model} step={step} />}
        </section>
      )}
    </>
  );
}
