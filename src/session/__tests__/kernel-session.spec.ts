import { Signal } from '@lumino/signaling';
import { KernelSession } from '../kernel-session';
import { VERSION } from '../version';

globalThis.window = new EventTarget() as any;

const createReply = (text: string) => ({
  status: 'ok',
  user_expressions: { expression: { data: { 'text/plain': text } } },
});
const createFailure = (ename: string, evalue: string) => ({
  status: 'ok',
  user_expressions: { expression: { ename, evalue } },
});

/** A session whose kernel answers its first execute requests with `replies`. */
function createSession(replies: object[] = [], language = 'python') {
  const done = Promise.resolve();
  const comm = {
    open: () => ({ done }),
    send: () => ({ done: new Promise(() => {}) }),
    close: jest.fn(),
  };
  const kernel = {
    isDisposed: false,
    info: Promise.resolve({ language_info: { name: language } }),
    requestExecute: () => ({
      done: Promise.resolve({ content: replies.shift() ?? createReply(`'${VERSION}'`) }),
    }),
    createComm: jest.fn(() => comm),
  };
  const signals = ['kernelChanged', 'statusChanged', 'connectionStatusChanged', 'iopubMessage'];
  const context: any = { session: { kernel }, isReady: true };
  for (const name of signals) context[name] = new Signal(context);
  const session = new KernelSession(context, { __: (text: string) => text } as any);
  return { session, context, kernel, comm };
}

test.each([
  ['ready', [], 'python'],
  ['ready', [{ status: 'aborted' }], 'python'],
  ['not-python', [], 'R'],
  ['version-mismatch', [createReply("'0.0.1'")], 'python'],
  [
    'no-package',
    [createFailure('ModuleNotFoundError', "No module named 'metacell_lab'")],
    'python',
  ],
  ['failed', [createFailure('ModuleNotFoundError', "No module named 'anndata'")], 'python'],
])('the status is %s after the replies %j', async (status, replies, language) => {
  const { session } = createSession(replies, language);
  await session.connect();
  expect(session.connection.status).toBe(status);
});

test('a restart rejects pending requests, and the next connection opens a new comm', async () => {
  const { session, context, kernel, comm } = createSession();
  await Promise.all([session.connect(), session.connect()]);
  const onDisconnected = jest.fn();
  session.disconnected.connect(onDisconnected);
  const pending = session.request('release', {});
  context.statusChanged.emit('restarting');
  await expect(pending).rejects.toThrow('The kernel restarted');
  await expect(session.request('release', {})).rejects.toThrow('not connected');
  expect(onDisconnected).toHaveBeenCalledTimes(1);
  expect(comm.close).not.toHaveBeenCalled();

  await session.connect();
  expect(kernel.createComm).toHaveBeenCalledTimes(2);
  session.dispose();
  expect(comm.close).toHaveBeenCalledTimes(1);
});

test('a restart during a connection attempt invalidates it', async () => {
  const { session, context } = createSession();
  const connecting = session.connect();
  context.statusChanged.emit('autorestarting');
  await connecting;
  expect(session.connection.status).toBe('connecting');
});

test('only the idle status of the running cell ends it', () => {
  const { session, context } = createSession();
  const onNamespaceChanged = jest.fn();
  session.namespaceChanged.connect(onNamespaceChanged);
  const emit = (msg_type: string, msg_id: string) =>
    context.iopubMessage.emit({
      header: { msg_type },
      parent_header: { msg_id },
      content: { execution_state: 'idle' },
    });
  emit('execute_input', 'cell');
  emit('status', 'comm');
  expect([session.isBusy, onNamespaceChanged.mock.calls.length]).toEqual([true, 0]);
  emit('status', 'cell');
  expect([session.isBusy, onNamespaceChanged.mock.calls.length]).toEqual([false, 1]);
});
