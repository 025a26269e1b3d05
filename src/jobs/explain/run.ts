import { groups, least, sum } from 'd3-array';
import { MetacellError } from '../../engine/errors';
import { takeValues } from '../../engine/core/matrix/arrays';
import type { JobContext } from '../../engine/execution/context';
import { defineCellTask } from '../../engine/execution/task';
import { formatCount } from '../../engine/text';
import { withArena } from '../../engine/core/kernels/arena';
import { loadCsr, selectColumns } from '../../engine/core/matrix/arena-csr';
import { type Annotation, type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { computeCountStatistics } from '../../engine/core/preprocess/count-statistics';
import { computeSizeFactors } from '../../engine/core/preprocess/size-factors';
import { computePrincipalAxis, selectTopLoadings } from '../detect/principal-axis';
import { validateMetacellSizes } from '../detect/tester';
import { MIN_CELL_COUNT } from '../detect/batch-task';
import { type FeatureSpace, Metacell } from '../detect/metacell';
import { createFeatureSpace, type FeatureOptions } from '../detect/feature-space';
import type { ExplainOutput, MetacellDetail } from './types';

export interface ExplainInput extends FeatureOptions {
  readonly metacells: Factor;
  /** The level to explain. It is compared with the one of `comparisonLevels` nearest in size. */
  readonly subject: number;
  readonly comparisonLevels: Int32Array;
  readonly n_genes: number;
  readonly geneNames: string[];
  readonly cellNames: string[];
  readonly annotations: Annotation[];
}

interface AxisAnalysis {
  /** Indices in `FeatureSpace.features`, by ascending loading in the subject. */
  readonly genes: number[];
  readonly loadings: Float32Array;
  readonly scores: Float32Array;
  /** Cells by `genes`. */
  readonly z: Float32Array;
}

interface AxisInput {
  readonly space: FeatureSpace;
  readonly sizeFactors: Float64Array;
  /** The features to report, or the number of top-loading features to select. */
  readonly genes: number[] | number;
}

const analyzeAxisTask = defineCellTask(
  'analyzeAxis',
  (input: AxisInput, counts): AxisAnalysis | null =>
    withArena(arena => {
      const { space, sizeFactors } = input;
      const matrix = selectColumns(arena, loadCsr(arena, counts), space.features);
      const metacell = new Metacell(arena, matrix, 0, sizeFactors, space);
      const selected = metacell.selectFrequentFeatures();
      if (metacell.cellCount < MIN_CELL_COUNT || selected.length < 2) return null;
      const observed = metacell.computeObservation(selected);
      const axis = computePrincipalAxis(metacell.cellCount, observed);
      const genes = Array.isArray(input.genes)
        ? input.genes
        : selectTopLoadings(axis, input.genes)
            .sort((a, b) => axis.loadings[a] - axis.loadings[b])
            .map(column => selected[column]);
      // A feature that fails the 10% filter in this metacell has column -1 and z-scores of 0.
      const columns = genes.map(gene => selected.indexOf(gene));
      const z = new Float32Array(metacell.cellCount * genes.length).map((_, i) => {
        const column = columns[i % genes.length];
        return column < 0
          ? 0
          : observed.z.view[Math.floor(i / genes.length) * observed.width + column];
      });
      const loadings = Float32Array.from(columns, column => axis.loadings[column] ?? 0);
      return { genes, loadings, scores: axis.scores, z };
    }),
);

function createDetail(
  metacell: string,
  members: Int32Array,
  { genes, scores, z }: AxisAnalysis,
  cellNames: string[],
): MetacellDetail {
  const width = genes.length;
  const order = [...members.keys()].sort((a, b) => scores[a] - scores[b]);
  const correlation = new Float32Array(width * width).map((_, pair) => {
    const [a, b] = [Math.floor(pair / width), pair % width];
    return sum(order, cell => z[cell * width + a] * z[cell * width + b]) / (order.length - 1);
  });
  return {
    metacell,
    cells: Int32Array.from(order, cell => members[cell]),
    names: order.map(cell => cellNames[members[cell]]),
    axis: Float32Array.from(order, cell => scores[cell]),
    expression: new Float32Array(
      order.flatMap(cell => [...z.subarray(cell * width, (cell + 1) * width)]),
    ),
    correlation,
  };
}

function computeComposition(
  { cells, axis }: MetacellDetail,
  annotations: Annotation[],
): ExplainOutput['composition'] {
  const rows = annotations.flatMap(({ column, labels: { codes, levels } }) =>
    groups(cells.keys(), i => codes[cells[i]])
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([code, members]) => {
        const low = members.filter(i => axis[i] < 0).length;
        return { column, label: levels[code] ?? '(missing)', low, high: members.length - low };
      }),
  );
  return {
    column: rows.map(row => row.column),
    label: rows.map(row => row.label),
    low: Int32Array.from(rows, row => row.low),
    high: Int32Array.from(rows, row => row.high),
  };
}

