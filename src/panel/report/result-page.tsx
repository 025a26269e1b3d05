import type { ReactElement } from 'react';
import { ResultActions } from '../components/result-actions';
import {
  formatResultTitle,
  ResultNotes,
  ResultOrigin,
  ResultWarning,
} from '../components/result-status';
import { type ResultProps, useJobPage } from '../page';
import { isStale } from '../results/result';
import { GenericBody } from './generic-body';
import { MethodsText } from './methods-page';

/** Selects among the results of one job, which differ in their object or key. */
function ResultSelect({ model, result }: ResultProps): ReactElement | null {
  const { results, trans } = model;
  const siblings = results.all.filter(({ job }) => job === result.job);
  if (siblings.length < 2) return null;
  return (
    <select
      className="mcl-Control"
      aria-label={trans.__('Result')}
      value={result.address}
      onChange={event => model.setReportLocation({ page: result.job, address: event.target.value })}
    >
      {siblings.map(sibling => (
        <option key={sibling.address} value={sibling.address}>
          {formatResultTitle(sibling)}
        </option>
      ))}
    </select>
  );
}

/** The title, actions, summary and state of `result`. They stay visible while the page scrolls. */
export function ResultHeader(props: ResultProps): ReactElement {
  const { result } = props;
  const { Controls } = useJobPage(result.job);
  return (
    <>
      <div className="mcl-Report-row">
        <h2>{formatResultTitle(result)}</h2>
        <ResultSelect {...props} />
        {Controls && <Controls {...props} />}
        <ResultActions {...props} />
      </div>
      <p className="mcl-Report-summary" role="status">
        {result.output.summary}
      </p>
      <ResultOrigin {...props} />
      <ResultWarning {...props} />
    </>
  );
}

export function ResultPage(props: ResultProps): ReactElement {
  const { model, result } = props;
  const { Body = GenericBody } = useJobPage(result.job);
  return (
    <>
      <ResultNotes {...props} />
      <Body {...props} />
      {!isStale(result) && (
        <details className="mcl-Folded">
          <summary>{model.trans.__('Methods of this result')}</summary>
          <MethodsText model={model} finalResults={[result]} />
        </details>
      )}
    </>
  );
}
