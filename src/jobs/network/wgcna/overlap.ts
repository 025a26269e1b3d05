import type { JobContext } from '../../../engine/execution/context';
import { defineTask } from '../../../engine/execution/task';
import { withArena } from '../../../engine/core/kernels/arena';
import { kernels } from '../../../engine/core/kernels/wasm';
import { freeBuffers } from '../../../engine/core/matrix/buffers';
import {
  type BlockColumn,
  forEachAdjacencyBlock,
  mapBlockColumns,
  convertToAdjacency,
  sumConnectivities,
} from './adjacency';
import {
  BLOCK_SIZE,
  mapBlocks,
  type Correlations,
  type BlockGroupPair,
  createBlockGroupPairs,
  getBlockOffset,
  BLOCK_AREA,
  TILE_SIZE,
} from './correlations';
import type { NetworkType } from '../types';

/** Above this gene count, adjacencies are multiplied as int16, which changes TOM by about 1e-7. */
const MAX_FLOAT_GENES = 2048;

interface AdjacencyOptions {
  readonly type: NetworkType;
  readonly power: number;
  /** Whether it is packed as 16-bit integers. */
  readonly isQuantized: boolean;
}

/** The topological overlap matrix. Its upper triangle is stored row by row. */
export class OverlapMatrix {
  readonly values: Float32Array;
  /** The overlap of genes i < j is `values[offsets[i] + j]`. */
  readonly offsets: Int32Array;

  constructor(
    readonly geneCount: number,
    readonly connectivity: Float64Array,
  ) {
    this.values = new Float32Array((geneCount * (geneCount - 1)) / 2);
    this.offsets = new Int32Array(geneCount).map((_, i) => i * geneCount - ((i + 1) * (i + 2)) / 2);
  }

  /** 1 - TOM, for two different genes. */
  getDistance(i: number, j: number): number {
    return 1 - this.values[i < j ? this.offsets[i] + j : this.offsets[j] + i];
  }

  /** The `RowDistances` for hierarchical clustering. */
  fillDistances(gene: number, others: Int32Array, row: Float64Array): void {
    const { values, offsets } = this;
    let k = 0;
    for (; others[k] < gene; k++) row[others[k]] = 1 - values[offsets[others[k]] + gene];
    for (k++; k < others.length; k++) row[others[k]] = 1 - values[offsets[gene] + others[k]];
  }

  /** Stores the row-major block of indices i ≤ j. */
  setBlock(i: number, j: number, square: Float32Array): void {
    const end = Math.min((j + 1) * BLOCK_SIZE, this.geneCount);
    for (let gene = i * BLOCK_SIZE; gene < Math.min((i + 1) * BLOCK_SIZE, end); gene++) {
      const first = Math.max(j * BLOCK_SIZE, gene + 1);
      const at = (gene - i * BLOCK_SIZE) * BLOCK_SIZE - j * BLOCK_SIZE;
      this.values.set(square.subarray(at + first, at + end), this.offsets[gene] + first);
    }
  }
}

/** Packs the blocks of one block column: one chunk of neighbors for each tile of genes. */
const packBlockColumn = defineTask('packBlockColumn', (column: BlockColumn & AdjacencyOptions) =>
  withArena(arena => {
    const chunkBytes = kernels.getAdjacencyChunkBytes(column.isQuantized);
    const chunks = arena.u8((BLOCK_SIZE / TILE_SIZE) * chunkBytes);
    const connectivity = arena.f64(column.blocks.length * BLOCK_SIZE);
    const packed: { neighborBlock: number; geneBlock: number; chunks: Uint8Array }[] = [];
    forEachAdjacencyBlock(arena, column, column.power, (square, neighborBlock, geneBlock) => {
      for (let first = 0; first < BLOCK_SIZE; first += TILE_SIZE) {
        const [from, to] = [
          square.at(first * BLOCK_SIZE),
          chunks.at((first / TILE_SIZE) * chunkBytes),
        ];
        kernels.packAdjacency(
          from,
          column.isQuantized,
          to,
          connectivity.at(geneBlock * BLOCK_SIZE + first),
        );
      }
      packed.push({ neighborBlock, geneBlock, chunks: chunks.copy() });
    });
    return { packed, connectivity: connectivity.copy() };
  }),
);

