// Reads the counts of the selected genes into memory, for CS-CORE's iterations.
import { mean } from 'd3-array';
import { withArena } from '../../engine/core/kernels/arena';
import { loadCsr, selectColumns } from '../../engine/core/matrix/arena-csr';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { deriveSeed, subsampleCells } from '../../engine/core/stats/random';
import type { JobContext } from '../../engine/execution/context';
import { BLOCK_CELLS } from '../../engine/execution/counts-source';
import { defineCellTask } from '../../engine/execution/task';
import { fitCsCore } from './cs-core';
import type { CsCoreCorrelations } from './types';

/** The number of cells times genes in one fit: 128 MB of float32. Further cells are subsampled. */
const MAX_VALUES = 2 ** 25;

/** Returns `genes` by rows, row-major. */
const readGeneCounts = defineCellTask('readGeneCounts', (genes: Int32Array, counts) =>
  withArena(arena => {
    const matrix = selectColumns(arena, loadCsr(arena, counts), genes);
    const dense = new Float32Array(genes.length * matrix.rows);
    const [indptr, indices, values] = [matrix.indptr.view, matrix.indices.view, matrix.values.view];
    for (let row = 0; row < matrix.rows; row++) {
      for (let k = indptr[row]; k < indptr[row + 1]; k++) {
        dense[indices[k] * matrix.rows + row] = values[k];
      }
    }
    return dense;
  }),
);

async function readCounts(
  context: JobContext,
  cells: Int32Array,
  genes: Int32Array,
): Promise<Float32Array[]> {
  const counts = Array.from(genes, () => new Float32Array(cells.length));
  const starts = Array.from(
    { length: Math.ceil(cells.length / BLOCK_CELLS) },
    (_, block) => block * BLOCK_CELLS,
  );
  await context.map('Fitting CS-CORE', starts, async start => {
    const blockCells = cells.slice(start, start + BLOCK_CELLS);
    const { length } = blockCells;
    const block = await context.runOnCells(readGeneCounts, blockCells, genes);
    counts.forEach((row, gene) =>
      row.set(block.subarray(gene * length, (gene + 1) * length), start),
    );
  });
  return counts;
}

/** Fits CS-CORE to the cells of each condition. */
export async function computeCsCore(
  context: JobContext,
  conditions: Factor,
  genes: Int32Array,
  librarySizes: Float64Array,
  seed: number,
): Promise<CsCoreCorrelations[]> {
  const results: CsCoreCorrelations[] = [];
  const maxCellCount = Math.floor(MAX_VALUES / genes.length);
  for (const members of groupIndicesByCode(conditions.codes, conditions.levels.length)) {
    const cells = subsampleCells(members, maxCellCount, deriveSeed(seed, [members[0]]));
    const meanSize = mean(cells, cell => librarySizes[cell])!;
    const { correlations, pValues } = await context.run(fitCsCore, {
      genes: await readCounts(context, cells, genes),
      sizes: Float64Array.from(cells, cell => librarySizes[cell] / meanSize),
    });
    results.push({ correlation: correlations, p_value: pValues, n_cells: cells.length });
  }
  return results;
}
