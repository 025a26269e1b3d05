/** Opens the comm to `metacell_lab.session` in a Python kernel. */
import { CommsOverSubshells, type Kernel } from '@jupyterlab/services';

const COMM_TARGET = 'metacell-lab';
const SESSION_MODULE = "__import__('importlib').import_module('metacell_lab.session')";

/** The repr of a Python expression, evaluated on the main shell without output or history. */
async function evaluate(kernel: Kernel.IKernelConnection, expression: string): Promise<string> {
  for (;;) {
    const { content } = await kernel.requestExecute({
      code: '',
      silent: true,
      stop_on_error: false,
      user_expressions: { expression },
    }).done;
    // A failing cell aborts the requests that are queued behind it.
    if (content.status !== 'ok' && content.status !== 'error') continue;
    const reply = (content.status === 'ok' ? content.user_expressions.expression : content) as {
      data?: Record<string, string>;
      ename: string;
      evalue: string;
    };
    if (reply.data) return reply.data['text/plain'];
    throw new Error(`${reply.ename}: ${reply.evalue}`);
  }
}

/**
 * Moves `comm` to a subshell, and waits until that has started. Otherwise its messages wait for
 * running cells, or are lost.
 *
 * This is the only use of `subshellStarted`, which `Kernel.IComm` does not declare.
 * connect.spec.ts fails if JupyterLab changes it.
 */
export async function startSubshell(
  comm: Kernel.IComm,
  kernel: Kernel.IKernelConnection,
): Promise<void> {
  if (!kernel.supportsSubshells) return;
  if (comm.commsOverSubshells === CommsOverSubshells.Disabled) {
    // JupyterLab's default protects handlers that are not thread-safe, and ours are. The comm
    // applies its initial mode asynchronously, and starts two subshells if the mode changes first.
    await new Promise(resolve => setTimeout(resolve));
    comm.commsOverSubshells = CommsOverSubshells.PerComm;
  }
  await (comm as Kernel.IComm & { subshellStarted: Promise<void> }).subshellStarted;
}

/** Imports the package on the main shell: concurrent imports of pandas on two threads can fail. */
export async function getPackageVersion(kernel: Kernel.IKernelConnection): Promise<string> {
  return (await evaluate(kernel, "__import__('metacell_lab').__version__")).slice(1, -1);
}

export async function openComm(kernel: Kernel.IKernelConnection): Promise<Kernel.IComm> {
  await evaluate(kernel, `${SESSION_MODULE}.listen()`);
  const comm = kernel.createComm(COMM_TARGET);
  await startSubshell(comm, kernel);
  await comm.open().done;
  return comm;
}

/** Makes the main shell handle the queued request `id` of `comm`. */
export function resumeRequest(
  kernel: Kernel.IKernelConnection,
  comm: Kernel.IComm,
  id: number,
): Promise<unknown> {
  return evaluate(kernel, `${SESSION_MODULE}.resume('${comm.commId}', ${id})`);
}
