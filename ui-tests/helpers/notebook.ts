import type { IJupyterLabPageFixture } from '@jupyterlab/galata';

/** The notebook that was opened last, driven through Lab's API, which is faster than typing. */
export class Notebook {
  path = '';

  constructor(
    private readonly page: IJupyterLabPageFixture,
    private readonly directory: string,
  ) {}

  /** Saves a notebook with these code cells, without opening it. */
  async create(cells: string[], name = 'study.ipynb'): Promise<void> {
    this.path = `${this.directory}/${name}`;
    const notebook = {
      cells: cells.map(source => ({
        cell_type: 'code',
        source,
        metadata: {},
        outputs: [],
        execution_count: null,
      })),
      metadata: { kernelspec: { name: 'python3', display_name: 'Python 3' } },
      nbformat: 4,
      nbformat_minor: 4,
    };
    await this.page.contents.uploadContent(JSON.stringify(notebook), 'text', this.path);
  }

  /** Opens a new notebook with these code cells, and runs them. */
  async open(cells: string[], name?: string): Promise<void> {
    await this.create(cells, name);
    await this.executeCommand('docmanager:open', { path: this.path });
    await this.runAll();
  }

  /** Attaches to the active notebook, which this object did not open. */
  async attachToActive(): Promise<void> {
    this.path = await this.page.evaluate('window.jupyterapp.shell.currentWidget.context.path');
  }

  async runAll(): Promise<void> {
    await this.evaluateWithPanel(
      'async panel => { await panel.context.ready; await panel.sessionContext.ready; }',
    );
    await this.executeCommand('notebook:run-all-cells');
  }

  /** Executes `code` in the notebook's kernel, and returns its stdout. */
  runPython(code: string): Promise<string> {
    return this.evaluateWithPanel(
      `async (panel, code) => {
        let printed = '';
        const future = panel.sessionContext.session.kernel.requestExecute({ code });
        future.onIOPub = ({ content }) => void (content.name === 'stdout' && (printed += content.text));
        const { content } = await future.done;
        if (content.status !== 'ok') throw new Error(content.ename + ': ' + content.evalue);
        return printed.trim();
      }`,
      code,
    );
  }

  /** Keeps the kernel busy until `interrupt`. */
  startLongCell(): Promise<void> {
    return this.evaluateWithPanel(
      `panel => new Promise(resolve => {
        const code = 'import time\\nprint("busy", flush=True)\\ntime.sleep(600)';
        const future = panel.sessionContext.session.kernel.requestExecute({ code });
        future.onIOPub = ({ content }) => content.name === 'stdout' && resolve();
      })`,
    );
  }

  interrupt(): Promise<void> {
    return this.evaluateWithPanel('panel => panel.sessionContext.session.kernel.interrupt()');
  }

  restart(): Promise<void> {
    return this.evaluateWithPanel('panel => panel.sessionContext.restartKernel()');
  }

  shutDown(): Promise<void> {
    return this.evaluateWithPanel('panel => panel.sessionContext.shutdown()');
  }

  close(): Promise<void> {
    return this.evaluateWithPanel(
      'async panel => { await panel.context.save(); panel.dispose(); }',
    );
  }

  getActiveSource(): Promise<string> {
    return this.evaluateWithPanel(
      'panel => panel.content.activeCell.model.sharedModel.getSource()',
    );
  }

  getAllSource(): Promise<string> {
    return this.evaluateWithPanel(
      `panel => panel.content.widgets.map(cell => cell.model.sharedModel.getSource()).join('\\n')`,
    );
  }

  executeCommand(id: string, args: object = {}): Promise<void> {
    return this.page.evaluate(
      async ([id, args]) => void (await window.jupyterapp.commands.execute(id, args)),
      [id, args] as [string, any],
    );
  }

  /** Calls the function with the source text `source` on the notebook's panel, in the page. */
  private evaluateWithPanel<T>(source: string, argument?: string): Promise<T> {
    const panel = `[...window.jupyterapp.shell.widgets('main')]
      .find(widget => widget.context?.path === ${JSON.stringify(this.path)})`;
    return this.page.evaluate(`(${source})(${panel}, ${JSON.stringify(argument)})`);
  }
}
