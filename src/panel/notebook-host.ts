import type { JupyterFrontEnd } from '@jupyterlab/application';
import { Dialog, showDialog } from '@jupyterlab/apputils';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';
import type { TranslationBundle } from '@jupyterlab/translation';
import type { ReadonlyPartialJSONObject } from '@lumino/coreutils';
import { COMMANDS } from './command-ids';
import type { INotebookHost } from './tokens';

const IMPORT = 'import metacell_lab as ml';

export class NotebookHost implements INotebookHost {
  constructor(
    private readonly notebook: NotebookPanel,
    private readonly commands: JupyterFrontEnd['commands'],
    private readonly trans: TranslationBundle,
  ) {}

  /** An empty active cell is filled. The import is added unless a cell above has it. */
  insertCells(sources: readonly string[]): void {
    const { content } = this.notebook;
    for (const source of sources) {
      const active = content.activeCell?.model;
      if (active?.type !== 'code' || active.sharedModel.getSource().trim()) {
        NotebookActions.insertBelow(content);
        NotebookActions.changeCellType(content, 'code');
      }
      const hasImport = content.widgets
        .slice(0, content.activeCellIndex)
        .some(
          ({ model }) =>
            model.type === 'code' && model.sharedModel.getSource().split('\n').includes(IMPORT),
        );
      content.activeCell?.model.sharedModel.setSource(
        hasImport ? source : `${IMPORT}\n\n${source}`,
      );
    }
  }

  async runActiveCell(): Promise<void> {
    await this.commands.execute('docmanager:open', { path: this.notebook.context.path });
    await NotebookActions.run(this.notebook.content, this.notebook.sessionContext);
  }

  async confirmOverwrite(locations: readonly string[]): Promise<boolean> {
    const { trans } = this;
    const { button } = await showDialog({
      title: trans.__('Replace existing data?'),
      body: trans._n(
        '%2 exists, and may hold your own work. To keep it, cancel and choose another name.',
        '%2 exist, and may hold your own work. To keep them, cancel and choose another name.',
        locations.length,
        locations.join(', '),
      ),
      buttons: [
        Dialog.cancelButton({ label: trans.__('Cancel') }),
        Dialog.warnButton({ label: trans.__('Replace') }),
      ],
      defaultButton: 0,
    });
    return button.accept;
  }

  executeCommand(command: string, args?: ReadonlyPartialJSONObject): void {
    void this.commands.execute(command, args);
  }

  openReport(): void {
    this.executeCommand(COMMANDS.openReport, { path: this.notebook.context.path });
  }
}
