import type { JupyterFrontEnd } from '@jupyterlab/application';
import { MainAreaWidget, Notification, type WidgetTracker } from '@jupyterlab/apputils';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import type { IStateDB } from '@jupyterlab/statedb';
import type { TranslationBundle } from '@jupyterlab/translation';
import { UUID } from '@lumino/coreutils';
import type { Panel, Widget } from '@lumino/widgets';
import { pages } from '../jobs/pages';
import { studySteps } from '../jobs/study';
import { loadBrowserEngine } from '../session/browser-engine';
import { KernelSession } from '../session/kernel-session';
import { Runner } from '../session/runner';
import { COMMANDS } from './command-ids';
import { persistForm } from './form/storage';
import { metacellsIcon } from './icon';
import { NotebookModel } from './model/notebook-model';
import { NotebookHost } from './notebook-host';
import { createReport } from './report/report';
import { formatCode } from './results/python';
import type { JobResult } from './results/tokens';
import { Sidebar } from './sidebar/sidebar';
import type { ISettings } from './tokens';
import { FORM_JOBS } from './workflow';

export interface Services {
  readonly app: JupyterFrontEnd;
  readonly notebooks: INotebookTracker;
  readonly settings: ISettings;
  readonly stateDB: IStateDB | null;
  readonly trans: TranslationBundle;
  /** The sidebar's container in the shell. */
  readonly frame: Panel;
  readonly reports: WidgetTracker;
  readonly reportArea: string;
}

/** Creates a model for each notebook, tracks the active one, and implements the commands. */
export class PanelController {
  private notebook: NotebookPanel | null = null;
  private readonly models = new Map<NotebookPanel, NotebookModel>();
  private readonly reports = new Map<NotebookPanel, Widget>();
  private readonly runner: Runner;
  private readonly sidebar: Sidebar;

  constructor(private readonly services: Services) {
    const { app, notebooks, frame, trans } = services;
    this.runner = new Runner(
      loadBrowserEngine,
      trans.__('A notebook cell modified the counts while the job read them. Run the job again.'),
    );
    this.sidebar = new Sidebar(pages, trans, () => void app.commands.execute(COMMANDS.loadDemo));
    this.setNotebook(notebooks.currentWidget);
    notebooks.currentChanged.connect((_, notebook) => this.setNotebook(notebook));
    app.shell.currentChanged?.connect((_, { newValue }) => {
      for (const [notebook, report] of this.reports) {
        if (newValue === report || newValue === notebook) this.setNotebook(notebook);
      }
    });
    frame.addWidget(this.sidebar);
  }

  get model(): NotebookModel | null {
    return this.notebook && this.getModel(this.notebook);
  }

  showSidebar(): void {
    const { app, frame } = this.services;
    // In Notebook 7, activating a visible side panel hides it.
    if (!frame.isVisible) app.shell.activateById(frame.id);
    this.sidebar.activate();
  }

  async runJob(job: string): Promise<void> {
    if (!FORM_JOBS.includes(job)) return;
    const model = await this.showRefreshed();
    model?.form.openJob(job);
    await model?.runForm(job);
  }

  async runStudy(): Promise<void> {
    const model = await this.showRefreshed();
    model?.form.openStep('data');
    await model?.runStudy();
  }

  async commitLastResult(): Promise<void> {
    const result = await this.getLastResult();
    if (result) await this.model?.commit(result);
  }

  async insertLastResult(): Promise<void> {
    const result = await this.getLastResult();
    const code = result && formatCode(result);
    if (code) this.model?.host.insertCells([code]);
  }

  /** Inserts and runs a cell that creates the demo, in a new notebook if none is open. */
  async loadDemo(): Promise<void> {
    const { app } = this.services;
    if (!this.notebook) {
      const kernelName = app.serviceManager.kernelspecs.specs?.default;
      this.setNotebook(await app.commands.execute('notebook:create-new', { kernelName }));
    }
    await this.notebook?.context.ready;
    await this.notebook?.sessionContext.ready;
    const model = await this.showRefreshed();
    if (model?.session.connection.status !== 'ready') return;
    const name = await model.session.request('get_free_name', { stem: 'demo' });
    model.host.insertCells([`${name} = ml.datasets.demo()\n${name}`]);
    await model.host.runActiveCell();
    model.form.selectCells(name);
  }

  openReport(path?: string): void {
    const { app, notebooks } = this.services;
    const notebook = path ? notebooks.find(({ context }) => context.path === path) : this.notebook;
    if (!notebook) return;
    const report = this.reports.get(notebook) ?? this.addReport(notebook);
    if (!report.isVisible) app.shell.activateById(report.id);
  }

  private async showRefreshed(): Promise<NotebookModel | null> {
    const { model } = this;
    this.showSidebar();
    await model?.refresh();
    return model;
  }

  /** The newest result, unless a later run failed or was cancelled. Notifies if there is none. */
  private async getLastResult(): Promise<JobResult | undefined> {
    const { model, services } = this;
    await model?.refresh();
    const result = model?.failure?.kind === 'run' ? undefined : model?.results.all.at(-1);
    if (!result)
      Notification.info(services.trans.__('Run a metacell job first.'), { autoClose: 5000 });
    return result;
  }

  private addReport(notebook: NotebookPanel): Widget {
    const { app, reports, reportArea, trans } = this.services;
    const model = this.getModel(notebook);
    const newest = model.results.all.at(-1);
    if (newest?.host && !model.reportLocation) model.setReportLocation({ page: newest.job });
    const report = new MainAreaWidget({ content: createReport(model, pages) });
    const updateTitle = (): void => {
      report.title.label = report.title.caption = trans.__('Metacells: %1', notebook.title.label);
      report.node.dataset.path = notebook.context.path;
    };
    updateTitle();
    report.id = `metacell-lab-report-${UUID.uuid4()}`;
    report.title.icon = metacellsIcon;
    notebook.title.changed.connect(() => {
      updateTitle();
      void reports.save(report);
    }, report);
    report.disposed.connect(() => this.reports.delete(notebook));
    this.reports.set(notebook, report);
    app.shell.add(report, reportArea, { ref: notebook.id });
    void reports.add(report);
    return report;
  }

  private setNotebook(notebook: NotebookPanel | null): void {
    this.notebook = notebook?.isDisposed ? null : notebook;
    this.sidebar.setModel(this.model, this.notebook?.id);
  }

  private getModel(notebook: NotebookPanel): NotebookModel {
    const { app, settings, stateDB, trans } = this.services;
    let model = this.models.get(notebook);
    if (!model) {
      model = new NotebookModel({
        session: new KernelSession(notebook.sessionContext, trans),
        host: new NotebookHost(notebook, app.commands, trans),
        restoreForm: async form => void (stateDB && (await persistForm(form, notebook, stateDB))),
        runner: this.runner,
        settings,
        studySteps,
        trans,
      });
      this.models.set(notebook, model);
      notebook.disposed.connect(this.onNotebookDisposed, this);
    }
    return model;
  }

  private onNotebookDisposed(notebook: NotebookPanel): void {
    const { notebooks, trans } = this.services;
    const model = this.models.get(notebook)!;
    if (model.operation) {
      Notification.info(trans.__('The notebook was closed, so its metacell job was cancelled.'), {
        autoClose: 10000,
      });
    }
    const hasUsedWorkers = model.operation || model.results.all.some(({ host }) => host);
    if (hasUsedWorkers || this.models.size === 1) this.runner.stop();
    this.reports.get(notebook)?.dispose();
    this.models.delete(notebook);
    model.dispose();
    if (this.notebook === notebook) this.setNotebook(notebooks.currentWidget);
  }
}
