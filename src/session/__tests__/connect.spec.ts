import { CommsOverSubshells } from '@jupyterlab/services';
import { CommHandler } from '@jupyterlab/services/lib/kernel/comm';
import { Signal } from '@lumino/signaling';
import { startSubshell } from '../connect';

test('JupyterLab’s comm has its subshell when startSubshell resolves', async () => {
  const reply = Promise.withResolvers();
  const kernel: any = {
    id: 'kernel',
    supportsSubshells: true,
    statusChanged: new Signal({}),
    requestCreateSubshell: jest.fn(() => ({ done: reply.promise })),
  };
  const comm = new CommHandler('target', 'id', kernel, () => {}, CommsOverSubshells.Disabled);
  setTimeout(() => reply.resolve({ content: { subshell_id: 'subshell' } }), 20);
  await startSubshell(comm, kernel);
  expect(comm.subshellId).toBe('subshell');
  expect(kernel.requestCreateSubshell).toHaveBeenCalledTimes(1);
});
