import { type ReactElement, useMemo } from 'react';
import { FigureView } from '../../figures';
import { views } from '../../jobs/views';
import type { ModelProps } from '../page';
import { Action, Notice } from './controls';
import { formatJobLabel } from './result-status';

/** The progress of the operation, with its Cancel button. Otherwise, how the last one failed. */
export function OperationView(props: ModelProps & { showsPreview?: boolean }): ReactElement | null {
  const { model, showsPreview } = props;
  const { failure, operation, session, trans } = model;
  const preview = showsPreview ? operation?.progress?.preview : undefined;
  const figures = useMemo(
    () => (preview ? views.createPreviewFigures(operation!.job, preview) : []),
    [preview],
  );
  if (!operation) {
    if (!failure) return null;
    if (failure.message !== null) return <Notice severity="error">{failure.message}</Notice>;
    return <Notice>{trans.__('%1 was cancelled.', formatJobLabel(failure.job, trans))}</Notice>;
  }

  const { job, kind, progress, studyStep } = operation;
  const initialStage = kind === 'commit' ? trans.__('Writing') : trans.__('Preparing');
  const stage = progress ? trans.__(progress.stage) : initialStage;
  const fraction = progress?.fraction ?? Number(kind === 'commit');
  return (
    <div className="mcl-Operation">
      {/* An indeterminate bar is animated, and its repainting takes CPU time from the job. */}
      <progress
        aria-label={stage}
        value={studyStep ? (studyStep.number - 1 + fraction) / studyStep.count : fraction}
      />
      <div className="mcl-Operation-status">
        <p className="mcl-Hint" role="status">
          {studyStep &&
            trans.__(
              'Step %1 of %2: %3. ',
              studyStep.number,
              studyStep.count,
              formatJobLabel(job, trans),
            )}
          {!progress && session.isBusy
            ? trans.__('The kernel is running a cell. This continues when the cell ends.')
            : `${stage}…`}
        </p>
        {/* The second click of a double click on the button that started it may land here. */}
        <Action onClick={event => event.detail < 2 && model.cancel()}>{trans.__('Cancel')}</Action>
      </div>
      {figures.map(figure => (
        <FigureView key={figure.kind.name} figure={figure} trans={trans} />
      ))}
    </div>
  );
}
