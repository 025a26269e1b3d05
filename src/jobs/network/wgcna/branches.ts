// The first stage of the hybrid dynamic tree cut (Langfelder, Zhang and Horvath 2008).
import type { Dendrogram } from '../../../engine/core/stats/linkage';
import type { OverlapMatrix } from './overlap';

/** By deep split: the maximum core scatter, as a fraction of the range from low merges to the cut. */
const MAX_SCATTER_FRACTIONS = [0.64, 0.73, 0.82, 0.91, 0.95];

export interface BranchCriteria {
  readonly deep_split: number;
  readonly min_module_size: number;
  readonly cut_height: number | null;
}

/** A branch that contains no distinct branches. */
export interface BasicBranch {
  /** In merge order. */
  readonly genes: number[];
  /** The height at which it met another branch and remained separate. */
  attachmentHeight?: number;
  /** "small" if it failed only the size or the height criterion. */
  absorbed?: 'small' | 'diffuse';
}

/** Two or more simple branches, and the genes between them. */
interface CompositeBranch {
  readonly parts: BasicBranch[];
  size: number;
}

type Branch = BasicBranch | CompositeBranch;

const isBasic = (branch: Branch): branch is BasicBranch => 'genes' in branch;
const getSize = (branch: Branch): number => (isBasic(branch) ? branch.genes.length : branch.size);
const getBasicBranches = (branch: Branch): BasicBranch[] =>
  isBasic(branch) ? [branch] : branch.parts;

/** Rounds half to even, as R does. */
const roundToEven = (x: number): number => (x % 1 === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));

export class Branches {
  readonly cutHeight: number;
  /** In order of creation. */
  readonly basicBranches: BasicBranch[] = [];
  /** For a gene between branches: the branches of the compound that it joined. */
  readonly adjacentBranches: (BasicBranch[] | undefined)[];
  private readonly referenceHeight: number;
  private readonly maxScatter: number;
  private readonly minGap: number;
  private readonly minSize: number;

  constructor(
    { left, right, height }: Dendrogram,
    private readonly overlap: OverlapMatrix,
    criteria: BranchCriteria,
  ) {
    const maxHeight = height[height.length - 1];
    const low = height[Math.max(1, roundToEven(0.05 * height.length)) - 1];
    const scatterFraction = MAX_SCATTER_FRACTIONS[criteria.deep_split];
    this.cutHeight = Math.min(criteria.cut_height ?? low + 0.99 * (maxHeight - low), maxHeight);
    this.referenceHeight = low;
    this.maxScatter = low + scatterFraction * (this.cutHeight - low);
    this.minGap = 0.75 * (1 - scatterFraction) * (this.cutHeight - low);
    this.minSize = criteria.min_module_size;
    this.adjacentBranches = new Array(overlap.geneCount);

    const branchByMerge: Branch[] = [];
    for (let merge = 0; height[merge] <= this.cutHeight; merge++) {
      const [a, b] = [left[merge], right[merge]];
      if (b < 0) branchByMerge.push(this.createBranch([-a - 1, -b - 1]));
      else if (a < 0) branchByMerge.push(this.addGenes(branchByMerge[b - 1], [-a - 1]));
      else
        branchByMerge.push(
          this.mergeBranches(branchByMerge[a - 1], branchByMerge[b - 1], height[merge]),
        );
    }
  }

  /** The branches that meet the size, scatter and gap criteria of a module. */
  selectModules(): BasicBranch[] {
    return this.basicBranches.filter(({ genes, absorbed, attachmentHeight = this.cutHeight }) => {
      if (absorbed || genes.length < this.minSize) return false;
      const scatter = this.computeCoreScatter(genes);
      return scatter < this.maxScatter && attachmentHeight - scatter > this.minGap;
    });
  }

  private createBranch(genes: number[]): Branch {
    const branch = { genes };
    this.basicBranches.push(branch);
    return branch;
  }

  private addGenes(branch: Branch, genes: number[]): Branch {
    for (const gene of genes) {
      if (isBasic(branch)) branch.genes.push(gene);
      else this.adjacentBranches[gene] = branch.parts;
    }
    if (!isBasic(branch)) branch.size += genes.length;
    return branch;
  }

  private mergeBranches(left: Branch, right: Branch, height: number): Branch {
    const pair = getSize(left) <= getSize(right) ? [left, right] : [right, left];
    for (const [i, branch] of pair.entries()) {
      if (!isBasic(branch)) continue;
      branch.absorbed = this.getAbsorptionReason(branch.genes, height);
      if (branch.absorbed) return this.addGenes(pair[1 - i], branch.genes);
    }
    for (const branch of pair.filter(isBasic)) branch.attachmentHeight = height;
    return { parts: pair.flatMap(getBasicBranches), size: getSize(left) + getSize(right) };
  }

  private getAbsorptionReason(genes: number[], height: number): BasicBranch['absorbed'] {
    const scatter = this.computeCoreScatter(genes);
    if (scatter > this.maxScatter || height - scatter < this.minGap) return 'diffuse';
    return genes.length < this.minSize || height < this.referenceHeight ? 'small' : undefined;
  }

  /** The mean distance within a branch's core, the genes that joined it first. */
  private computeCoreScatter(genes: number[]): number {
    const base = this.minSize / 2 + 1;
    const size = genes.length;
    const coreSize = size > base ? Math.floor(base + Math.sqrt(size - base)) : size;
    let total = 0;
    for (let i = 1; i < coreSize; i++) {
      for (let j = 0; j < i; j++) total += this.overlap.getDistance(genes[i], genes[j]);
    }
    return total / ((coreSize * (coreSize - 1)) / 2);
  }
}
