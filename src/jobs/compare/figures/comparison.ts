// A dot plot for each measure, with one row per method.
import { range } from 'd3-array';
import {
  createCategoryAxis,
  createNumericAxis,
  createPointLayer,
  createRowPanelChart,
  createRuleLayer,
  type Datasets,
  encodeLiteral,
  type Panel,
} from '../../../figures/charts/builders';
import { takeNumbers, takeStrings } from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatInteger, formatSignificant } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import {
  CONTROL_METHOD,
  MAX_METHOD_COUNT,
  MEASURES,
  type MeasureSpec,
  measureSpecs,
} from '../measures';
import { listBestMethods } from '../tables';
import type { CompareOutput } from '../types';

/** Random pools can be thousands of times less compact. Above this ratio the axis is logarithmic. */
const MAX_LINEAR_RATIO = 100;

const comparisonFormat = f.record(
  {
    methods: f.list(f.string, MAX_METHOD_COUNT, 1),
    seedCount: f.integer,
    panels: f.list(
      f.record({
        measure: f.oneOf(...MEASURES),
        values: f.table({ mean: f.numbers, sd: f.numbers, isBest: f.integers }),
      }),
      MEASURES.length,
      1,
    ),
  },
  ({ methods, panels }) => panels.every(({ values }) => values.mean.length === methods.length),
);

type ComparisonData = f.Infer<typeof comparisonFormat>;

export function createComparisonFigure({ table, ranks, n_seeds }: CompareOutput): Figure {
  const rows = range(table.method.length).filter(row => !table.reason[row]);
  const methods = takeStrings(table.method, rows);
  const panels = [...new Set(ranks.measure)].map(measure => {
    const best = listBestMethods(ranks, measure);
    const values = {
      mean: takeNumbers(table[measure]!, rows),
      sd: takeNumbers(table[`${measure}_sd`]!, rows),
      isBest: Float64Array.from(rows, row => Number(best.includes(table.method[row]))),
    };
    return { measure, values };
  });
  return comparisonKind.create({ methods, seedCount: n_seeds, panels });
}

function drawComparison(
  { methods, seedCount, panels }: ComparisonData,
  context: RenderContext,
): Drawing {
  const { trans, theme } = context;
  const colors = [theme.mutedText, getPalette(theme).series[0]];
  const datasets: Datasets = {};
  const createPanel = (index: number, hasLabels: boolean): Panel => {
    const { measure, values } = panels[index];
    const { label, better }: MeasureSpec = measureSpecs[measure];
    const [name, controlName] = [`points${index}`, `control${index}`];
    const points = range(methods.length)
      .filter(method => Number.isFinite(values.mean[method]))
      .map(method => ({
        row: index * methods.length + method,
        method,
        mean: values.mean[method],
        low: values.mean[method] - (values.sd[method] || 0),
        high: values.mean[method] + (values.sd[method] || 0),
        color: colors[Number(values.isBest[method] === 1)],
        shape: values.isBest[method] === 1 ? 'diamond' : 'circle',
      }));
    datasets[name] = points;
    datasets[controlName] = points
      .filter(({ method }) => methods[method] === CONTROL_METHOD)
      .map(({ mean }) => ({ at: mean }));
    const y = {
      ...createCategoryAxis('method', { labels: hasLabels, domain: false, grid: true }),
      scale: { domain: range(methods.length) },
    };
    const isLogarithmic =
      measure === 'compactness' &&
      points.every(({ low }) => low > 0) &&
      points.some(a => points.some(b => a.mean > MAX_LINEAR_RATIO * b.mean));
    const axis = { tickCount: 3, grid: false, format: ',~r', labelFlush: true, labelOverlap: true };
    const scale = isLogarithmic ? { type: 'log' } : {};
    const encodeX = (field: string) => createNumericAxis(field, null, scale, axis);
    const [color, shape] = [encodeLiteral('color'), encodeLiteral('shape')];
    return {
      title: `${trans.__(label)} ${better === 'higher' ? '(+)' : '(−)'}`,
      layer: [
        {
          data: { name },
          mark: { type: 'rule', strokeWidth: 1.5 },
          encoding: { x: encodeX('low'), x2: { field: 'high' }, y, color },
        },
        createRuleLayer(controlName, 'x', context),
        createPointLayer(name, { size: 50 }, { x: encodeX('mean'), y, color, shape }),
      ],
    };
  };
  const getTooltip = (row: number): Tooltip => {
    const { measure, values } = panels[Math.floor(row / methods.length)];
    const method = row % methods.length;
    return {
      title: methods[method],
      rows: [
        [trans.__(measureSpecs[measure].label), formatSignificant(values.mean[method])],
        [trans.__('SD over seeds'), formatSignificant(values.sd[method], 2)],
      ],
    };
  };
  const rows = { field: 'method', names: methods };
  const spec = createRowPanelChart(context, datasets, rows, panels.length, createPanel);
  return {
    title: trans.__('Partition methods'),
    legend: [
      { label: trans.__('Best, or tied with the best'), color: colors[1], glyph: 'diamond' },
      { label: trans.__('Other methods'), color: colors[0], glyph: 'circle' },
    ],
    body: { library: 'vega', spec, getTooltip },
    caption: [
      seedCount > 1
        ? trans.__('Means and standard deviations over %1 seeds.', formatInteger(seedCount))
        : trans.__('One seed, so ties are not tested.'),
      trans.__('Higher is better for (+), and lower for (−). The dashed line is random pooling.'),
    ],
  };
}

export const comparisonKind = defineFigureKind({
  name: 'comparison',
  layout: 'full',
  format: comparisonFormat,
  draw: drawComparison,
});
