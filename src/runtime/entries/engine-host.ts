// The Deno program that runs jobs, for metacell_lab/runtime/engine.py.
import type { JobOutput } from '../../engine/execution/job';
import { freeBuffers } from '../../engine/core/matrix/buffers';
import type { Counts } from '../../engine/core/matrix/csr';
import type { JobCallbacks, JobRequest } from '../coordinator';
import { Engine } from '../engine';
import type { Outcome } from '../task-payload';
import { receiveMessage, sendResponse, sendMessage } from '../pipes';

type Message =
  | { type: 'prepare'; workers: number }
  | { type: 'run'; request: JobRequest }
  | { type: 'reply'; id: number; value: unknown };

const engine = new Engine();
const pendingReplies = new Map<number, (value: unknown) => void>();
let lastId = 0;

function sendRequest(createRequest: (id: number) => object): Promise<unknown> {
  return new Promise(resolve => {
    pendingReplies.set(++lastId, resolve);
    sendMessage(createRequest(lastId));
  });
}

const callbacks: JobCallbacks = {
  read: (cells, matrix) =>
    sendRequest(id => ({ type: 'read', id, cells, matrix })) as Promise<Counts>,
  report: progress => sendMessage({ type: 'progress', ...progress }),
  // Python replies to a message with an `id` synchronously. A task's reply is asynchronous.
  forward: async ({ name, input, cells, matrix }) => {
    const { unwrapOutcome, serializePayload, deserializePayload } = await import('../task-payload');
    const task = serializePayload({ name, input });
    const payload = await sendRequest(number => ({
      type: 'task',
      number,
      name,
      task,
      cells,
      matrix,
    }));
    return unwrapOutcome(deserializePayload(payload as Uint8Array) as Outcome);
  },
};

/** Sends each block in its own frame, so that both processes can free it early. */
async function run(request: JobRequest): Promise<JobOutput> {
  const { blocks = [], ...output } = await engine.run(request, callbacks);
  for (const block of blocks) {
    await sendMessage({ type: 'block', block });
    freeBuffers(block);
  }
  return output;
}

for (;;) {
  const message = (await receiveMessage()) as Message;
  if (message.type === 'prepare') engine.prepare(message.workers);
  else if (message.type === 'run') void sendResponse(() => run(message.request));
  else {
    pendingReplies.get(message.id)?.(message.value);
    pendingReplies.delete(message.id);
  }
}
