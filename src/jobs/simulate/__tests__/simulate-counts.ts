import { createTestContext } from '../../../engine/__tests__/harness';

import { simulateSpec } from '../spec';
import type { Factor } from '../../../engine/core/matrix/factor';
import { stackRowBlocks } from '../../../engine/core/matrix/row-block';
import { runSimulate, type SimulateInput } from '../run';

/** The output of `ml.simulate` for `options`. `getObsColumn('state')` returns a ground-truth column. */
export async function simulateCounts(options: Partial<SimulateInput> = {}, workers = 1) {
  const defaults = Object.entries(simulateSpec.options).map(([name, o]) => [name, o.default]);
  const input = { ...Object.fromEntries(defaults), ...options } as SimulateInput;
  const output = await runSimulate(input, createTestContext(undefined, workers));
  const getObsColumn = (name: string) =>
    output.obs.find(column => column.name === name)!.values as Factor;
  return { output, counts: stackRowBlocks(output.blocks), genes: output.genes, getObsColumn };
}
