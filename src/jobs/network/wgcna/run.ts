import { bisectLeft } from 'd3-array';
import type { JobContext } from '../../../engine/execution/context';
import { formatCount } from '../../../engine/text';
import { range } from '../../../engine/core/matrix/csr';
import { computeAverageLinkage, type Dendrogram } from '../../../engine/core/stats/linkage';
import { getWarnings, validateSize } from './warnings';
import { getModuleColor } from '../colors';
import { computeCorrelations, type Correlations } from './correlations';
import { findStrongestEdges } from './edges';
import { ExpressionSource } from '../expression-source';
import { layOutGenes } from '../gene-map';
import { mergeModules } from './merge';
import {
  type Covariates,
  describeModuleCount,
  describeModules,
  indexModules,
  stackVectors,
} from '../modules';
import { DEFAULT_MIN_MODULE_SIZES } from '../options';
import { createEmptyNetwork } from '../empty-network';
import { computeTopologicalOverlap } from './overlap';
import {
  computeContentKey,
  type ExpressionMatrix,
  standardizeExpression,
  type StandardizedExpression,
} from '../expression-matrix';
import {
  getDefaultPower,
  selectPower,
  R_SQUARED_CUT,
  computeSoftThreshold,
} from './soft-threshold';
import { cutTree } from './tree-cut';
import { trimModules } from './trim';
import { selectNetworkGenes } from './gene-filter';
import type { GeneTree, NetworkInput, NetworkOutput } from '../types';

/** Computes the TOM and the tree. They are cached, so that another cut does not repeat them. */
async function buildTree(context: JobContext, unitVectors: ExpressionMatrix, input: NetworkInput) {
  const { network_type: type } = input;
  const key = [computeContentKey(unitVectors), type].join();
  let pendingCorrelations: Promise<Correlations> | undefined;
  const correlations = () => (pendingCorrelations ??= computeCorrelations(context, unitVectors));
  const fit = await context.getOrCompute('powers', key, async () =>
    computeSoftThreshold(context, await correlations(), type),
  );
  const fitted = selectPower(fit);
  const power = input.power ?? fitted ?? getDefaultPower(type, unitVectors.sampleCount);
  const { overlap, tree } = await context.getOrCompute('overlap', [key, power].join(), async () => {
    const overlap = await computeTopologicalOverlap(context, await correlations(), type, power);
    context.report({ stage: 'Clustering genes', fraction: 0 });
    return {
      overlap,
      tree: computeAverageLinkage(unitVectors.geneCount, overlap.fillDistances.bind(overlap)),
    };
  });
  const source: NetworkOutput['power_source'] = input.power ? 'given' : fitted ? 'fit' : 'default';
  return { key, overlap, power, source, ...structuredClone({ fit, tree }) };
}

type TreeResult = Awaited<ReturnType<typeof buildTree>>;

async function mapGenes(
  context: JobContext,
  treeResult: TreeResult,
  { edges_per_gene, seed }: NetworkInput,
) {
  const key = [treeResult.key, treeResult.power, edges_per_gene, seed].join();
  const cached = await context.getOrCompute('gene map', key, async () => {
    const edges = findStrongestEdges(treeResult.overlap, edges_per_gene);
    return {
      edges,
      map: await context.run(layOutGenes, {
        edges,
        order: treeResult.tree.order,
        geneCount: treeResult.tree.order.length,
        seed,
      }),
    };
  });
  return structuredClone(cached);
}

async function findModules(
  profiles: StandardizedExpression,
  { tree, overlap }: TreeResult,
  input: NetworkInput,
) {
  const options = {
    ...input,
    min_module_size: input.min_module_size ?? DEFAULT_MIN_MODULE_SIZES.wgcna,
  };
  const cut = cutTree(tree, overlap, options);
  const trimmed = trimModules(profiles, cut.labels, options);
  return { cut, labels: mergeModules(profiles.zScores, trimmed, input.merge_height) };
}

function createGeneTree({ left, right, height, order }: Dendrogram): GeneTree {
  const getNodeIndex = (node: number): number => (node < 0 ? -node - 1 : order.length + node - 1);
  return { left: left.map(getNodeIndex), right: right.map(getNodeIndex), height, order };
}

function getCovariates({ rows, librarySizes }: ExpressionSource, input: NetworkInput): Covariates {
  const sizes = librarySizes ?? input.librarySizes;
  return {
    librarySizes: Float64Array.from(rows, row => sizes?.[row] ?? NaN),
    donors: {
      codes: rows.map(row => input.donor?.codes[row] ?? -1),
      levels: input.donor?.levels ?? [],
    },
  };
}

/** Builds the network of `groupRows`, in one block. */
async function buildNetwork(
  context: JobContext,
  input: NetworkInput,
  source: ExpressionSource,
  groupRows: Int32Array,
): Promise<NetworkOutput> {
  const metacells = Array.from(groupRows, row => input.metacells[row]);
  const expression = source.selectRows(groupRows);
  const { rows } = expression;
  const emptyCount = groupRows.length - rows.length;
  const notes =
    emptyCount > 0
      ? [`Excluded for having no counts: ${formatCount(emptyCount, 'metacell')}.`]
      : [];
  const columns = await selectNetworkGenes(expression, input, notes);
  const sizeError = validateSize(rows.length, columns.length);
  if (sizeError) {
    const [summary, hint] = sizeError;
    return { ...createEmptyNetwork('wgcna', metacells), summary, notes: [hint, ...notes] };
  }
  const matrix = await expression.readMatrix(columns);
  const profiles = standardizeExpression(matrix, input.correlation);
  const treeResult = await buildTree(context, profiles.unitVectors, input);
  context.report({ stage: 'Cutting the tree', fraction: 0 });
  // A worker computes the layout while this thread cuts the tree.
  const [{ edges, map }, { cut, labels }] = await Promise.all([
    mapGenes(context, treeResult, input),
    findModules(profiles, treeResult, input),
  ]);
  const modules = describeModules(profiles, labels, getCovariates(expression, input));
  const unmerged = indexModules(cut.labels);
  const positions = rows.map(row => bisectLeft(groupRows, row));
  const tables = {
    method: 'wgcna' as const,
    power: treeResult.power,
    power_source: treeResult.source,
    r_squared_cut: R_SQUARED_CUT,
    soft_threshold: treeResult.fit,
    tree: createGeneTree(treeResult.tree),
    cut_height: cut.cutHeight,
    unmerged: { module: unmerged.rows, colour: unmerged.names.map(getModuleColor) },
    modules: modules.table,
    genes: {
      gene: Array.from(columns, column => input.geneNames[column]),
      column: columns,
      ...modules.genes,
      connectivity: treeResult.overlap.connectivity.slice(),
      ...map,
    },
    edges,
    metacells,
    eigengenes: stackVectors(modules.eigengenes, positions, metacells.length),
    kme: stackVectors(modules.kme, range(0, columns.length), columns.length),
    tom: input.keep_tom ? treeResult.overlap.values.slice() : null,
  };
  return {
    ...tables,
    summary: `${describeModuleCount(tables, rows.length, 'metacell')}, at power ${tables.power}.`,
    notes: [...getWarnings(tables, rows.length), ...notes],
  };
}

/** Weighted gene co-expression network analysis (Langfelder and Horvath 2008). */
export async function buildWgcnaNetworks(
  context: JobContext,
  input: NetworkInput,
  rowSets: Int32Array[],
): Promise<NetworkOutput[]> {
  const source = await ExpressionSource.create(context, input);
  const networks = [];
  for (const rows of rowSets) networks.push(await buildNetwork(context, input, source, rows));
  return networks;
}
