import { runTask } from '../engine/execution/task';
import { getArenaBytes } from '../engine/core/kernels/arena';
import { freeBuffers } from '../engine/core/matrix/buffers';
import type { Counts } from '../engine/core/matrix/csr';
import { markTransferable } from './transfer';

/** The interface that a pool thread exposes. */
export const taskWorker = {
  run(name: string, input: unknown, counts?: Counts): unknown {
    const output = runTask(name, input, counts);
    // Unfreed buffers would trigger a full garbage collection every few tasks.
    freeBuffers([input, counts], output);
    return markTransferable(output);
  },
  arenaBytes: getArenaBytes,
};
