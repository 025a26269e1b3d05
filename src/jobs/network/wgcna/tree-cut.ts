import { max, mean } from 'd3-array';
import { range } from '../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../engine/core/matrix/factor';
import type { Dendrogram } from '../../../engine/core/stats/linkage';
import { Branches, type BranchCriteria, type BasicBranch } from './branches';
import type { OverlapMatrix } from './overlap';

export interface CutOptions extends BranchCriteria {
  readonly pam: boolean;
  readonly pam_respects_tree: boolean;
}

/** Each gene's module, from 1 for the largest. 0 is no module. */
export type Labels = Int32Array;

/** The genes of each label, 0 included. */
export function groupGenesByLabel(labels: Labels): Int32Array[] {
  return groupIndicesByCode(labels, (max(labels) ?? 0) + 1);
}

/** Renumbers the modules by descending size. Ties keep their order. */
export function relabelBySize(labels: Labels): Labels {
  const members = groupGenesByLabel(labels);
  const renamed = new Int32Array(members.length);
  range(1, members.length)
    .sort((a, b) => members[b].length - members[a].length || a - b)
    .forEach((label, index) => (renamed[label] = index + 1));
  return labels.map(label => renamed[label]);
}

/** Each gene's total overlap with the other genes of each label: labels by genes. */
function sumOverlapByLabel(
  { geneCount: genes, values, offsets }: OverlapMatrix,
  labels: Labels,
): Float64Array[] {
  const totals = groupGenesByLabel(labels).map(() => new Float64Array(genes));
  const row = new Float64Array(totals.length);
  for (let i = 0; i < genes; i++) {
    const own = totals[labels[i]];
    const offset = offsets[i];
    for (let j = i + 1; j < genes; j++) {
      const value = values[offset + j];
      own[j] += value;
      row[labels[j]] += value;
    }
    row.forEach((total, label) => (totals[label][i] += total));
    row.fill(0);
  }
  return totals;
}

/** The unassigned genes: one set for each small branch, and a singleton for each other gene. */
function groupUnassignedGenes(branches: Branches, labels: Labels): Int32Array[] {
  const { basicBranches: simple } = branches;
  const units = labels.map((_, gene) => simple.length + gene);
  simple.forEach(({ genes, absorbed }, branch) => {
    if (absorbed === 'small') for (const gene of genes) units[gene] = branch;
  });
  return groupIndicesByCode(
    units.map((unit, gene) => (labels[gene] === 0 ? unit : -1)),
    simple.length + labels.length,
  ).filter(genes => genes.length > 0);
}

/** The PAM stage: each unassigned set joins the nearest original module, if it is near enough. */
function assignToNearestModule(
  overlap: OverlapMatrix,
  branches: Branches,
  modules: BasicBranch[],
  labels: Labels,
  respectsTree: boolean,
): void {
  const totals = sumOverlapByLabel(overlap, labels).slice(1);
  const diameters = modules.map(({ genes }, module) =>
    max(genes, gene => 1 - totals[module][gene] / (genes.length - 1))!,
  );
  for (const genes of groupUnassignedGenes(branches, labels)) {
    const allowed = respectsTree ? (branches.adjacentBranches[genes[0]] ?? []) : null;
    let nearest = -1;
    let minDistance = Infinity;
    modules.forEach((branch, module) => {
      const distance = 1 - mean(genes, gene => totals[module][gene])! / branch.genes.length;
      if (distance < minDistance && allowed?.includes(branch) !== false) {
        [nearest, minDistance] = [module, distance];
      }
    });
    if (minDistance < branches.cutHeight || minDistance < diameters[nearest]) {
      for (const gene of genes) labels[gene] = nearest + 1;
    }
  }
}

/** The hybrid dynamic tree cut. */
export function cutTree(
  tree: Dendrogram,
  overlap: OverlapMatrix,
  options: CutOptions,
): { labels: Labels; cutHeight: number } {
  const branches = new Branches(tree, overlap, options);
  const modules = branches.selectModules();
  const labels = new Int32Array(overlap.geneCount);
  modules.forEach(({ genes }, module) => genes.forEach(gene => (labels[gene] = module + 1)));
  if (options.pam && modules.length > 0) {
    assignToNearestModule(overlap, branches, modules, labels, options.pam_respects_tree);
  }
  return { labels: relabelBySize(labels), cutHeight: branches.cutHeight };
}
