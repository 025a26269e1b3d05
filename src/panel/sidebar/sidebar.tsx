import type { TranslationBundle } from '@jupyterlab/translation';
import { infoIcon, ReactWidget } from '@jupyterlab/ui-components';
import { type ReactElement, type ReactNode, useEffect, useState } from 'react';
import { preloadLibraries } from '../../figures';
import { Notice } from '../components/controls';
import { useModel } from '../components/hooks';
import { OperationView } from '../components/operation-view';
import { type JobPages, JobPagesContext, type ModelProps } from '../page';
import type { INotebookModel } from '../tokens';
import { JOB_STEPS } from '../workflow';
import { ConnectionNotice, DemoPrompt } from './empty-states';
import { StepSection } from './step-section';

function Steps({ model }: ModelProps): ReactElement {
  useModel(model);
  const { objects, refreshError, session } = model;
  const isEmpty = session.connection.status !== 'ready' || !objects.variables?.length;
  useEffect(() => {
    if (isEmpty) return;
    model.prepareWorkers();
    preloadLibraries();
  }, [model, isEmpty]);
  return (
    <>
      {refreshError && <Notice severity="error">{refreshError}</Notice>}
      {isEmpty && <OperationView model={model} />}
      {isEmpty ? (
        <ConnectionNotice model={model} />
      ) : (
        (['data', ...JOB_STEPS] as const).map(step => (
          <StepSection key={step} model={model} step={step} />
        ))
      )}
    </>
  );
}

function SidebarLayout(props: { trans: TranslationBundle; children: ReactNode }): ReactElement {
  const { trans, children } = props;
  const [showsHelp, setShowsHelp] = useState(false);
  return (
    <>
      <header className="mcl-Header">
        <h2>{trans.__('Metacell Lab')}</h2>
        <button
          type="button"
          title={trans.__('Explain the options')}
          aria-pressed={showsHelp}
          onClick={() => setShowsHelp(!showsHelp)}
        >
          <infoIcon.react tag={null} />
        </button>
      </header>
      <div className={showsHelp ? 'mcl-Steps mcl-mod-help' : 'mcl-Steps'}>{children}</div>
    </>
  );
}

/** The sidebar. While hidden it renders nothing, and so sends no request to the kernel. */
export class Sidebar extends ReactWidget {
  private model: INotebookModel | null = null;
  private notebookId?: string;

  constructor(
    private readonly pages: JobPages,
    private readonly trans: TranslationBundle,
    private readonly loadDemo: () => void,
  ) {
    super();
    this.addClass('mcl-Sidebar');
  }

  /** Shows the model of the active notebook. The views are reset when `notebookId` changes. */
  setModel(model: INotebookModel | null, notebookId?: string): void {
    this.model = model;
    this.notebookId = notebookId;
    this.update();
  }

  protected override render(): ReactElement | null {
    const { model, trans } = this;
    if (!this.isVisible) return null;
    return (
      <JobPagesContext.Provider value={this.pages}>
        <SidebarLayout trans={trans}>
          {model ? (
            <Steps key={this.notebookId} model={model} />
          ) : (
            <DemoPrompt
              message={trans.__('Open a notebook that holds an AnnData.')}
              onLoad={this.loadDemo}
              trans={trans}
            />
          )}
        </SidebarLayout>
      </JobPagesContext.Provider>
    );
  }

  protected override onAfterShow(): void {
    this.update();
  }

  protected override onAfterHide(): void {
    this.update();
  }

  protected override onActivateRequest(): void {
    requestAnimationFrame(() => {
      const target = this.node.querySelector<HTMLElement>('[aria-expanded=true], .mcl-Action');
      (target ?? this.node.querySelector('button'))?.focus();
    });
  }
}
