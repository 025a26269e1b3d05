// The Deno program that runs tasks on a Dask worker, for metacell_lab/cluster/worker.py.
import type { TaskCall } from '../../engine/execution/task';
import type { Counts } from '../../engine/core/matrix/csr';
import { bundleUrl } from '../bundle';
import { captureOutcome, serializePayload, deserializePayload } from '../task-payload';
import { receiveMessage, sendResponse } from '../pipes';
import { Pool } from '../pool';

interface Message {
  readonly task: Uint8Array;
  readonly counts: Counts | null;
}

// Tasks run on another thread, so that this one detects the end of stdin immediately.
const pool = new Pool(bundleUrl, 1);

for (;;) {
  const { task, counts } = (await receiveMessage()) as Message;
  const { name, input } = deserializePayload(task) as TaskCall;
  void sendResponse(async () =>
    serializePayload(await captureOutcome(pool.run(name, input, counts ?? undefined))),
  );
}
