// This module loads with JupyterLab. It imports ./controller, and the rest, on first use.
import {
  ILabShell,
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from '@jupyterlab/application';
import { ICommandPalette, WidgetTracker } from '@jupyterlab/apputils';
import { INotebookTracker } from '@jupyterlab/notebook';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { IStateDB } from '@jupyterlab/statedb';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';
import { Panel } from '@lumino/widgets';
import { COMMANDS } from './command-ids';
import { addCommands } from './commands';
import type { PanelController } from './controller';
import { metacellsIcon } from './icon';
import { Settings } from './settings';

const PLUGIN_ID = 'metacell-lab:panel';

/** The sidebar's container, which is empty until it is first shown. */
class Frame extends Panel {
  constructor(private readonly onShown: () => void) {
    super();
    this.id = 'metacell-lab';
    this.addClass('mcl-Frame');
  }

  protected override onAfterShow(): void {
    this.onShown();
  }
}

function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  registry: ISettingRegistry,
  labShell: ILabShell | null,
  restorer: ILayoutRestorer | null,
  palette: ICommandPalette | null,
  stateDB: IStateDB | null,
  translator: ITranslator | null,
): void {
  const trans = (translator ?? nullTranslator).load('metacell_lab');
  const settings = Settings.load(registry, PLUGIN_ID);
  const reports = new WidgetTracker({ namespace: 'metacell-lab-report' });
  const frame = new Frame(() => void load());
  // Notebook 7 has only one document in its main area.
  const reportArea = labShell ? 'main' : 'right';

  let loading: Promise<PanelController> | undefined;
  const load = (): Promise<PanelController> =>
    (loading ??= Promise.all([import('./controller'), settings]).then(
      ([{ PanelController }, settings]) =>
        new PanelController({
          app,
          notebooks,
          settings,
          stateDB,
          trans,
          frame,
          reports,
          reportArea,
        }),
    ));

  frame.title.icon = metacellsIcon;
  frame.title.caption = trans.__('Metacell Lab');
  frame.node.setAttribute('role', 'region');
  frame.node.setAttribute('aria-label', frame.title.caption);
  app.shell.add(frame, 'left', { rank: 450, type: 'Metacell Lab' });
  addCommands({ commands: app.commands, notebooks, palette, trans, load });

  restorer?.add(frame, frame.id);
  void restorer?.restore(reports, {
    command: COMMANDS.openReport,
    args: report => ({ path: report.node.dataset.path }),
    name: report => report.node.dataset.path!,
    when: notebooks.restored,
  });
}

export const panelPlugin: JupyterFrontEndPlugin<void> = {
  id: PLUGIN_ID,
  description: 'The Metacell Lab sidebar, which runs jobs on the AnnData in the active notebook.',
  autoStart: true,
  requires: [INotebookTracker, ISettingRegistry],
  optional: [ILabShell, ILayoutRestorer, ICommandPalette, IStateDB, ITranslator],
  activate,
};
