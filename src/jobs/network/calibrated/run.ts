// The calibrated method. docs/methods/networks.md describes its steps.
import type { JobContext } from '../../../engine/execution/context';
import { createEmptyNetwork } from '../empty-network';
import { describeModuleCount } from '../modules';
import { DEFAULT_MIN_MODULE_SIZES } from '../options';
import type { NetworkInput, NetworkOutput } from '../types';
import { flagAmbientModules } from './ambient';
import { computeEigengenes } from './eigengenes';
import { prepareGroups } from './group-models';
import { findGroupModules } from './group-modules';
import { describeArtifacts, describeSmallGroup, getRowNoun, getWarnings } from './messages';
import { createNetworkTables } from './tables';

/** One network for each set of rows. All sets share each pass over the counts. */
export async function buildCalibratedNetworks(
  context: JobContext,
  options: NetworkInput,
  rowSets: Int32Array[],
): Promise<NetworkOutput[]> {
  const input = {
    ...options,
    min_module_size: options.min_module_size ?? DEFAULT_MIN_MODULE_SIZES.calibrated,
  };
  const prepared = await prepareGroups(context, input, rowSets);
  const models = prepared.flatMap(({ model }) => model ?? []);
  const inspected = await findGroupModules(context, input, models);
  const results = inspected.map(result => ({
    ...result,
    modules: result.modules.filter(({ inspection }) => !inspection.artifact),
  }));
  const eigengenes = await computeEigengenes(context, models, results);
  const typeNetworks = prepared
    .filter(({ model }) => model)
    .map(({ pilot }, i) => ({
      pilot,
      columns: models[i].adjusted.columns,
      modules: results[i].modules,
    }));
  return context.map('Mapping genes', prepared, async ({ model, rowCount, notes }, i) => {
    if (!model) {
      const [summary, hint] = describeSmallGroup(input, rowCount);
      const names = Array.from(rowSets[i], row => input.metacells[row]);
      return { ...createEmptyNetwork('calibrated', names), summary, notes: [hint, ...notes] };
    }
    const index = models.indexOf(model);
    const others = typeNetworks.filter((_, other) => input.isGroupedByCellType && other !== index);
    const tables = await createNetworkTables(context, input, rowSets[i], {
      ...results[index],
      group: model,
      eigengenes: eigengenes[index],
      isAmbient: flagAmbientModules(typeNetworks[index], others, input),
    });
    return {
      ...tables,
      summary: `${describeModuleCount(tables, rowCount, getRowNoun(input))}, at FDR ${input.fdr}.`,
      notes: [
        ...getWarnings(input, tables),
        ...describeArtifacts(input, inspected[index].modules),
        ...notes,
      ],
    };
  });
}
