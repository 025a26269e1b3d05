import type { TranslationBundle } from '@jupyterlab/translation';
import { type ReactElement, useState } from 'react';
import { type Figure, FigureView } from '../../figures';
import { Action, Tabs } from '../components/controls';
import { ResultActions } from '../components/result-actions';
import { ResultNotes, ResultOrigin, ResultWarning } from '../components/result-status';
import { type ResultProps, useJobPage } from '../page';
import { useDefaultFigures } from '../results/content';
import { NextButton } from './navigation';

/** The label of each figure's kind, which is numbered if the kind repeats. */
function formatTabTitles(figures: readonly Figure[], trans: TranslationBundle): string[] {
  return figures.map(({ kind }, index) => {
    const label = trans.__(kind.label ?? kind.name.replace(/^./, letter => letter.toUpperCase()));
    const earlierCount = figures.slice(0, index).filter(other => other.kind === kind).length;
    return earlierCount > 0 ? `${label} ${earlierCount + 1}` : label;
  });
}

function FigureTabs({ model: { trans }, result }: ResultProps): ReactElement | null {
  const figures = useDefaultFigures(result.job, result.output);
  const [index, setIndex] = useState(0);
  const figure = figures[index] ?? figures[0];
  if (!figure) return null;
  return (
    <>
      {figures.length > 1 && (
        <Tabs
          label={trans.__('Figure')}
          titles={formatTabTitles(figures, trans)}
          selectedIndex={figures.indexOf(figure)}
          onSelect={setIndex}
        />
      )}
      <FigureView key={figure.kind.name} figure={figure} trans={trans} />
    </>
  );
}

interface ResultViewProps extends ResultProps {
  /** Whether a later run of the job failed or was cancelled. */
  readonly isPrevious: boolean;
}

/** A result in the sidebar: its summary, state, actions and figures. */
export function ResultView({ isPrevious, ...props }: ResultViewProps): ReactElement {
  const { model, result } = props;
  const { host, trans } = model;
  const { Actions } = useJobPage(result.job);
  const openReport = (): void => {
    model.setReportLocation({ page: result.job, address: result.address });
    host.openReport();
  };
  return (
    <div className="mcl-Result" data-host={result.host}>
      {isPrevious && <strong>{trans.__('Result of an earlier run')}</strong>}
      <ResultWarning {...props} />
      <p className="mcl-Result-summary" role="status">
        {result.output.summary}
      </p>
      <ResultOrigin {...props} />
      <ResultNotes {...props} />
      <div className="mcl-Actions">
        <ResultActions {...props} />
        <Action onClick={openReport}>{trans.__('Report')}</Action>
      </div>
      {!isPrevious && <NextButton {...props} />}
      {Actions && <Actions {...props} />}
      <FigureTabs {...props} />
    </div>
  );
}
