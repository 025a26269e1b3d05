// Converts one group's modules to the tables that both methods share.
import { mean } from 'd3-array';
import { takeValues } from '../../../engine/core/matrix/arrays';
import { range } from '../../../engine/core/matrix/csr';
import type { JobContext } from '../../../engine/execution/context';
import { getModuleColor, getModuleName, GREY } from '../colors';
import { computeDepthCorrelation, MAX_DONOR_DEPENDENCE } from '../confounders';
import { createEmptyNetwork } from '../empty-network';
import { layOutGenes } from '../gene-map';
import { stackVectors } from '../modules';
import type { Edges, GeneTable, ModuleTable, NetworkTables } from '../types';
import { indexColumns } from './stratum-totals';
import type { CalibratedInput, FoundModule, GroupModel, GroupModules } from './types';

export interface GroupResult extends GroupModules {
  readonly group: GroupModel;
  readonly eigengenes: Float32Array[];
  readonly isAmbient: boolean[];
}

function createModuleTable(input: CalibratedInput, result: GroupResult): ModuleTable {
  const { modules, networkGenes, group, eigengenes } = result;
  const greySize = modules.reduce((size, { genes }) => size - genes.length, networkGenes.length);
  const names = modules.map((_, i) => getModuleName(i + 1)).concat(greySize > 0 ? [GREY] : []);
  const createColumn = (getValue: (module: FoundModule, index: number) => number) =>
    Float64Array.from(names, (_, i) => (modules[i] ? getValue(modules[i], i) : NaN));
  const dependence = createColumn(({ inspection }) => inspection.dominantDonor.fraction);
  return {
    module: names,
    colour: names.map(getModuleColor),
    size: Int32Array.from(names, (_, i) => modules[i]?.genes.length ?? greySize),
    variance_explained: createColumn(({ genes, kme }) => mean(genes, g => kme[g] * kme[g])!),
    depth_correlation: createColumn((_, i) =>
      computeDepthCorrelation(eigengenes[i], group.librarySizes),
    ),
    donor_dependence: dependence,
    top_donor: names.map(
      (_, i) => input.donor?.levels[modules[i]?.inspection.dominantDonor.donor] ?? '',
    ),
    stability: createColumn(({ inspection }) => inspection.stability),
    one_donor: Uint8Array.from(dependence, fraction => Number(fraction > MAX_DONOR_DEPENDENCE)),
    ambient: Uint8Array.from(names, (_, i) => Number(result.isAmbient[i] ?? false)),
  };
}

/** `members` holds the gene table rows of each module's genes. */
function collectEdges(modules: FoundModule[], members: Int32Array[]): Edges {
  const edges = modules
    .flatMap(({ inspection }, module) =>
      inspection.edges.map(edge => ({ ...edge, rows: members[module] })),
    )
    .sort((a, b) => b.weight - a.weight);
  return {
    source: Int32Array.from(edges, ({ rows, source }) => rows[source]),
    target: Int32Array.from(edges, ({ rows, target }) => rows[target]),
    tom: Float32Array.from(edges, ({ weight }) => weight),
  };
}

/** Genes without a module have no edges, so they have no kME, rank or map position. */
function createGeneTable(
  input: CalibratedInput,
  { modules, networkGenes, qValues, group }: GroupResult,
  members: Int32Array[],
  map: Pick<GeneTable, 'x' | 'y'>,
): GeneTable {
  const columns = takeValues(group.adjusted.columns, networkGenes);
  const createMissing = () => new Float32Array(columns.length).fill(NaN);
  const table = {
    gene: Array.from(columns, column => input.geneNames[column]),
    column: columns,
    module: new Int32Array(columns.length).fill(modules.length),
    kme: createMissing(),
    rank: new Int32Array(columns.length),
    q_value: takeValues(qValues, networkGenes),
    connectivity: new Float64Array(columns.length),
    x: createMissing(),
    y: createMissing(),
  };
  modules.forEach(({ genes, kme, inspection }, module) =>
    members[module].forEach((row, i) => {
      table.module[row] = module;
      table.kme[row] = kme[genes[i]];
      table.rank[row] = i + 1;
      table.connectivity[row] = inspection.connectivity[i];
      table.x[row] = map.x[row];
      table.y[row] = map.y[row];
    }),
  );
  // A gene can be significant for a module that was then discarded.
  table.q_value.forEach((q, row) => {
    if (table.rank[row] === 0 && q < input.fdr) table.q_value[row] = 1;
  });
  return table;
}

/** `rows` are all rows of the group, including those without counts. */
export async function createNetworkTables(
  context: JobContext,
  input: CalibratedInput,
  rows: Int32Array,
  result: GroupResult,
): Promise<NetworkTables> {
  const { modules, networkGenes, group, eigengenes } = result;
  const rowByGene = indexColumns(networkGenes, group.adjusted.columns.length);
  const members = modules.map(({ genes }) => takeValues(rowByGene, genes));
  const edges = collectEdges(modules, members);
  const order = Int32Array.from(members.flatMap(genes => [...genes]));
  const geneCount = networkGenes.length;
  const map = await context.run(layOutGenes, { edges, order, geneCount, seed: input.seed });
  const positions = takeValues(indexColumns(rows, context.shape.cells), group.rows);
  return {
    ...createEmptyNetwork(
      'calibrated',
      Array.from(rows, row => input.metacells[row]),
    ),
    modules: createModuleTable(input, result),
    genes: createGeneTable(input, result, members, map),
    edges,
    eigengenes: stackVectors(eigengenes, positions, rows.length),
    kme: stackVectors(
      modules.map(({ kme }) => takeValues(kme, networkGenes)),
      range(0, geneCount),
      geneCount,
    ),
  };
}
