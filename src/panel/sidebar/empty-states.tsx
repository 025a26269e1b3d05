import type { TranslationBundle } from '@jupyterlab/translation';
import type { ReactElement, ReactNode } from 'react';
import { VERSION } from '../../session/version';
import { COMMANDS } from '../command-ids';
import { Action } from '../components/controls';
import type { ModelProps } from '../page';

function EmptyState(props: { messages: string[]; children?: ReactNode }): ReactElement {
  return (
    <div className="mcl-Empty" role="status">
      {props.messages.map(message => (
        <p key={message}>{message}</p>
      ))}
      {props.children}
    </div>
  );
}

interface DemoPromptProps {
  readonly message: string;
  readonly onLoad: () => void;
  readonly trans: TranslationBundle;
}

export function DemoPrompt({ message, onLoad, trans }: DemoPromptProps): ReactElement {
  return (
    <EmptyState
      messages={[message, trans.__('The demo is a small simulated study with known answers.')]}
    >
      <Action primary onClick={onLoad}>
        {trans.__('Load the demo')}
      </Action>
    </EmptyState>
  );
}

/** Explains why no object is available, and how to fix that. */
export function ConnectionNotice({ model }: ModelProps): ReactElement {
  const { host, objects, session, trans } = model;
  const { connection } = session;
  const renderKernelPrompt = (message: string): ReactElement => (
    <EmptyState messages={[message]}>
      <Action onClick={() => host.executeCommand('notebook:change-kernel')}>
        {trans.__('Select a kernel')}
      </Action>
    </EmptyState>
  );
  const renderInstallPrompt = (message: string): ReactElement => (
    <EmptyState
      messages={[message, trans.__('Install the wheel from a cell, and restart the kernel:')]}
    >
      <code>%pip install PATH/metacell_lab-{VERSION}-py3-none-any.whl</code>
    </EmptyState>
  );

  if (connection.status === 'ready' && objects.variables) {
    return (
      <DemoPrompt
        message={trans.__('The kernel holds no AnnData. Run the cell that loads one.')}
        onLoad={() => host.executeCommand(COMMANDS.loadDemo)}
        trans={trans}
      />
    );
  }
  switch (connection.status) {
    case 'no-kernel':
      return renderKernelPrompt(
        trans.__('This notebook has no kernel. Start a Python kernel, and run your cells.'),
      );
    case 'not-python':
      return renderKernelPrompt(trans.__('Metacell Lab requires a Python kernel.'));
    case 'no-package':
      return renderInstallPrompt(trans.__('This kernel lacks the metacell_lab package.'));
    case 'version-mismatch':
      return renderInstallPrompt(
        trans.__(
          'The kernel has metacell_lab %1, but this panel is %2.',
          connection.version,
          VERSION,
        ),
      );
    case 'failed':
      return renderInstallPrompt(
        trans.__('The kernel could not import metacell_lab. %1', connection.reason),
      );
    default:
      return (
        <EmptyState
          messages={[
            trans.__('Connecting to the kernel…'),
            trans.__('If a cell is running, wait for it to end, or interrupt it.'),
          ]}
        />
      );
  }
}
