// The balanced K-nearest-neighbor graph of MetaCell and MetaCell2.
import {
  type Arena,
  type Block,
  padToLanes,
  withArena,
} from '../../../../engine/core/kernels/arena';
import { kernels } from '../../../../engine/core/kernels/wasm';
import type { ArenaCsr } from '../../../../engine/core/matrix/arena-csr';
import { EdgeList } from './graph';

/** The limit on the cells of one rank matrix, which takes 2 bytes per pair. */
export const MAX_PILE_CELLS = 12000;
/** Unit vectors are stored as int16 with this norm. */
const POINT_NORM = 32000;
/** Balanced ranks are stored as uint16 with this many steps per rank. */
const RANK_SCALE = 4;
const MAX_RANK_FACTOR = Math.sqrt(10);
const IN_DEGREE_FACTOR = 3;

/** Returns the rows of ln(1 + 7 count), centered and scaled. It overwrites `matrix.values`. */
export function standardizeCells(matrix: ArenaCsr, width: number, norm: number): Float32Array {
  const { rows, columns } = matrix;
  const [indptr, indices, values] = [matrix.indptr.view, matrix.indices.view, matrix.values.view];
  for (let entry = 0; entry < indptr[rows]; entry++) values[entry] *= 7;
  kernels.log1pAll(matrix.values.ptr, indptr[rows]);
  const points = new Float32Array(padToLanes(rows) * width);
  for (let row = 0; row < rows; row++) {
    let [total, squares] = [0, 0];
    for (let entry = indptr[row]; entry < indptr[row + 1]; entry++) {
      total += values[entry];
      squares += values[entry] ** 2;
    }
    const scatter = squares - (total * total) / columns;
    if (!(scatter > 1e-9 * squares)) continue;
    const scale = norm / Math.sqrt(scatter);
    points.fill((-scale * total) / columns, row * width, row * width + columns);
    for (let entry = indptr[row]; entry < indptr[row + 1]; entry++)
      points[row * width + indices[entry]] += scale * values[entry];
  }
  return points;
}

/** The geometric mean of the two ranks that each pair of cells gives each other by correlation. */
export class BalancedRanks {
  readonly cellCount: number;
  private readonly ranks: number;
  private readonly scratch: Block<Int32Array>;

  /** `isAbsolute` ranks by the absolute correlation. The object is valid as long as `arena`. */
  constructor(arena: Arena, features: ArenaCsr, isAbsolute: boolean) {
    const cellCount = (this.cellCount = features.rows);
    const width = padToLanes(features.columns, 8);
    const points = arena.i16(standardizeCells(features, width, POINT_NORM));
    this.scratch = arena.i32(kernels.getRankScratchBytes(cellCount) / 4);
    this.ranks = arena.scratch(2 * cellCount * cellCount);
    const { scratch, ranks } = this;
    const squaredNorm = POINT_NORM ** 2;
    kernels.rankSimilarities(
      points.ptr,
      cellCount,
      width,
      squaredNorm,
      isAbsolute,
      scratch.ptr,
      ranks,
    );
    kernels.balanceRanks(ranks, cellCount, RANK_SCALE);
  }

  /**
   * Keeps the pairs with a balanced rank of at most sqrt(10) `k`, then the best 3 `k` edges into each
   * cell, then the best `k` out of it. The edges are sorted by source and rank. An edge's weight is 1
   * plus the amount by which its rank is below the limit. Each cell keeps its best `minDegree` edges
   * regardless of the limits. `k` may be fractional.
   */
  selectEdges(k: number, minDegree: number): EdgeList {
    const { cellCount } = this;
    const maxRank = Math.floor(RANK_SCALE * MAX_RANK_FACTOR * k);
    const capacity = Math.min(Math.max(Math.round(IN_DEGREE_FACTOR * k), minDegree), cellCount - 1);
    return withArena(arena => {
      const lists = arena.u16(cellCount * capacity).view;
      const [ranks, sorted] = [this.getRankView(), this.scratch.view];
      const [lengths, maxInRanks] = [new Int32Array(cellCount), new Int32Array(cellCount)];
      for (let cell = 0; cell < cellCount; cell++) {
        const row = this.ranks + 2 * cell * cellCount;
        const count = kernels.listBalancedNeighbors(
          row,
          cellCount,
          maxRank,
          minDegree,
          this.scratch.ptr,
        );
        const length = (lengths[cell] = Math.min(count, capacity));
        lists.set(sorted.subarray(0, length), cell * capacity);
        if (length > 0)
          maxInRanks[cell] = Math.min(maxRank, ranks[cell * cellCount + sorted[length - 1]]);
      }
      const edges = new EdgeList(cellCount);
      for (let cell = 0; cell < cellCount; cell++) {
        for (
          let index = 0, degree = 0;
          index < lengths[cell] && degree < Math.max(k, minDegree);
          index++
        ) {
          const neighbor = lists[cell * capacity + index];
          const rank = ranks[cell * cellCount + neighbor];
          if (index >= minDegree && rank > maxInRanks[neighbor]) continue;
          edges.add(cell, neighbor, 1 + Math.max(0, maxRank - rank) / RANK_SCALE);
          degree++;
        }
      }
      return edges;
    });
  }

  private getRankView(): Uint16Array {
    return new Uint16Array(kernels.memory.buffer, this.ranks, this.cellCount ** 2);
  }
}
