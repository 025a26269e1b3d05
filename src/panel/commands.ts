import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { ICommandPalette } from '@jupyterlab/apputils';
import type { INotebookTracker } from '@jupyterlab/notebook';
import type { TranslationBundle } from '@jupyterlab/translation';
import { COMMANDS } from './command-ids';
import type { PanelController } from './controller';
import { FORM_JOBS, getSpec } from './workflow';

interface CommandOptions {
  readonly commands: JupyterFrontEnd['commands'];
  readonly notebooks: INotebookTracker;
  readonly palette: ICommandPalette | null;
  readonly trans: TranslationBundle;
  /** Imports and creates the controller on first use. */
  readonly load: () => Promise<PanelController>;
}

/** The schema of a command's arguments, which are all strings, from the `help` of each. */
function describeArguments(help: Record<string, string>) {
  const entries = Object.entries(help).map(([name, description]) => [
    name,
    { type: 'string', description },
  ]);
  return { args: { type: 'object', properties: Object.fromEntries(entries) } };
}

export function addCommands({ commands, notebooks, palette, trans, load }: CommandOptions): void {
  const category = trans.__('Metacell Lab');
  const isEnabled = (): boolean => notebooks.currentWidget !== null;
  const addCommand = (
    command: string,
    options: Parameters<typeof commands.addCommand>[1],
  ): void => {
    commands.addCommand(command, { describedBy: describeArguments({}), ...options });
    palette?.addItem({ command, category });
  };

  addCommand(COMMANDS.show, {
    label: trans.__('Show Metacell Lab'),
    execute: async () => (await load()).showSidebar(),
  });
  addCommand(COMMANDS.loadDemo, {
    label: trans.__('Load the Metacell Demo'),
    execute: async () => (await load()).loadDemo(),
  });
  addCommand(COMMANDS.runStudy, {
    label: trans.__('Run the Metacell Study'),
    isEnabled,
    execute: async () => (await load()).runStudy(),
  });
  addCommand(COMMANDS.cancel, {
    label: trans.__('Cancel the Metacell Job'),
    isEnabled,
    execute: async () => (await load()).model?.cancel(),
  });
  addCommand(COMMANDS.write, {
    label: trans.__('Write the Last Metacell Result'),
    isEnabled,
    execute: async () => (await load()).commitLastResult(),
  });
  addCommand(COMMANDS.insertCell, {
    label: trans.__('Insert the Last Metacell Job as a Cell'),
    isEnabled,
    execute: async () => (await load()).insertLastResult(),
  });
  addCommand(COMMANDS.openReport, {
    label: trans.__('Open the Metacell Report'),
    describedBy: describeArguments({ path: trans.__('The notebook. By default, the active one.') }),
    isEnabled,
    execute: async ({ path }) => (await load()).openReport(path as string | undefined),
  });

  commands.addCommand(COMMANDS.run, {
    label: ({ job }) =>
      job
        ? trans.__('Run Metacell Job: %1', trans.__(getSpec(job as string).label))
        : trans.__('Run a Metacell Job'),
    describedBy: describeArguments({ job: trans.__('The name of the job, such as "detect".') }),
    isEnabled,
    execute: async ({ job }) => (await load()).runJob(job as string),
  });
  for (const job of FORM_JOBS) palette?.addItem({ command: COMMANDS.run, args: { job }, category });
}
