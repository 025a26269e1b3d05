import { range, sum } from 'd3-array';
import { SIGNIFICANCE_LEVEL } from '../../../figures/captions';
import {
  createCategoryAxis,
  createNumericAxis,
  createSingleChart,
  encodeLiteral,
} from '../../../figures/charts/builders';
import { takeNumbers, takeStrings } from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed, formatInteger, formatSignificant } from '../../../figures/text';
import { getPalette, interpolateColor } from '../../../figures/theme';
import type { TrendsOutput } from '../schema';

const MAX_GENES_PER_DIRECTION = 20;
const ROW_HEIGHT = 12;

const trendsFormat = f.record(
  {
    genes: f.table(
      { name: f.strings, correlation: f.numbers, qValue: f.numbers },
      2 * MAX_GENES_PER_DIRECTION,
    ),
    grid: f.numbers,
    /** Genes by grid points, row-major. */
    values: f.hundredths,
    totalGenes: f.integer,
  },
  ({ genes, grid, values }) => values.length === genes.name.length * grid.length,
);

type TrendsData = f.Infer<typeof trendsFormat>;

/** The strongest significant genes of each direction, sorted by the center of mass of their curves. */
export function createTrendsFigures({ table, grid, smoothed }: TrendsOutput): Figure[] {
  const significant = range(table.gene.length).filter(
    row => table.q_value[row] < SIGNIFICANCE_LEVEL,
  );
  if (significant.length === 0) return [];
  const getCurve = (row: number) => [
    ...smoothed.subarray(row * grid.length, (row + 1) * grid.length),
  ];
  const getCenter = (row: number) =>
    sum(getCurve(row), (value, i) => value * i) / sum(getCurve(row));
  const rows = [-1, 1].flatMap(sign =>
    significant
      .filter(row => Math.sign(table.time_correlation[row]) === sign)
      .slice(0, MAX_GENES_PER_DIRECTION)
      .sort((a, b) => getCenter(a) - getCenter(b)),
  );
  const genes = {
    name: takeStrings(table.gene, rows),
    correlation: takeNumbers(table.correlation, rows),
    qValue: takeNumbers(table.q_value, rows),
  };
  const values = Float64Array.from(rows.flatMap(getCurve));
  return [trendsKind.create({ genes, grid, values, totalGenes: significant.length })];
}

function drawTrends(
  { genes, grid, values, totalGenes }: TrendsData,
  context: RenderContext,
): Drawing {
  const { trans, theme } = context;
  const { sequential } = getPalette(theme);
  const halfStep = (grid[1] - grid[0]) / 2;
  const tiles = Array.from(values, (value, row) => ({
    row,
    gene: Math.floor(row / grid.length),
    start: grid[row % grid.length] - halfStep,
    end: grid[row % grid.length] + halfStep,
    color: interpolateColor(sequential, value),
  }));
  const color = encodeLiteral('color');
  const encoding = {
    x: createNumericAxis('start', 'cTET', { padding: 0 }, { grid: false }),
    x2: { field: 'end' },
    y: createCategoryAxis('gene', { domain: false, labelLimit: 0.3 * context.width }),
    fill: color,
    // An outline in the tile's own color hides the antialiased seams between tiles.
    stroke: color,
  };
  const spec = createSingleChart(
    context,
    genes.name.length * ROW_HEIGHT,
    { tiles },
    { layer: [{ data: { name: 'tiles' }, mark: { type: 'rect', strokeWidth: 0.6 }, encoding }] },
    { geneNames: genes.name },
  );
  const getTooltip = (row: number): Tooltip => {
    const gene = Math.floor(row / grid.length);
    return {
      title: genes.name[gene],
      rows: [
        ['cTET', formatFixed(grid[row % grid.length])],
        [trans.__('Correlation'), formatFixed(genes.correlation[gene])],
        [trans.__('q-value'), formatSignificant(genes.qValue[gene], 2)],
      ],
    };
  };
  return {
    title: trans.__('Genes that follow time'),
    legend: [],
    colorScale: { label: trans.__('Scaled expression'), stops: sequential, low: '0', high: '1' },
    body: { library: 'vega', spec, getTooltip },
    caption: [
      trans.__(
        'The strongest %1 of the %2 genes with q < %3, smoothed over the metacells.',
        formatInteger(genes.name.length),
        formatInteger(totalGenes),
        SIGNIFICANCE_LEVEL,
      ),
    ],
  };
}

export const trendsKind = defineFigureKind({
  name: 'trends',
  layout: 'full',
  format: trendsFormat,
  draw: drawTrends,
});
