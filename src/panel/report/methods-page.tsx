import { Clipboard } from '@jupyterlab/apputils';
import { type ReactElement, useState } from 'react';
import { downloadFile } from '../../figures';
import { Action } from '../components/controls';
import { formatJobLabel, formatResultTitle, ResultWarning } from '../components/result-status';
import type { ModelProps } from '../page';
import { createMethodsText, getFinalResult, getValidResults } from '../results/methods';
import type { JobResult } from '../results/tokens';

/** The methods paragraph of the provenance chain of `finalResults`. */
export function MethodsText(
  props: ModelProps & { finalResults: readonly JobResult[] },
): ReactElement {
  const { results, trans } = props.model;
  const text = createMethodsText(results, props.finalResults);
  return (
    <div className="mcl-Report-stack">
      <p className="mcl-Report-methods">{text}</p>
      <div className="mcl-Report-row">
        <Action onClick={() => Clipboard.copyToSystem(text)}>{trans.__('Copy')}</Action>
        <Action
          onClick={() => downloadFile('methods.txt', new Blob([text], { type: 'text/plain' }))}
        >
          {trans.__('Save as text')}
        </Action>
      </div>
    </div>
  );
}

export function MethodsPage({ model }: ModelProps): ReactElement {
  const { results, trans } = model;
  const [address, setAddress] = useState<string>();
  const candidates = getValidResults(results);
  const result = candidates.find(result => result.address === address) ?? getFinalResult(results);
  if (!result) return <p>{trans.__('Every result is stale. Run a step again.')}</p>;
  return (
    <>
      <label className="mcl-Report-row">
        {trans.__('Final result')}
        <select
          className="mcl-Control"
          value={result.address}
          onChange={event => setAddress(event.target.value)}
        >
          {candidates.map(candidate => (
            <option key={candidate.address} value={candidate.address}>
              {formatJobLabel(candidate.job, trans)}: {formatResultTitle(candidate)}
            </option>
          ))}
        </select>
      </label>
      <ResultWarning model={model} result={result} />
      <MethodsText model={model} finalResults={[result]} />
    </>
  );
}
