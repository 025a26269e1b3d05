// Module scores that are linear in the counts. The mean of a logarithm falls with depth, so scores
// of log-normalized cells would turn a difference in depth into a difference in expression.
import { sum } from 'd3-array';
import type { Factor } from '../../engine/core/matrix/factor';
import { computeCountStatistics } from '../../engine/core/preprocess/count-statistics';
import type { JobContext } from '../../engine/execution/context';
import { BLOCK_CELLS } from '../../engine/execution/counts-source';
import { defineCellTask } from '../../engine/execution/task';

/** Genes outside the modules give the size factors if they have this fraction of all counts. */
const MIN_BACKGROUND_FRACTION = 0.2;

/** The genes of a network's modules, as distinct columns of the counts. */
export interface ModuleGenes {
  readonly columns: Int32Array;
  readonly modules: Factor;
  readonly kme: Float64Array;
}

interface ScoringInput {
  /** For each column of the counts: its module index or -1, and its weight. */
  readonly codes: Int32Array;
  readonly weights: Float64Array;
  readonly moduleCount: number;
  readonly excludeModules: boolean;
}

/** Returns modules by rows, row-major. A row without counts has NaN. */
const computeBlockScores = defineCellTask(
  'computeLinearScores',
  ({ codes, weights, moduleCount, excludeModules }: ScoringInput, counts) => {
    const { rows, indptr, indices, values } = counts;
    const scores = new Float32Array(moduleCount * rows);
    const sums = new Float64Array(moduleCount);
    for (let row = 0; row < rows; row++) {
      sums.fill(indptr[row] < indptr[row + 1] ? 0 : NaN);
      // For an independent Poisson total s, 1 / (s + 1) is an unbiased estimate of 1 / depth.
      let sizeFactor = Number(excludeModules);
      for (let k = indptr[row]; k < indptr[row + 1]; k++) {
        const module = codes[indices[k]];
        if (module >= 0) sums[module] += weights[indices[k]] * values[k];
        if (module < 0 || !excludeModules) sizeFactor += values[k];
      }
      sums.forEach((total, module) => (scores[module * rows + row] = total / sizeFactor));
    }
    return scores;
  },
);

/**
 * For each module, the sum of its genes' counts, weighted by kME over standard deviation and
 * divided by a size factor. Rows outside the ascending `rows` have NaN.
 */
export async function computeLinearScores(
  context: JobContext,
  { columns, modules, kme }: ModuleGenes,
  rows: Int32Array,
): Promise<Float32Array[]> {
  const { totals, squares, cellCount } = await computeCountStatistics(context);
  const codes = new Int32Array(totals.length).fill(-1);
  const weights = new Float64Array(totals.length);
  columns.forEach((column, gene) => {
    const variance = (squares[column] - totals[column] ** 2 / cellCount) / cellCount;
    codes[column] = modules.codes[gene];
    weights[column] = variance > 0 ? kme[gene] / Math.sqrt(variance) : 0;
  });
  const moduleFraction = sum(columns, column => totals[column]) / sum(totals);
  const excludeModules = 1 - moduleFraction >= MIN_BACKGROUND_FRACTION;
  const input = { codes, weights, moduleCount: modules.levels.length, excludeModules };
  const scores = modules.levels.map(() => new Float32Array(context.shape.cells).fill(NaN));
  const blocks = Array.from({ length: Math.ceil(rows.length / BLOCK_CELLS) }, (_, block) =>
    rows.slice(block * BLOCK_CELLS, (block + 1) * BLOCK_CELLS),
  );
  await context.map('Scoring modules', blocks, async cells => {
    const block = await context.runOnCells(computeBlockScores, cells, input);
    scores.forEach((values, module) =>
      cells.forEach((cell, i) => (values[cell] = block[module * cells.length + i])),
    );
  });
  return scores;
}
