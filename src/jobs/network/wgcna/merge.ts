import { range } from '../../../engine/core/matrix/csr';
import { computeAverageLinkage, createRowDistances } from '../../../engine/core/stats/linkage';
import { dot, computeEigengene } from '../eigengene';
import type { ExpressionMatrix } from '../expression-matrix';
import { relabelBySize, groupGenesByLabel, type Labels } from './tree-cut';

/** For each module: the first module of its cluster, by average linkage on 1 - r cut at `height`. */
function clusterEigengenes(eigengenes: Float32Array[], height: number): Int32Array {
  const tree = computeAverageLinkage(
    eigengenes.length,
    createRowDistances((i, j) => 1 - dot(eigengenes[i], eigengenes[j])),
  );
  const groups = range(0, eigengenes.length);
  const modulesByMerge: number[][] = [];
  const getModules = (node: number): number[] =>
    node < 0 ? [-node - 1] : modulesByMerge[node - 1];
  for (let merge = 0; tree.height[merge] < height; merge++) {
    const modules = [...getModules(tree.left[merge]), ...getModules(tree.right[merge])];
    const first = Math.min(...modules);
    for (const module of modules) groups[module] = first;
    modulesByMerge.push(modules);
  }
  return groups;
}

/** Merges modules with similar eigengenes, and repeats until none are similar. */
export function mergeModules(scores: ExpressionMatrix, labels: Labels, height: number): Labels {
  const modules = groupGenesByLabel(labels).slice(1);
  if (modules.length < 2 || height === 0) return labels;
  const eigengenes = modules.map(genes => computeEigengene(scores, genes).values);
  const groups = clusterEigengenes(eigengenes, height);
  if (groups.every((group, module) => group === module)) return labels;
  return mergeModules(
    scores,
    relabelBySize(labels.map(label => label && groups[label - 1] + 1)),
    height,
  );
}