interface OverlapTaskInput extends AdjacencyOptions {
  readonly pair: BlockGroupPair;
  readonly connectivity: Float64Array;
  /** For each block of genes: its packed adjacencies by block of neighbors. */
  readonly packed: Record<number, Uint8Array[]>;
  /** One block for each of `pair.blockPairs`. */
  readonly correlations: Float32Array[];
}

/** Computes the row-major TOM blocks of a pair of block groups, except tiles below the diagonal. */
const computeOverlapBlocks = defineTask('overlapBlock', (block: OverlapTaskInput) =>
  withArena(arena => {
    const { type, power, isQuantized, pair, connectivity } = block;
    const chunkBytes = kernels.getAdjacencyChunkBytes(isQuantized);
    const packed = mapBlocks(pair, geneBlock =>
      block.packed[geneBlock].map(chunks => arena.u8(chunks)),
    );
    const k = arena.f32(connectivity.length + TILE_SIZE);
    k.view.set(connectivity);
    const [adjacency, out, sharedNeighbors] = [BLOCK_AREA, BLOCK_AREA, TILE_SIZE * TILE_SIZE].map(
      arena.f32,
    );
    const fillTile = (i: number, j: number, row: number, column: number): void => {
      const [rowChunk, columnChunk] = [row, column].map(first => (first / TILE_SIZE) * chunkBytes);
      const columns = packed[j];
      packed[i].forEach((rows, geneBlock) => {
        kernels.multiplyAdjacency(
          rows.at(rowChunk),
          columns[geneBlock].at(columnChunk),
          isQuantized,
          sharedNeighbors.ptr,
        );
      });
      const [rowK, columnK] = [k.at(i * BLOCK_SIZE + row), k.at(j * BLOCK_SIZE + column)];
      const tile = adjacency.at(getBlockOffset(row, column));
      kernels.finishOverlap(
        sharedNeighbors.ptr,
        tile,
        rowK,
        columnK,
        out.at(row * BLOCK_SIZE + column),
        BLOCK_SIZE,
      );
    };
    return pair.blockPairs.map(([i, j], pairIndex) => {
      adjacency.view.set(block.correlations[pairIndex]);
      convertToAdjacency(adjacency, type, power);
      const columns = Math.min(BLOCK_SIZE, connectivity.length - j * BLOCK_SIZE);
      for (let column = 0; column < columns; column += TILE_SIZE) {
        for (let row = 0; row < (i < j ? BLOCK_SIZE : column + 1); row += TILE_SIZE)
          fillTile(i, j, row, column);
      }
      return out.copy();
    });
  }),
);

/**
 * TOM_ij = (sum of a_iu a_uj over other genes u + a_ij) / (min(k_i, k_j) + 1 - a_ij). The
 * correlation blocks are freed as they are consumed, which bounds peak memory.
 */
export async function computeTopologicalOverlap(
  context: JobContext,
  correlations: Correlations,
  type: NetworkType,
  power: number,
): Promise<OverlapMatrix> {
  const { geneCount, blocks } = correlations;
  const adjacency = { type, power, isQuantized: geneCount > MAX_FLOAT_GENES };
  const parts = await mapBlockColumns(
    context,
    'Finding adjacencies',
    packBlockColumn,
    correlations,
    adjacency,
  );
  const connectivity = sumConnectivities(
    geneCount,
    parts.map(part => part.connectivity),
  );
  const packedBlocks = blocks.map((): Uint8Array[] => []);
  for (const { geneBlock, neighborBlock, chunks } of parts.flatMap(part => part.packed)) {
    packedBlocks[geneBlock][neighborBlock] = chunks;
  }

  const overlap = new OverlapMatrix(geneCount, connectivity);
  await context.map(
    'Finding topological overlap',
    createBlockGroupPairs(geneCount, context.workers),
    async pair => {
      const overlapBlocks = await context.run(computeOverlapBlocks, {
        ...adjacency,
        pair,
        connectivity,
        packed: mapBlocks(pair, geneBlock => packedBlocks[geneBlock]),
        correlations: pair.blockPairs.map(([i, j]) => blocks[j][i]),
      });
      pair.blockPairs.forEach(([i, j], pairIndex) => {
        overlap.setBlock(i, j, overlapBlocks[pairIndex]);
        freeBuffers([blocks[j][i], overlapBlocks[pairIndex]]);
      });
    },
  );
  freeBuffers(packedBlocks);
  return overlap;
}
