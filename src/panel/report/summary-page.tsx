import { type ReactElement, useContext, useState } from 'react';
import { downloadFile, FigureView } from '../../figures';
import { Action, Link, Notice } from '../components/controls';
import {
  formatJobLabel,
  formatResultTitle,
  getResultWarning,
  ResultOrigin,
} from '../components/result-status';
import { replaceOptionNames } from '../model/messages';
import { getJobPage, JobPagesContext, type ModelProps, type ResultProps } from '../page';
import { useDefaultFigures } from '../results/content';
import { getValidResults } from '../results/methods';
import { formatCode } from '../results/python';
import type { JobResult } from '../results/tokens';
import type { INotebookModel } from '../tokens';
import { getSpec } from '../workflow';
import { MethodsText } from './methods-page';

/** The valid results that no newer result outdates. */
function getCurrentResults({ results }: INotebookModel): JobResult[] {
  return getValidResults(results).filter(it => results.getReplacedAncestors(it).length === 0);
}

/** Saves the HTML report of the results that `variable` stores. */
function SaveReportButton({ model, variable }: ModelProps & { variable: string }): ReactElement {
  const { form, session, trans } = model;
  const [isPending, setPending] = useState(false);
  const [error, setError] = useState<string>();
  const saveReport = (): void => {
    setPending(true);
    setError(undefined);
    void session
      .request('create_report', { variable })
      .then(html =>
        downloadFile(`${variable}-report.html`, new Blob([html], { type: 'text/html' })),
      )
      .catch(({ message }: Error) => setError(message))
      .finally(() => setPending(false));
  };
  const label =
    variable === form.state.cells
      ? trans.__('Save report')
      : trans.__('Save report of %1', variable);
  return (
    <>
      {error && <Notice severity="error">{error}</Notice>}
      <Action
        primary
        title={trans.__('Save the written results as one HTML file')}
        disabled={isPending}
        onClick={saveReport}
      >
        {isPending ? trans.__('Saving…') : label}
      </Action>
    </>
  );
}

export function SummaryHeader({ model }: ModelProps): ReactElement {
  const { form, host, results, trans } = model;
  const cells = results.getChain(getCurrentResults(model)).flatMap(it => formatCode(it) ?? []);
  const variables = new Set(results.all.flatMap(it => (it.isStored ? it.variable : [])));
  return (
    <div className="mcl-Report-row">
      <h2>{form.state.cells}</h2>
      <Action disabled={cells.length === 0} onClick={() => host.insertCells(cells)}>
        {trans.__('Insert as cells')}
      </Action>
      {[...variables].map(variable => (
        <SaveReportButton key={variable} model={model} variable={variable} />
      ))}
    </div>
  );
}

function ResultLink({ model, result: { job, address } }: ResultProps): ReactElement {
  return (
    <Link onClick={() => model.setReportLocation({ page: job, address })}>
      {formatJobLabel(job, model.trans)}
    </Link>
  );
}

/** The omitted steps, the outdated results and the notes. A note that repeats is listed once. */
function Caveats({ model }: ModelProps): ReactElement {
  const { omittedSteps, results, trans } = model;
  const current = getCurrentResults(model);
  const pages = useContext(JobPagesContext);
  const seenNotes = new Set<string>();
  const caveats = [...new Set([...current, ...results.all])].flatMap(result => {
    if (!current.includes(result)) return [{ result, text: getResultWarning(model, result) }];
    const { listCaveats } = getJobPage(pages, result.job);
    const notes = [...(listCaveats?.(result.output, trans) ?? []), ...result.output.notes].filter(
      note => !seenNotes.has(note) && seenNotes.add(note),
    );
    return notes.map(note => ({ result, text: replaceOptionNames(result.job, note, trans) }));
  });
  const omitted = omittedSteps.filter(
    ({ job }) => !results.all.some(it => it.job === job && it.host && current.includes(it)),
  );
  return (
    <section className="mcl-Summary-caveats" aria-label={trans.__('What to distrust')}>
      <h2>{trans.__('What to distrust')}</h2>
      {caveats.length + omitted.length === 0 && <p>{trans.__('No step reported a problem.')}</p>}
      <ul>
        {omitted.map(({ job, reason }) => (
          <li key={job}>{trans.__('%1 has no result. %2', formatJobLabel(job, trans), reason)}</li>
        ))}
        {caveats.map(({ result, text }, index) => (
          <li key={index}>
            <ResultLink model={model} result={result} />: {text}
          </li>
        ))}
      </ul>
    </section>
  );
}

function MainFigure({ model, result }: ResultProps): ReactElement | null {
  const [figure] = useDefaultFigures(result.job, result.output);
  if (!figure) return null;
  return (
    <div className={figure.kind.layout === 'full' ? 'mcl-mod-wide' : undefined}>
      <FigureView figure={figure} trans={model.trans} />
    </div>
  );
}

/** What the current results found, what limits them, and their methods. */
export function SummaryPage({ model }: ModelProps): ReactElement {
  const { trans } = model;
  const current = getCurrentResults(model);
  return (
    <>
      <section className="mcl-Summary-findings" aria-label={trans.__('What was found')}>
        <h2>{trans.__('What was found')}</h2>
        {current.map(result => (
          <div key={result.address} data-job={result.job}>
            <h3 title={`${formatResultTitle(result)}. ${trans.__(getSpec(result.job).help)}`}>
              <ResultLink model={model} result={result} />
            </h3>
            <p>{result.output.summary}</p>
            <ResultOrigin model={model} result={result} />
          </div>
        ))}
      </section>
      <Caveats model={model} />
      <div className="mcl-Report-grid mcl-mod-dense">
        {current.map(result => (
          <MainFigure key={result.address} model={model} result={result} />
        ))}
      </div>
      {current.length > 0 && (
        <>
          <h2>{trans.__('Methods')}</h2>
          <MethodsText model={model} finalResults={current} />
        </>
      )}
    </>
  );
}
