import { JointEmbedder } from '../../engine/core/embedding/joint';
import type { Embedding2d } from '../../engine/core/matrix/embedding-2d';
import type { Factor } from '../../engine/core/matrix/factor';
import type { CountStatistics } from '../../engine/core/preprocess/count-statistics';
import type { JobContext } from '../../engine/execution/context';
import { mergeGroupLabels } from './labels';
import { partitioners } from './methods/partitioners';
import type { Method } from './methods/specs';
import type { Labeler, PartitionOptions, Study } from './partitioner';
import { createStudy } from './study';

/** The metacell of each cell, and the cells that the method left unassigned, by reason. */
export interface Partition extends Factor {
  readonly unassignedCells: Record<string, number[]>;
}

const labelSingleCell: Labeler = async () => Int32Array.of(0);

function listUnassignedCells(
  members: Int32Array[],
  groupLabels: Int32Array[],
  reasons: readonly string[] = [],
): Record<string, number[]> {
  const cells = reasons.map((): number[] => []);
  groupLabels.forEach((labels, group) =>
    labels.forEach((label, index) => {
      if (label < 0) cells[-1 - label].push(members[group][index]);
    }),
  );
  return Object.fromEntries(reasons.map((reason, index) => [reason, cells[index]]));
}

/** Builds partitions for any method and gamma, and caches the work that does not depend on gamma. */
export class PartitionBuilder {
  private readonly embedder: JointEmbedder;
  readonly study: Study;
  private readonly labelers = new Map<Method, Promise<Labeler[]>>();

  constructor(
    private readonly context: JobContext,
    statistics: CountStatistics,
    options: PartitionOptions,
  ) {
    this.embedder = new JointEmbedder(context, statistics, options);
    this.study = createStudy(context, statistics, options, this.embedder);
  }

  /** Returns one partition for each of `gammas`. Empty cells and cells in no group get code -1. */
  async build(method: Method, gammas: readonly number[]): Promise<Partition[]> {
    if (!this.labelers.has(method)) this.labelers.set(method, this.prepareGroups(method));
    const labelers = await this.labelers.get(method)!;
    const labels = await this.runLabelers(
      gammas.flatMap(gamma => labelers.map(getLabels => ({ getLabels, gamma }))),
    );
    const members = this.study.groups.map(group => group.cells);
    return gammas.map(() => {
      const groupLabels = labels.splice(0, members.length);
      return {
        ...mergeGroupLabels(this.context.shape.cells, members, groupLabels),
        unassignedCells: listUnassignedCells(
          members,
          groupLabels,
          partitioners[method].unassignedReasons,
        ),
      };
    });
  }

  /** Call before `build` if `getCellMap` will follow, so that the counts are read only once. */
  async prepareCellMap(): Promise<void> {
    if (this.study.groups.length > 1) await this.embedder.primary.fitEmbedding2d();
  }

  /** Returns the first two components of all cells, regardless of group. Empty cells get NaN. */
  getCellMap(): Promise<Embedding2d> {
    return this.embedder.primary.getCellMap();
  }

  /** Returns the weight of each modality in the partitions built so far, or null if none was joint. */
  getModalityWeights(): Float64Array | null {
    return this.embedder.getModalityWeights();
  }

  private runLabelers(calls: { getLabels: Labeler; gamma: number }[]): Promise<Int32Array[]> {
    const stage = 'Building metacells';
    let [completedCount, progress] = [0, 0];
    const reportFraction = (fraction: number) => {
      progress = Math.max(progress, completedCount + fraction);
      this.context.report({ stage, fraction: progress / calls.length });
    };
    return this.context.map(stage, calls, async ({ getLabels, gamma }) => {
      const labels = await getLabels(gamma, reportFraction);
      completedCount++;
      return labels;
    });
  }

  private prepareGroups(method: Method): Promise<Labeler[]> {
    const { context, study } = this;
    return context.map('Embedding cells', study.groups, async group =>
      group.cells.length === 1 ? labelSingleCell : partitioners[method].prepareGroup(group, study),
    );
  }
}
