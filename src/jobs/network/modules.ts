import { sum } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import type { Factor } from '../../engine/core/matrix/factor';
import { formatCount, formatPercent } from '../../engine/text';
import { getModuleColor, getModuleName, GREY } from './colors';
import { computeDepthCorrelation, computeDonorDependence } from './confounders';
import { dot, computeEigengene, computeKme } from './eigengene';
import type { StandardizedExpression } from './expression-matrix';
import { groupGenesByLabel, type Labels } from './wgcna/tree-cut';
import type { GeneTable, ModuleTable, NetworkTables } from './types';

/** The technical covariates of the metacells in the network. */
export interface Covariates {
  readonly librarySizes: Float64Array;
  readonly donors: Factor;
}

export interface ModuleDescription {
  readonly table: ModuleTable;
  readonly genes: Pick<GeneTable, 'module' | 'kme' | 'rank'>;
  readonly eigengenes: Float32Array[];
  readonly kme: Float32Array[];
}

/** Lists the modules in table order, with grey last, and each gene's row in that table. */
export function indexModules(labels: Labels): {
  names: string[];
  members: Int32Array[];
  rows: Int32Array;
} {
  const byLabel = groupGenesByLabel(labels);
  const usedLabels = [...range(1, byLabel.length), 0].filter(label => byLabel[label].length > 0);
  return {
    names: usedLabels.map(getModuleName),
    members: usedLabels.map(label => byLabel[label]),
    rows: labels.map(label => (label === 0 ? usedLabels.length : label) - 1),
  };
}

export function describeModules(
  profiles: StandardizedExpression,
  labels: Labels,
  { librarySizes, donors }: Covariates,
): ModuleDescription {
  const { names, members, rows } = indexModules(labels);
  const fits = members.map(genes => computeEigengene(profiles.zScores, genes));
  const eigengenes = fits.map(({ values }) => values);
  const kme = computeKme(profiles, range(0, labels.length), eigengenes);
  const ownKme = Float32Array.from(rows, (row, gene) => kme[row][gene]);
  const rank = new Int32Array(labels.length);
  for (const genes of members) {
    genes
      .toSorted((a, b) => ownKme[b] - ownKme[a] || a - b)
      .forEach((gene, i) => (rank[gene] = i + 1));
  }
  const dependence = eigengenes.map(values => computeDonorDependence(values, donors));
  const table = {
    module: names,
    colour: names.map(getModuleColor),
    size: Int32Array.from(members, genes => genes.length),
    variance_explained: Float64Array.from(fits, ({ loadings: x }) => dot(x, x) / x.length),
    depth_correlation: Float64Array.from(eigengenes, e => computeDepthCorrelation(e, librarySizes)),
    donor_dependence: Float64Array.from(dependence, ({ fraction }) => fraction),
    top_donor: dependence.map(({ donor }) => donor),
  };
  return { table, genes: { module: rows, kme: ownKme, rank }, eigengenes, kme };
}

/** Stacks `vectors` as rows of `width` values, with their elements at `indices` and NaN elsewhere. */
export function stackVectors(
  vectors: Float32Array[],
  indices: Int32Array,
  width: number,
): Float32Array {
  const matrix = new Float32Array(vectors.length * width).fill(NaN);
  vectors.forEach((vector, i) =>
    indices.forEach((index, k) => (matrix[i * width + index] = vector[k])),
  );
  return matrix;
}

/** The start of a summary, such as "3 modules with 20.0% of 900 genes, across 80 metacells". */
export function describeModuleCount(
  { modules, genes }: NetworkTables,
  rowCount: number,
  rowNoun: string,
): string {
  const sizes = modules.size.filter((_, row) => modules.module[row] !== GREY);
  const scope = `${formatCount(genes.gene.length, 'gene')}, across ${formatCount(rowCount, rowNoun)}`;
  if (sizes.length === 0) return `No module among ${scope}`;
  const fraction = formatPercent(sum(sizes) / genes.gene.length);
  return `${formatCount(sizes.length, 'module')} with ${fraction} of ${scope}`;
}
