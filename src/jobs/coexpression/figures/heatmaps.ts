import { describeDownsampling, describeTruncation } from '../../../figures/captions';
import {
  type FigureLimits,
  getTriangleSize,
  MAX_HEATMAP_ROWS,
  sampleEvenly,
  takeStrings,
  takeTriangle,
} from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import type { Heatmap } from '../../../figures/plots/heatmap-grid';
import {
  createSymmetricGetter,
  drawCorrelationGrid,
  heatmapLabelsFormat,
  type ValueGetter,
} from '../../../figures/plots/heatmaps';
import { formatFixed, formatInteger, type Translator } from '../../../figures/text';
import type { Comparison } from '../types';

export const MAX_CONDITIONS = 6;

/** Correlations, as the rows of the lower triangle, and the number of observations. */
const correlationsFormat = f.record({ values: f.hundredths, observations: f.integer });

const heatmapsFormat = f.record(
  {
    genes: heatmapLabelsFormat,
    conditions: f.list(
      f.record({
        name: f.string,
        cells: correlationsFormat,
        all: correlationsFormat,
        trustworthy: correlationsFormat,
        cscore: f.optional(correlationsFormat),
        random: f.optional(correlationsFormat),
      }),
      MAX_CONDITIONS,
    ),
    totalGenes: f.integer,
    totalConditions: f.integer,
  },
  ({ genes, conditions }) =>
    conditions
      .flatMap(level => [level.cells, level.all, level.trustworthy, level.cscore, level.random])
      .every(matrix => !matrix || matrix.values.length === getTriangleSize(genes.length)),
);

export type HeatmapsData = f.Infer<typeof heatmapsFormat>;

export function createHeatmapsFigure(
  { genes, correlations }: Comparison,
  limits: FigureLimits,
): Figure<HeatmapsData> {
  const conditions = correlations.slice(0, MAX_CONDITIONS);
  // Each condition holds five triangles.
  const side = Math.floor(Math.sqrt(limits.heatmapValues / (2.5 * conditions.length)));
  const geneIndices = sampleEvenly(genes.length, Math.min(side, MAX_HEATMAP_ROWS));
  const selectCorrelations = (matrix: Float32Array, observations: number) => ({
    values: takeTriangle(matrix, genes.length, geneIndices),
    observations,
  });
  return heatmapsKind.create({
    genes: takeStrings(genes, geneIndices),
    conditions: conditions.map(level => ({
      name: level.condition ?? '',
      cells: selectCorrelations(level.cells, level.n_cells),
      all: selectCorrelations(level.all, level.n_all),
      trustworthy: selectCorrelations(level.trustworthy, level.n_trustworthy),
      cscore: level.cscore && selectCorrelations(level.cscore.correlation, level.cscore.n_cells),
      random: level.random && selectCorrelations(level.random, level.n_trustworthy),
    })),
    totalGenes: genes.length,
    totalConditions: correlations.length,
  });
}

function createConditionHeatmaps(
  { genes, conditions }: HeatmapsData,
  level: number,
  trans: Translator,
): Heatmap[] {
  const { name, cells, all, trustworthy, cscore, random } = conditions[level];
  const [before, after] = [
    createSymmetricGetter(all.values),
    createSymmetricGetter(trustworthy.values),
  ];
  type View = [title: string, detail: string, getValue: ValueGetter];
  const createViews = (title: string, matrix?: typeof cells): View[] =>
    matrix
      ? [[title, `n = ${formatInteger(matrix.observations)}`, createSymmetricGetter(matrix.values)]]
      : [];
  const views: View[] = [
    ...createViews(trans.__('Single cells'), cells),
    ...createViews(trans.__('CS-CORE'), cscore),
    ...createViews(trans.__('All metacells'), all),
    ...createViews(trans.__('Trustworthy'), trustworthy),
    ...createViews(trans.__('Random subset'), random),
    [
      trans.__('Difference'),
      name ? '' : trans.__('all − trustworthy'),
      (row, column) => before(row, column) - after(row, column),
    ],
  ];
  const getTooltip = (row: number, column: number): Tooltip => ({
    title: `${genes[column]} × ${genes[row]}${name && ` (${name})`}`,
    rows: views.map(([title, , getValue]) => [title, formatFixed(getValue(row, column))]),
    selects: { pair: [genes[column], genes[row]], level },
  });
  return views.map(([title, detail, getValue]) => {
    const subtitle = [name, detail].filter(Boolean).join(', ');
    return { title, subtitle, rows: genes, getValue, getTooltip };
  });
}

function drawHeatmaps(figure: HeatmapsData, context: RenderContext): Drawing {
  const { trans } = context;
  const { genes, conditions, totalGenes, totalConditions } = figure;
  const heatmaps = conditions.flatMap((_, level) => createConditionHeatmaps(figure, level, trans));
  const hasRandomSubset = conditions.some(({ random }) => random);
  const caption = [
    trans.__('Genes are in one clustered order. The difference is what dubious metacells add.'),
    ...(hasRandomSubset
      ? [trans.__('The random subset omits as many metacells as are dubious.')]
      : []),
    ...describeDownsampling(genes.length, totalGenes, trans.__('genes'), trans),
    ...describeTruncation(conditions.length, totalConditions, trans.__('conditions'), trans),
  ];
  if (conditions.some(({ trustworthy }) => trustworthy.values.includes(NaN))) {
    caption.push(
      trans.__('Grey has no correlation: a gene is constant, or metacells are too few.'),
    );
  }
  return {
    title: trans.__('Co-expression'),
    ...drawCorrelationGrid(genes, heatmaps, hasRandomSubset ? 3 : 4, context),
    caption,
  };
}

export const heatmapsKind = defineFigureKind({
  name: 'heatmaps',
  layout: 'full',
  format: heatmapsFormat,
  draw: drawHeatmaps,
});
