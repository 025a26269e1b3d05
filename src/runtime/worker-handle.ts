// Starts Web Workers. In Deno, a worker that another worker starts takes one second to respond, so
// the coordinator asks the host's thread to start the pool's workers. It communicates with each
// through a dedicated port, so no task passes through the host's thread.
import type { Endpoint } from 'comlink';

/** The role of a thread that runs the engine bundle. It is passed as the worker's name. */
export type Role = 'coordinator' | 'worker';

/** A running worker. */
export interface WorkerHandle {
  readonly endpoint: Endpoint;
  terminate(): void;
}

/** The coordinator's request. `control` carries its termination request and the crash message. */
interface WorkerRequest {
  readonly workerUrl: string;
  readonly tasks: MessagePort;
  readonly control: MessagePort;
}

type OnCrash = (message: string) => void;

function spawnWorker(
  url: string,
  role: Role,
  onCrash: OnCrash,
): WorkerHandle & { endpoint: Worker } {
  const worker = new Worker(url, { type: 'module', name: role });
  const children = new Set<WorkerHandle>();
  worker.addEventListener('error', event => {
    event.preventDefault();
    onCrash(event.message);
  });
  worker.addEventListener('message', ({ data }: MessageEvent<WorkerRequest>) => {
    if (!data.workerUrl) return;
    const { workerUrl, tasks, control } = data;
    const child = spawnWorker(workerUrl, 'worker', message => control.postMessage(message));
    child.endpoint.postMessage({ tasks }, [tasks]);
    children.add(child);
    control.onmessage = () => {
      child.terminate();
      children.delete(child);
      control.close();
    };
  });
  const terminate = (): void => {
    worker.terminate();
    for (const child of children) child.terminate();
  };
  return { endpoint: worker, terminate };
}

function requestWorkerFromHost(url: string, onCrash: OnCrash): WorkerHandle {
  const [tasks, control] = [new MessageChannel(), new MessageChannel()];
  const request: WorkerRequest = { workerUrl: url, tasks: tasks.port2, control: control.port2 };
  self.postMessage(request, { transfer: [tasks.port2, control.port2] });
  control.port1.onmessage = ({ data }) => onCrash(data);
  const terminate = (): void => {
    control.port1.postMessage(null);
    tasks.port1.close();
  };
  return { endpoint: tasks.port1, terminate };
}

export function getThreadRole(): Role | undefined {
  return (globalThis as { name?: Role }).name;
}

export function startWorker(url: string, role: Role, onCrash: OnCrash): WorkerHandle {
  return getThreadRole() === 'coordinator'
    ? requestWorkerFromHost(url, onCrash)
    : spawnWorker(url, role, onCrash);
}
