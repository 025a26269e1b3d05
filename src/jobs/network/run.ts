import { range } from '../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../engine/core/matrix/factor';
import type { JobContext } from '../../engine/execution/context';
import { buildCalibratedNetworks } from './calibrated/run';
import { combineGroupNetworks } from './groups';
import type { NetworkInput, NetworkOutput } from './types';
import { buildWgcnaNetworks } from './wgcna/run';

const BUILDERS = { calibrated: buildCalibratedNetworks, wgcna: buildWgcnaNetworks };

export async function runNetwork(input: NetworkInput, context: JobContext): Promise<NetworkOutput> {
  const { groupby, method } = input;
  const rowSets = groupby
    ? groupIndicesByCode(groupby.codes, groupby.levels.length)
    : [range(0, context.shape.cells)];
  const networks = await BUILDERS[method](context, input, rowSets);
  return groupby ? combineGroupNetworks(input, groupby.levels, rowSets, networks) : networks[0];
}
