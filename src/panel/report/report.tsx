import { ReactWidget } from '@jupyterlab/ui-components';
import type { Widget } from '@lumino/widgets';
import type { ReactElement } from 'react';
import { COMMANDS } from '../command-ids';
import { Action, Tabs } from '../components/controls';
import { useModel } from '../components/hooks';
import { OperationView } from '../components/operation-view';
import { formatJobLabel } from '../components/result-status';
import { type JobPages, JobPagesContext, type ModelProps } from '../page';
import type { INotebookModel } from '../tokens';
import { JOBS } from '../workflow';
import { MethodsPage } from './methods-page';
import { ResultHeader, ResultPage } from './result-page';
import { SummaryHeader, SummaryPage } from './summary-page';

interface Page {
  readonly name: string;
  readonly title: string;
  readonly header?: ReactElement;
  readonly body: ReactElement;
}

/** The summary, one page for each job that has a result, and the methods. */
function getPages(model: INotebookModel): Page[] {
  const { reportLocation, results, trans } = model;
  const jobPages = JOBS.flatMap(job => {
    const selected = results.all.find(
      it => it.job === job && it.address === reportLocation?.address,
    );
    const result = selected ?? results.getLatest(job);
    if (!result) return [];
    const props = { model, result };
    return {
      name: job,
      title: formatJobLabel(job, trans),
      header: <ResultHeader key={result.address} {...props} />,
      body: <ResultPage key={result.address} {...props} />,
    };
  });
  return [
    {
      name: 'summary',
      title: trans.__('Summary'),
      header: <SummaryHeader model={model} />,
      body: <SummaryPage model={model} />,
    },
    ...jobPages,
    { name: 'methods', title: trans.__('Methods'), body: <MethodsPage model={model} /> },
  ];
}

function EmptyReport({ model }: ModelProps): ReactElement {
  const { host, trans } = model;
  return (
    <div className="mcl-Report-page">
      <p>{trans.__('The selected object has no results. Run a step, or select another object.')}</p>
      <OperationView model={model} />
      <div className="mcl-Report-row">
        <Action primary onClick={() => host.executeCommand(COMMANDS.show)}>
          {trans.__('Open the Metacell Lab panel')}
        </Action>
      </div>
    </div>
  );
}

function Report({ model }: ModelProps): ReactElement {
  useModel(model);
  const { omittedSteps, reportLocation, results, trans } = model;
  if (results.all.length + omittedSteps.length === 0) return <EmptyReport model={model} />;
  const pages = getPages(model);
  const page = pages.find(({ name }) => name === reportLocation?.page) ?? pages[0];
  return (
    <>
      <div className="mcl-Report-head">
        <Tabs
          label={trans.__('Page')}
          titles={pages.map(({ title }) => title)}
          selectedIndex={pages.indexOf(page)}
          onSelect={index => model.setReportLocation({ page: pages[index].name })}
        />
        {page.header}
        <OperationView model={model} />
      </div>
      <div
        key={page.name}
        className="mcl-Report-page"
        role="region"
        aria-label={page.title}
        tabIndex={0}
      >
        {page.body}
      </div>
    </>
  );
}

/** Creates the widget that shows the results of `model` at full size. */
export function createReport(model: INotebookModel, pages: JobPages): Widget {
  return ReactWidget.create(
    <JobPagesContext.Provider value={pages}>
      <div className="mcl-Report">
        <Report model={model} />
      </div>
    </JobPagesContext.Provider>,
  );
}
