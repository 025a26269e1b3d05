import type { JobContext } from '../../../engine/execution/context';
import type { Task } from '../../../engine/execution/task';
import type { Arena, Block } from '../../../engine/core/kernels/arena';
import { kernels } from '../../../engine/core/kernels/wasm';
import {
  BLOCK_SIZE,
  type Correlations,
  getBlockOffset,
  BLOCK_AREA,
  TILE_SIZE,
} from './correlations';
import type { NetworkType } from '../types';

/** The base of the power is max(slope r + offset, mirror r). */
const ADJACENCY_BASES: Record<NetworkType, [slope: number, offset: number, mirror: number]> = {
  signed: [0.5, 0.5, 0],
  unsigned: [1, 0, -1],
  hybrid: [1, 0, 0],
};

/** Replaces correlations by adjacencies. */
export function convertToAdjacency(
  block: Block<Float32Array>,
  type: NetworkType,
  power: number,
): void {
  kernels.convertToAdjacency(block.ptr, block.length, ...ADJACENCY_BASES[type], power);
}

/** The stored blocks of one block column. The last is on the diagonal. */
export interface BlockColumn {
  readonly geneCount: number;
  readonly blocks: Float32Array[];
  readonly type: NetworkType;
}

/** Runs a task on each block column, the longest first. The outputs are in column order. */
export async function mapBlockColumns<Details, Output>(
  context: JobContext,
  stage: string,
  task: Task<BlockColumn & Details, Output>,
  { geneCount, blocks: blockColumns }: Correlations,
  parameters: Details & { type: NetworkType },
): Promise<Output[]> {
  const outputs = await context.map(stage, blockColumns.toReversed(), blocks =>
    context.run(task, { ...parameters, geneCount, blocks }),
  );
  return outputs.reverse();
}

/**
 * Visits each adjacency block of the column, and its transpose, with its row and column block
 * indices. The diagonal and the rows after the last gene are zero.
 */
export function forEachAdjacencyBlock(
  arena: Arena,
  { geneCount, blocks, type }: BlockColumn,
  power: number,
  visit: (adjacency: Block<Float32Array>, rows: number, columns: number) => void,
): void {
  const j = blocks.length - 1;
  const [adjacency, transposed] = [arena.f32(BLOCK_AREA), arena.f32(BLOCK_AREA)];
  const emitBlock = (block: Block<Float32Array>, rows: number, columns: number): void => {
    const rowCount = Math.min(geneCount - rows * BLOCK_SIZE, BLOCK_SIZE);
    for (let column = 0; column < BLOCK_SIZE; column += TILE_SIZE) {
      block.view.fill(0, getBlockOffset(rowCount, column), getBlockOffset(BLOCK_SIZE, column));
    }
    visit(block, rows, columns);
  };
  blocks.forEach((correlations, i) => {
    adjacency.view.set(correlations);
    convertToAdjacency(adjacency, type, power);
    if (i === j) {
      for (let gene = 0; gene < BLOCK_SIZE; gene++) adjacency.view[getBlockOffset(gene, gene)] = 0;
    } else {
      transposeBlock(adjacency, transposed);
      emitBlock(transposed, j, i);
    }
    emitBlock(adjacency, i, j);
  });
}

function transposeBlock(adjacency: Block<Float32Array>, transposed: Block<Float32Array>): void {
  for (let row = 0; row < BLOCK_SIZE; row += TILE_SIZE) {
    for (let column = 0; column < BLOCK_SIZE; column += TILE_SIZE) {
      const [from, to] = [getBlockOffset(row, column), getBlockOffset(column, row)];
      kernels.transposeBlocks4x4(adjacency.at(from), TILE_SIZE, TILE_SIZE, transposed.at(to));
    }
  }
}

/** Sums the contributions of all block columns to each gene, in column order. */
export function sumConnectivities(geneCount: number, partialSums: Float64Array[]): Float64Array {
  const totals = new Float64Array(geneCount);
  for (const part of partialSums) {
    for (let gene = 0; gene < Math.min(geneCount, part.length); gene++) totals[gene] += part[gene];
  }
  return totals;
}
