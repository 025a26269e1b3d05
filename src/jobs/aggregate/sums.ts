import { bisectLeft, sum } from 'd3-array';
import type { JobContext } from '../../engine/execution/context';
import { BLOCK_CELLS, type CountsShape } from '../../engine/execution/counts-source';
import { defineCellTask } from '../../engine/execution/task';
import { padToLanes, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import { loadCsr } from '../../engine/core/matrix/arena-csr';
import { range } from '../../engine/core/matrix/csr';
import { type RowBlock, createRowBlock, type SparseRow } from '../../engine/core/matrix/row-block';

/** The sums of a batch of consecutive metacells. */
export interface MetacellSums {
  /** A row for each metacell. */
  readonly block: RowBlock;
  /** The total of each metacell, over all genes. */
  readonly librarySizes: number[];
  /** The cells that had no counts. */
  readonly emptyCells: number[];
}

interface Batch {
  /** The cells to read, in ascending order, which is the fastest for a file. */
  readonly cells: Int32Array;
  /** The concatenated cells of the metacells. `sizes` has the length of each. */
  readonly members: Int32Array;
  readonly sizes: number[];
  readonly genes?: Int32Array;
}

/** The approximate limit on non-zeros per batch, unless one block of cells has more. */
const MAX_BATCH_NON_ZEROS = 16e6;

/** The minimum number of batches, if each can still hold one block of cells. */
const MIN_BATCHES = 32;

const sumBatch = defineCellTask('sumBatch', (batch: Batch, counts): MetacellSums =>
  withArena(arena => {
    const { cells, members, sizes, genes } = batch;
    const all = loadCsr(arena, counts);
    const sums = arena.f64(padToLanes(Math.max(counts.columns, genes?.length ?? 0), 8));
    const memberRows = members.map(cell => bisectLeft(cells, cell));
    const getRowLength = (row: number): number => counts.indptr[row + 1] - counts.indptr[row];
    const width = genes?.length ?? counts.columns;
    // The rows are views of the arena, because separate arrays would allocate gigabytes.
    const maxNonZeros = Math.min(sizes.length * width, sum(memberRows, getRowLength)) + 1;
    const [indices, values] = [arena.i32(maxNonZeros), arena.f64(maxNonZeros)];
    const rows: SparseRow[] = [];
    const librarySizes: number[] = [];
    const addRow = (row: number): number => {
      const start = counts.indptr[row];
      return kernels.addToSums(
        all.indices.at(start),
        all.values.at(start),
        getRowLength(row),
        sums.ptr,
      );
    };
    let [next, end] = [0, 0];
    for (const size of sizes) {
      librarySizes.push(sum(memberRows.subarray(next, (next += size)), addRow));
      if (genes) {
        const selected = Float64Array.from(genes, gene => sums.view[gene]);
        sums.view.fill(0).set(selected);
      }
      const start = end;
      end += kernels.drainSums(sums.ptr, sums.length, indices.at(start), values.at(start));
      rows.push({
        indices: indices.view.subarray(start, end),
        values: values.view.subarray(start, end),
      });
    }
    return {
      block: createRowBlock(rows, width),
      librarySizes,
      emptyCells: [...cells.filter((_, row) => getRowLength(row) === 0)],
    };
  }),
);

/**
 * Splits `members` into batches of consecutive metacells. A batch ends early where the next
 * metacell starts after all of its cells, as between two donors, so that it reads one range of a
 * file. A metacell with more than `BLOCK_CELLS` cells is a batch by itself.
 */
function createBatches(members: readonly Int32Array[], shape: CountsShape): Int32Array[][] {
  const proportionalCapacity =
    shape.cells * Math.min(1 / MIN_BATCHES, MAX_BATCH_NON_ZEROS / shape.nonZeros);
  const capacity = Math.max(BLOCK_CELLS, proportionalCapacity);
  const batches: Int32Array[][] = [];
  let [batchCellCount, last] = [Infinity, -1];
  for (const cells of members) {
    const isLarge = cells.length > BLOCK_CELLS;
    const isAtBoundary = batchCellCount >= BLOCK_CELLS && cells[0] > last;
    if (isLarge || isAtBoundary || batchCellCount + cells.length > capacity) {
      batches.push([]);
      [batchCellCount, last] = [0, -1];
    }
    batches[batches.length - 1].push(cells);
    batchCellCount = isLarge ? Infinity : batchCellCount + cells.length;
    last = Math.max(last, cells.at(-1) ?? -1);
  }
  return batches;
}

function sumSmallMetacells(
  context: JobContext,
  batch: Int32Array[],
  genes?: Int32Array,
): Promise<MetacellSums> {
  const members = Int32Array.from(batch.flatMap(metacell => [...metacell]));
  const cells = members
    .slice()
    .sort()
    .filter((cell, i, sorted) => cell !== sorted[i - 1]);
  const sizes = batch.map(metacell => metacell.length);
  return context.runOnCells(sumBatch, cells, { cells, members, sizes, genes });
}

/** Sums one metacell in blocks of `BLOCK_CELLS` cells. */
async function sumLargeMetacell(
  context: JobContext,
  cells: Int32Array,
  genes?: Int32Array,
): Promise<MetacellSums> {
  const sums = new Float64Array(genes?.length ?? context.shape.genes);
  const emptyCells: number[] = [];
  let librarySize = 0;
  for (let first = 0; first < cells.length; first += BLOCK_CELLS) {
    const part = await sumSmallMetacells(
      context,
      [cells.subarray(first, first + BLOCK_CELLS)],
      genes,
    );
    part.block.indices.forEach((gene, k) => (sums[gene] += part.block.values[k]));
    emptyCells.push(...part.emptyCells);
    librarySize += part.librarySizes[0];
  }
  const indices = range(0, sums.length).filter(gene => sums[gene] !== 0);
  const block = createRowBlock(
    [{ indices, values: sums.filter(value => value !== 0) }],
    sums.length,
  );
  return { block, librarySizes: [librarySize], emptyCells };
}

/**
 * Sums each metacell's counts exactly, in batches that follow the order of `members`.
 * Metacells may overlap. With `genes`, the columns are those genes, in that order.
 */
export function sumMetacells(
  context: JobContext,
  members: readonly Int32Array[],
  genes?: Int32Array,
): Promise<MetacellSums[]> {
  return context.map('Summing metacells', createBatches(members, context.shape), batch =>
    batch[0].length > BLOCK_CELLS
      ? sumLargeMetacell(context, batch[0], genes)
      : sumSmallMetacells(context, batch, genes),
  );
}