function describeSides({ axis }: MetacellDetail, genes: string[], loadings: Float32Array): string {
  const describeSide = (cells: number, leading: string[]): string =>
    formatCount(cells, 'cell') +
    (leading.length > 0 ? ` high in ${leading.slice(0, 3).join(', ')}` : '');
  const low = axis.filter(score => score < 0).length;
  return (
    'The metacell’s main axis separates ' +
    `${describeSide(axis.length - low, genes.filter((_, i) => loadings[i] > 0).reverse())} from ` +
    `${describeSide(
      low,
      genes.filter((_, i) => loadings[i] < 0),
    )}.`
  );
}

export async function explain(input: ExplainInput, context: JobContext): Promise<ExplainOutput> {
  const countStatistics = await computeCountStatistics(context);
  const allSizeFactors = await computeSizeFactors(context, countStatistics, input.modality);
  const space = createFeatureSpace(countStatistics, input);
  const { codes, levels } = input.metacells;
  const members = groupIndicesByCode(codes, levels.length).map(cells =>
    cells.filter(cell => countStatistics.librarySizes[cell] > 0),
  );
  const analyzeMetacell = (
    level: number,
    genes: AxisInput['genes'],
  ): Promise<AxisAnalysis | null> => {
    const cells = members[level];
    validateMetacellSizes(Int32Array.of(cells.length), [levels[level]]);
    const sizeFactors = takeValues(allSizeFactors, cells);
    return context.runOnCells(analyzeAxisTask, cells, { space, sizeFactors, genes });
  };
  const getDetail = (level: number, analysis: AxisAnalysis): MetacellDetail =>
    createDetail(levels[level], members[level], analysis, input.cellNames);

  const analysis = await analyzeMetacell(input.subject, input.n_genes);
  if (!analysis) {
    throw new MetacellError(
      `The metacell "${levels[input.subject]}" has fewer than 3 cells or 2 features, so it has no principal axis.`,
    );
  }
  const getSizeDifference = (level: number): number =>
    Math.abs(members[level].length - members[input.subject].length);
  const comparisonLevel = least(
    input.comparisonLevels.filter(level => level !== input.subject),
    getSizeDifference,
  );
  const other =
    comparisonLevel === undefined ? null : await analyzeMetacell(comparisonLevel, analysis.genes);
  const subject = getDetail(input.subject, analysis);
  const genes = analysis.genes.map(gene => input.geneNames[space.features[gene]]);
  return {
    summary: describeSides(subject, genes, analysis.loadings),
    notes: other
      ? []
      : ['No trustworthy metacell is available for comparison. Run detect first, or pass beside=.'],
    genes,
    loadings: analysis.loadings,
    subject,
    beside: other && getDetail(comparisonLevel!, other),
    composition: computeComposition(subject, input.annotations),
  };
}
