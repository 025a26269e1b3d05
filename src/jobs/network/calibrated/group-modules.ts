// From the count models to each group's final modules: discover, test in all rows, and inspect.
import { sum } from 'd3-array';
import { takeValues } from '../../../engine/core/matrix/arrays';
import { log } from '../../../engine/core/kernels/math';
import { freeBuffers } from '../../../engine/core/matrix/buffers';
import { type Counts, range } from '../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../engine/core/matrix/factor';
import { selectTopIndices } from '../../../engine/core/preprocess/features';
import type { JobContext } from '../../../engine/execution/context';
import { selectModelRows } from './count-model';
import { discoverModules, type Discovery } from './discovery';
import { inspectModules } from './inspection';
import { assignGenes } from './membership';
import { type Projection, projectGroups, summarizeProjection } from './projection';
import { selectSourceGenes } from './tiles';
import type { CalibratedInput, GroupModel, GroupModules } from './types';

/** The number of genes on which a partition is typically built. */
const PARTITION_GENE_COUNT = 2000;
/** The limit on the samples that stay in memory. Reading one again can cost a pass over a file. */
const MAX_RETAINED_NON_ZEROS = 75e6;

function getTestOptions(
  { rows, adjusted, meanCellCount }: GroupModel,
  { fdr, rowRedundancy }: CalibratedInput,
) {
  const parameterCount = adjusted.rates.length + adjusted.covariates.length - 1;
  // Pooling by similarity concentrates the cells' noise components, whose largest eigenvalue
  // bounds the mean squared z-score of a null gene.
  const edge = 1 + Math.sqrt((rows.length * meanCellCount) / PARTITION_GENE_COUNT);
  return {
    fdr,
    testCount: adjusted.columns.length,
    residualFraction: Math.max(1 - parameterCount / rows.length, 1 / rows.length) / rowRedundancy,
    meanCellCount,
    maxInflation: meanCellCount > 1 ? edge * edge : 1,
  };
}

/** By modeled gene: 1 if it is in `genes=`, or if that option is not set. */
function markRequestedGenes({ adjusted }: GroupModel, { genes }: CalibratedInput): Uint8Array {
  const requested = new Set(genes);
  return Uint8Array.from(adjusted.columns, column => Number(!genes || requested.has(column)));
}

/** Tests the genes in all rows. The modules have no `inspection` yet. */
function selectMembers(
  group: GroupModel,
  input: CalibratedInput,
  discovery: Discovery,
  projection: Projection,
) {
  const isRequested = markRequestedGenes(group, input);
  const priorities = Float64Array.from(discovery.reliability, (value, g) => value * isRequested[g]);
  const networkGenes = selectTopIndices(priorities, input.n_genes ?? priorities.length).sort();
  if (discovery.modules.length === 0)
    return { networkGenes, qValues: priorities.fill(1), modules: [] };
  const rowCount = group.rows.length;
  const { fits, nullShape, kme } = summarizeProjection(projection, discovery.modules, rowCount);
  const options = getTestOptions(group, input);
  const sampleSize = rowCount * discovery.efficiency * options.residualFraction;
  const { labels, qValues, modules } = assignGenes(
    fits,
    discovery,
    { ...options, sampleSize },
    nullShape,
  );
  const members = groupIndicesByCode(takeValues(labels, networkGenes), fits.length);
  return {
    networkGenes,
    qValues,
    modules: members
      .flatMap((indices, module) => {
        if (indices.length < input.min_module_size) return [];
        const genes = takeValues(networkGenes, indices).sort(
          (a, b) => kme[module][b] - kme[module][a] || a - b,
        );
        return [{ genes, values: takeValues(modules[module].weights!, genes), kme: kme[module] }];
      })
      .sort((a, b) => b.genes.length - a.genes.length),
  };
}

async function completeModules(
  context: JobContext,
  input: CalibratedInput,
  group: GroupModel,
  discovery: Discovery,
  projection: Projection,
  sample: Counts | null,
): Promise<GroupModules> {
  const { modules, ...genes } = selectMembers(group, input, discovery, projection);
  const { parameters } = discovery;
  if (modules.length === 0) return { ...genes, parameters, modules: [] };
  const rows = takeValues(group.rows, group.sample);
  const model = selectModelRows(group.adjusted, group.sample);
  const source = sample ? context.withCounts(sample) : context;
  const inspections = await source.runOnCells(
    inspectModules,
    sample ? range(0, rows.length) : rows,
    {
      ...selectSourceGenes(
        { model, parameters },
        Int32Array.from(modules.flatMap(module => [...module.genes])),
      ),
      weights: modules.map(({ values }) => values),
      donors: rows.map(row => input.donor?.codes[row] ?? -1),
      logDepths: takeValues(group.librarySizes, group.sample).map((size, i) =>
        log(size / (input.cellCounts?.[rows[i]] ?? 1)),
      ),
      edgeCount: input.edges_per_gene,
      seed: input.seed,
    },
  );
  return {
    ...genes,
    parameters,
    modules: modules.map((module, i) => ({ ...module, inspection: inspections[i] })),
  };
}

export async function findGroupModules(
  context: JobContext,
  input: CalibratedInput,
  groups: GroupModel[],
): Promise<GroupModules[]> {
  const retainedSamples = new Map<GroupModel, Counts>();
  const discoveries = await context.map('Finding modules', groups, async group => {
    const sample = await context.readRows(takeValues(group.rows, group.sample));
    const discovery = await discoverModules(context.withReport(() => {}).withCounts(sample), {
      model: selectModelRows(group.adjusted, group.sample),
      isRequested: markRequestedGenes(group, input),
      isAbundant: group.isAbundant,
      testOptions: getTestOptions(group, input),
      workerCount: Math.ceil(context.workers / groups.length),
      seed: input.seed,
    });
    const nonZeros = sum([sample, ...retainedSamples.values()], ({ values }) => values.length);
    if (nonZeros <= MAX_RETAINED_NON_ZEROS) retainedSamples.set(group, sample);
    else freeBuffers(sample);
    return discovery;
  });
  const projections = await projectGroups(
    context,
    groups.map(({ adjusted, rows }, i) => ({ ...discoveries[i], model: adjusted, rows })),
  );
  const results = await context.map('Checking modules', groups, (group, i) =>
    completeModules(
      context,
      input,
      group,
      discoveries[i],
      projections[i],
      retainedSamples.get(group) ?? null,
    ),
  );
  freeBuffers([...retainedSamples.values()]);
  return results;
}
