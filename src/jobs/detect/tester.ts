// Dispatches the metacells of partitions to the workers, testing each distinct cell set once.
import { sum } from 'd3-array';
import { takeValues } from '../../engine/core/matrix/arrays';
import { MetacellError } from '../../engine/errors';
import type { JobContext, Progress } from '../../engine/execution/context';
import { BLOCK_CELLS } from '../../engine/execution/counts-source';
import { formatCount } from '../../engine/text';
import { countCodes, type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { deriveSeed } from '../../engine/core/stats/random';
import { type Batch, type MetacellResult, testBatchTask } from './batch-task';
import { estimateMixtureEffect, getPoolSize } from './power';

/** Larger groups are almost always cell types that were passed as metacells by mistake. */
export const MAX_CELL_COUNT = 5000;

/** Batches are small enough to balance the workers, and large enough for efficient reads. */
const BATCHES_PER_WORKER = 12;
const BATCH_CELLS = { min: 128, max: 12_000 };

export interface TesterOptions extends Omit<Batch, 'metacells'> {
  readonly librarySizes: Float64Array;
  readonly seed: number;
  /** Returns the squared separation of random pools. Null omits the power estimate. */
  readonly measurePools: ((poolSize: number) => Promise<number>) | null;
}

/** A set of cells that is a metacell in one partition or more, as in SuperCell's nested ones. */
export interface UniqueMetacell {
  readonly members: Int32Array;
  /** Derived from `members`, so that a result depends neither on labels nor on other metacells. */
  readonly seed: number;
  readonly librarySize: number;
  occurrenceCount: number;
  result?: MetacellResult;
  mixtureEffect?: number;
}

export function validateMetacellSizes(sizes: Int32Array, labels: string[], origin = ''): void {
  const oversized = sizes.findIndex(size => size > MAX_CELL_COUNT);
  if (oversized < 0) return;
  throw new MetacellError(
    `The metacell "${labels[oversized]}"${origin} has ${formatCount(sizes[oversized], 'cell')}, and the ` +
      `limit is ${formatCount(MAX_CELL_COUNT, 'cell')}. If these labels are cell types or clusters, pass ` +
      'them as groupby= and build metacells within them. Otherwise use a smaller gamma.',
  );
}

/**
 * Groups `metacells` into batches of about `targetCells` cells, in file order. A large batch that
 * is at least a quarter full ends at a gap between groups of cells, so that it reads one contiguous
 * range of the file.
 */
function createBatches(metacells: UniqueMetacell[], targetCells: number): UniqueMetacell[][] {
  const batches: UniqueMetacell[][] = [];
  let [capacity, last] = [0, -1];
  for (const metacell of metacells.sort((a, b) => (a.members[0] ?? 0) - (b.members[0] ?? 0))) {
    if (
      capacity <= 0 ||
      (capacity < 0.75 * targetCells && targetCells > BLOCK_CELLS && metacell.members[0] > last)
    ) {
      batches.push([]);
      capacity = targetCells;
    }
    batches.at(-1)!.push(metacell);
    capacity -= metacell.members.length;
    last = Math.max(last, metacell.members.at(-1) ?? 0);
  }
  return batches;
}

export class MetacellTester {
  private readonly metacellsBySeed = new Map<number, UniqueMetacell[]>();

  constructor(
    private readonly context: JobContext,
    private readonly options: TesterOptions,
  ) {}

  /**
   * Returns the tested metacells of each partition. `onReady` is called with the leading partitions
   * that are complete.
   */
  async testPartitions(
    partitions: Factor[],
    onReady?: (ready: UniqueMetacell[][], progress: Progress) => void,
  ): Promise<UniqueMetacell[][]> {
    const pending = partitions.map((): UniqueMetacell[] => []);
    const all = partitions.map(({ codes, levels }, index) => {
      validateMetacellSizes(countCodes(codes, levels.length), levels);
      return groupIndicesByCode(codes, levels.length).map(cells =>
        this.getOrCreateMetacell(cells, pending[index]),
      );
    });
    const total = sum(pending.flat(), ({ members }) => members.length);
    const balancedCells = total / (BATCHES_PER_WORKER * this.context.workers);
    const targetCells = Math.min(Math.max(balancedCells, BATCH_CELLS.min), BATCH_CELLS.max);
    const batches = pending.flatMap(metacells => createBatches(metacells, targetCells));
    let readyCount = 0;
    let completedCount = 0;
    const stage = 'Testing metacells';
    await this.context.map(stage, batches, async batch => {
      await this.runBatch(batch);
      const before = readyCount;
      while (pending[readyCount]?.every(({ result }) => result)) readyCount++;
      completedCount++;
      if (readyCount > before && readyCount < all.length) {
        onReady?.(all.slice(0, readyCount), { stage, fraction: completedCount / batches.length });
      }
    });
    return all;
  }

  private getOrCreateMetacell(members: Int32Array, pending: UniqueMetacell[]): UniqueMetacell {
    const seed = deriveSeed(this.options.seed, members);
    const collisions = this.metacellsBySeed.get(seed) ?? [];
    let metacell = collisions.find(
      ({ members: other }) =>
        other.length === members.length && other.every((cell, i) => cell === members[i]),
    );
    if (!metacell) {
      const { librarySizes } = this.options;
      let librarySize = 0;
      for (let i = 0; i < members.length; i++) librarySize += librarySizes[members[i]];
      metacell = { members, seed, librarySize, occurrenceCount: 0 };
      this.metacellsBySeed.set(seed, [...collisions, metacell]);
      pending.push(metacell);
    }
    metacell.occurrenceCount++;
    return metacell;
  }

  private async runBatch(batch: UniqueMetacell[]): Promise<void> {
    const { space, nullModel, drawLimits, effectLimit, standardCellCount, computeAxes } =
      this.options;
    const { sizeFactors, measurePools } = this.options;
    const cells = new Int32Array(sum(batch, ({ members }) => members.length));
    batch.reduce((offset, { members }) => (cells.set(members, offset), offset + members.length), 0);
    const results = await this.context.runOnCells(testBatchTask, cells, {
      space,
      nullModel,
      drawLimits,
      effectLimit,
      standardCellCount,
      computeAxes,
      sizeFactors: takeValues(sizeFactors, cells),
      metacells: batch.map(({ members, seed, occurrenceCount }) => ({
        size: members.length,
        seed,
        occurrenceCount,
      })),
    });
    for (const [i, metacell] of batch.entries()) {
      const [{ test }, size] = [results[i], metacell.members.length];
      if (test && measurePools) {
        const squaredSeparation = await measurePools(getPoolSize(size));
        metacell.mixtureEffect = estimateMixtureEffect(size, test, squaredSeparation);
      }
      metacell.result = results[i];
    }
  }
}
