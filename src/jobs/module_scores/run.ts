import type { JobContext } from '../../engine/execution/context';
import { defineCellTask } from '../../engine/execution/task';
import { formatCount } from '../../engine/text';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import type { Modality } from '../../engine/core/preprocess/features';
import { ExpressionSource, type ReadOptions, withValues } from '../network/expression-source';
import type { ModuleScoresOutput } from './types';

export interface ModuleScoresInput {
  /** One entry for each gene of each module: its column, module and kME. A column can repeat. */
  readonly columns: Int32Array;
  readonly modules: Factor;
  readonly kme: Float64Array;
  readonly modality: Modality;
}

/** A score is the module's intercept plus the weighted values of its entries. */
interface ScoringInput {
  readonly readOptions: ReadOptions;
  /** The entries of each gene that is read. */
  readonly entriesByGene: Int32Array[];
  readonly codes: Int32Array;
  readonly weights: Float64Array;
  readonly intercepts: Float64Array;
}

const scoreCells = defineCellTask('scoreCells', (scoring: ScoringInput, counts) =>
  withValues(scoring.readOptions, counts, ({ rows, indptr, indices, values }) => {
    const { entriesByGene, codes, weights, intercepts } = scoring;
    const scores = new Float32Array(rows * intercepts.length);
    const sums = intercepts.slice();
    for (let row = 0; row < rows; row++) {
      sums.set(intercepts);
      for (let k = indptr[row]; k < indptr[row + 1]; k++) {
        const entries = entriesByGene[indices[k]];
        for (let i = 0; i < entries.length; i++)
          sums[codes[entries[i]]] += weights[entries[i]] * values[k];
      }
      scores.set(sums, row * intercepts.length);
    }
    return scores;
  }),
);

/** Scores each cell by the kME-weighted mean of the z-scores of each module's genes. */
export async function runModuleScores(
  { columns, modules, kme, modality }: ModuleScoresInput,
  context: JobContext,
): Promise<ModuleScoresOutput> {
  const { codes, levels } = modules;
  const expression = await ExpressionSource.create(context, { normalize: true, modality });
  const geneByColumn = new Map([...new Set(columns)].map((column, gene) => [column, gene]));
  const distinctColumns = Int32Array.from(geneByColumn.keys());
  const genes = columns.map(column => geneByColumn.get(column)!);
  const entriesByGene = groupIndicesByCode(genes, distinctColumns.length);
  const moments = await expression.computeMoments(distinctColumns);
  const [mean, variance] = [moments.mean, moments.variance].map(values =>
    Float64Array.from(genes, gene => values[gene]),
  );
  const geneCounts = new Int32Array(levels.length);
  const totals = new Float64Array(levels.length);
  codes.forEach((module, entry) => {
    if (variance[entry] === 0) return;
    geneCounts[module]++;
    totals[module] += Math.abs(kme[entry]);
  });
  const weights = variance.map((v, entry) => v && kme[entry] / totals[codes[entry]] / Math.sqrt(v));
  const intercepts = Float64Array.from(geneCounts, count => (count > 0 ? 0 : NaN));
  codes.forEach((module, entry) => (intercepts[module] -= weights[entry] * mean[entry]));

  const scores = new Float32Array(context.shape.cells * levels.length);
  const reader = expression.createReader(distinctColumns);
  await context.scan(
    'Scoring cells',
    scoreCells,
    cells => ({ readOptions: reader(cells), entriesByGene, codes, weights, intercepts }),
    (block, cells) => scores.set(block, cells[0] * levels.length),
  );
  expression.librarySizes!.forEach((size, cell) => {
    if (size === 0) scores.fill(NaN, cell * levels.length, (cell + 1) * levels.length);
  });
  const unscored = levels.filter((_, module) => geneCounts[module] === 0);
  const scored = formatCount(levels.length - unscored.length, 'module');
  return {
    summary: `Scored ${formatCount(expression.rows.length, 'cell')} for ${scored}.`,
    notes: unscored.map(name => `No gene of ${name} varies in these cells, so it has no scores.`),
    modules: levels,
    n_genes: geneCounts,
    scores,
  };
}
