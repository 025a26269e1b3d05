import { bisectLeft } from 'd3-array';
import type { CellTask } from '../../../../engine/execution/task';
import { type CellGroup, getMetacellCount, type Study } from '../../partitioner';
import { getLabelCount } from '../rank-graph/metacell-counts';
import { createPileInput, type Pile } from './divide';
import type { PileInput } from './pile';

/** Collects the labels of a group from its piles, for one gamma. */
export class PileLabels {
  readonly labels: Int32Array;

  constructor(
    private readonly group: CellGroup,
    private readonly study: Study,
    private readonly gamma: number,
  ) {
    this.labels = new Int32Array(group.cells.length);
  }

  /** Runs `task` on each pile, and stores the labels. A cell that stays unassigned keeps its first reason. */
  async partitionPiles(
    task: CellTask<PileInput, Int32Array>,
    piles: Pile[],
    reportFraction: (fraction: number) => void,
  ): Promise<void> {
    const { group, study, labels } = this;
    const outputs: Int32Array[] = [];
    const queue = piles.entries();
    let completedCount = 0;
    // Unlike `context.map`, this reports the progress as a part of the caller's stage.
    const consumeQueue = async () => {
      for (const [index, pile] of queue) {
        outputs[index] = await this.partitionPile(task, pile);
        reportFraction(++completedCount / piles.length);
      }
    };
    await Promise.all(Array.from({ length: study.context.workers }, consumeQueue));
    let offset = getLabelCount(labels);
    piles.forEach(({ cells }, pile) => {
      outputs[pile].forEach((label, index) => {
        const row = bisectLeft(group.cells, cells[index]);
        if (label >= 0) labels[row] = offset + label;
        else if (labels[row] >= 0) labels[row] = label;
      });
      offset += getLabelCount(outputs[pile]);
    });
  }

  /** A whole group or rare module that needs only one metacell keeps all of its cells. */
  private async partitionPile(
    task: CellTask<PileInput, Int32Array>,
    { cells, isRare }: Pile,
  ): Promise<Int32Array> {
    const { group, study, gamma } = this;
    const metacellCount = getMetacellCount(cells.length, gamma);
    if (metacellCount === cells.length) return cells.map((_, index) => index);
    if (metacellCount === 1 && (isRare || cells.length === group.cells.length))
      return new Int32Array(cells.length);
    return study.context.runOnCells(task, cells, createPileInput(study, cells, gamma, group.seed));
  }
}
