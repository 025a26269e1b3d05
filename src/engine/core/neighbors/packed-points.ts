import { type Arena, type Block, withArena } from '../kernels/arena';
import { kernels } from '../kernels/wasm';
import { range } from '../matrix/csr';
import type { Leaves } from './leaves';
import type { Embedding } from './points';

const BLOCK_SIZE = 16;

interface Searcher {
  readonly runs: Block<Int32Array>;
  readonly squaredDistances: Block<Float32Array>;
  readonly slots: Block<Int32Array>;
  readonly search: (query: number) => void;
}

/** Points in the blocked layout of `findNearestInRuns`, with one run for each leaf. */
export class PackedPoints {
  private readonly packed;
  private readonly firstBlocks;
  /** The index of the point in each slot. */
  readonly points: Int32Array;

  constructor(
    arena: Arena,
    private readonly embedding: Embedding,
    { order, starts }: Leaves,
  ) {
    const { dimensions, values } = embedding;
    const firstBlocks = new Int32Array(starts.length);
    for (let run = 1; run < starts.length; run++) {
      firstBlocks[run] =
        firstBlocks[run - 1] + Math.ceil((starts[run] - starts[run - 1]) / BLOCK_SIZE);
    }
    this.firstBlocks = arena.i32(firstBlocks);
    this.points = new Int32Array(firstBlocks.at(-1)! * BLOCK_SIZE);
    this.packed = arena.f32(this.points.length * dimensions);
    const packed = this.packed.view.fill(Infinity);
    for (let run = 0; run + 1 < starts.length; run++) {
      for (
        let i = starts[run], slot = firstBlocks[run] * BLOCK_SIZE;
        i < starts[run + 1];
        i++, slot++
      ) {
        const offset = (slot - (slot % BLOCK_SIZE)) * dimensions + (slot % BLOCK_SIZE);
        for (let d = 0; d < dimensions; d++)
          packed[offset + d * BLOCK_SIZE] = values[order[i] * dimensions + d];
        this.points[slot] = order[i];
      }
    }
  }

  /**
   * Creates a search for the `k` nearest points in `runCount` runs. It writes to `slots` and
   * `squaredDistances`.
   */
  createSearcher(arena: Arena, runCount: number, k: number): Searcher {
    const runs = arena.i32(runCount);
    const squaredDistances = arena.f32(k);
    const slots = arena.i32(k);
    const { packed, firstBlocks, embedding } = this;
    const search = (query: number) =>
      kernels.findNearestInRuns(
        query,
        embedding.dimensions,
        packed.ptr,
        firstBlocks.ptr,
        runs.ptr,
        runCount,
        k,
        squaredDistances.ptr,
        slots.ptr,
      );
    return { runs, squaredDistances, slots, search };
  }
}

export function createSingleRun(order: Int32Array): Leaves {
  return { order, starts: Int32Array.of(0, order.length) };
}

/** Returns the index of the nearest row of `centers` for each point. */
export function findNearestCenters(
  { dimensions, values }: Embedding,
  centers: Embedding,
): Int32Array {
  return withArena(arena => {
    const queries = arena.f32(values);
    const all = createSingleRun(range(0, centers.values.length / dimensions));
    const { search, slots } = new PackedPoints(arena, centers, all).createSearcher(arena, 1, 1);
    return new Int32Array(values.length / dimensions).map((_, point) => {
      search(queries.at(point * dimensions));
      return slots.view[0];
    });
  });
}
