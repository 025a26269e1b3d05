import { type ReactElement, type RefObject, useEffect, useRef } from 'react';
import { Action } from '../components/controls';
import { OperationView } from '../components/operation-view';
import { isStale } from '../results/result';
import { JobFields, type JobProps, lacksLabels } from './job-form';
import { ResultView } from './result-view';

/** When a run ends, scrolls the referenced element to the top, so that the result is visible. */
function useScrollAfterRun(isRunning: boolean): RefObject<HTMLDivElement> {
  const target = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!isRunning) return;
    return () => {
      const step = target.current?.closest('.mcl-Step');
      if (!step || !target.current) return;
      step.scrollTop +=
        target.current.getBoundingClientRect().top - step.getBoundingClientRect().top - 8;
    };
  }, [isRunning]);
  return target;
}

/** The form, the progress and the result of `job`. */
export function JobSection({ model, job }: JobProps): ReactElement {
  const { failure, form, objects, operation, results, trans } = model;
  const call = form.getCall(job);
  const result = results.getLatest(job, form.getInput(job));
  const isRunning = operation?.job === job && operation.kind === 'run';
  const isPrevious = failure?.job === job && failure.kind === 'run';
  const canRun = call && objects.getObject(call.variable) && !lacksLabels(call) && !operation;
  const actions = useScrollAfterRun(isRunning);
  return (
    <>
      <form
        onSubmit={event => {
          event.preventDefault();
          if (canRun) void model.runForm(job);
        }}
      >
        <JobFields model={model} job={job} />
        <div className="mcl-Actions" ref={actions}>
          <Action
            type="submit"
            primary={!result || isStale(result) || isPrevious}
            disabled={!canRun}
          >
            {trans.__('Run')}
          </Action>
        </div>
      </form>
      {(operation || failure?.job === job || failure?.kind === 'commit') && (
        <OperationView model={model} showsPreview={isRunning} />
      )}
      {result && !isRunning && <ResultView model={model} result={result} isPrevious={isPrevious} />}
    </>
  );
}
