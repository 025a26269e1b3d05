// The correlation matrix of all genes, in square blocks. Only the blocks on and above the diagonal
// are stored.
import { range } from 'd3-array';
import type { JobContext } from '../../../engine/execution/context';
import { defineTask } from '../../../engine/execution/task';
import { withArena } from '../../../engine/core/kernels/arena';
import { kernels } from '../../../engine/core/kernels/wasm';
import { freeBuffers } from '../../../engine/core/matrix/buffers';
import type { ExpressionMatrix } from '../expression-matrix';

/** The number of genes in a tile and in a block, as in kernels/assembly/network/overlap.ts. */
export const TILE_SIZE = 64;
export const BLOCK_SIZE = 256;
export const BLOCK_AREA = BLOCK_SIZE * BLOCK_SIZE;

/**
 * The target number of block groups, and the limits on their size. Small groups are transferred
 * more often, and large ones take more memory: two of the largest take 200 MB at 20,000 genes.
 */
const BLOCK_GROUP_COUNT = 7;
const BLOCKS_PER_GROUP = { min: 3, max: 10 };

export interface Correlations {
  readonly geneCount: number;
  /**
   * `blocks[j][i]` has the rows of block i and the columns of block j, for i ≤ j. It holds
   * consecutive tiles of columns, each row-major. Entries after the last gene are zero.
   */
  readonly blocks: Float32Array[][];
}

/** The offset of an entry in a block. It is the sum of a row term and a column term. */
export function getBlockOffset(row: number, column: number): number {
  return (column - (column % TILE_SIZE)) * BLOCK_SIZE + row * TILE_SIZE + (column % TILE_SIZE);
}

/** Two ranges of block indices, and the stored blocks between them. */
export interface BlockGroupPair {
  readonly rows: number[];
  readonly columns: number[];
  readonly blockPairs: [i: number, j: number][];
}

/** Splits the matrix into enough parts for `workerCount`. No result depends on the split. */
export function createBlockGroupPairs(geneCount: number, workerCount: number): BlockGroupPair[] {
  const blockIndices = Math.ceil(geneCount / BLOCK_SIZE);
  const defaultSize = Math.min(
    Math.max(Math.ceil(blockIndices / BLOCK_GROUP_COUNT), BLOCKS_PER_GROUP.min),
    BLOCKS_PER_GROUP.max,
  );
  const size = Math.min(defaultSize, Math.ceil(blockIndices / workerCount));
  const groups = range(0, blockIndices, size).map(first =>
    range(first, Math.min(first + size, blockIndices)),
  );
  const createPair = (rows: number[], columns: number[]): BlockGroupPair => ({
    rows,
    columns,
    blockPairs: rows.flatMap(i => columns.filter(j => i <= j).map((j): [number, number] => [i, j])),
  });
  // Diagonal pairs are half the work, so they come last to balance the workers.
  return [
    ...groups.flatMap((rows, i) => groups.slice(i + 1).map(columns => createPair(rows, columns))),
    ...groups.map(group => createPair(group, group)),
  ];
}

/** Maps each block index of the pair to `getValue` of it. */
export function mapBlocks<T>(
  { rows, columns }: BlockGroupPair,
  getValue: (blockIndex: number) => T,
): Record<number, T> {
  return Object.fromEntries(
    [...new Set([...rows, ...columns])].map(blockIndex => [blockIndex, getValue(blockIndex)]),
  );
}

const correlateBlocks = defineTask(
  'correlateBlocks',
  (input: { unitVectors: Record<number, Float32Array>; width: number; pair: BlockGroupPair }) =>
    withArena(arena => {
      const { unitVectors, width, pair } = input;
      const blockIndices = mapBlocks(pair, blockIndex => {
        const block = arena.f32(BLOCK_SIZE * width);
        block.view.set(unitVectors[blockIndex]);
        return block;
      });
      const product = arena.f32(BLOCK_AREA);
      return pair.blockPairs.map(([i, j]) => {
        for (let column = 0; column < BLOCK_SIZE; column += TILE_SIZE) {
          const [rows, columns] = [blockIndices[i].ptr, blockIndices[j].at(column * width)];
          kernels.multiplyTransposed(
            rows,
            BLOCK_SIZE,
            columns,
            TILE_SIZE,
            width,
            product.at(column * BLOCK_SIZE),
          );
        }
        return product.copy();
      });
    }),
);

/** Correlates all genes. The rows of `profiles` must be unit vectors. */
export async function computeCorrelations(
  context: JobContext,
  profiles: ExpressionMatrix,
): Promise<Correlations> {
  const { geneCount, width, values } = profiles;
  const blocks = range(0, geneCount, BLOCK_SIZE).map((): Float32Array[] => []);
  await context.map(
    'Correlating genes',
    createBlockGroupPairs(geneCount, context.workers),
    async pair => {
      const unitVectors = mapBlocks(pair, blockIndex =>
        values.slice(blockIndex * BLOCK_SIZE * width, (blockIndex + 1) * BLOCK_SIZE * width),
      );
      const products = await context.run(correlateBlocks, { unitVectors, width, pair });
      freeBuffers(unitVectors);
      pair.blockPairs.forEach(([i, j], k) => (blocks[j][i] = products[k]));
    },
  );
  return { geneCount, blocks };
}

/** Writes the correlations among `genes` to `out`, whose rows have `width` values. */
export function gatherCorrelations(
  { blocks }: Correlations,
  genes: Int32Array,
  out: Float32Array,
  width: number,
): void {
  const order = genes.map((_, index) => index).sort((a, b) => genes[a] - genes[b]);
  const blockIndices = order.map(index => genes[index] / BLOCK_SIZE);
  const rows = order.map(index => getBlockOffset(genes[index] % BLOCK_SIZE, 0));
  order.forEach((index, k) => {
    const blockIndex = blocks[blockIndices[k]];
    const column = getBlockOffset(0, genes[index] % BLOCK_SIZE);
    for (let other = 0; other <= k; other++) {
      const value = blockIndex[blockIndices[other]][rows[other] + column];
      out[index * width + order[other]] = value;
      out[order[other] * width + index] = value;
    }
  });
}
