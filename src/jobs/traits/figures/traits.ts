import { range } from 'd3-array';
import { describeTruncation, SIGNIFICANCE_LEVEL } from '../../../figures/captions';
import { encodeLiteral, type Layer } from '../../../figures/charts/builders';
import { createGridChart, layOutCategoryGrid } from '../../../figures/charts/category-grid';
import { MAX_CATEGORIES, takeNumbers } from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed, formatInteger, formatSignificant } from '../../../figures/text';
import { getPalette, interpolateColor } from '../../../figures/theme';
import type { TraitsOutput } from '../types';

const traitsFormat = f.record({
  modules: f.table({ name: f.strings, colour: f.colors }, MAX_CATEGORIES),
  traits: f.list(f.string, MAX_CATEGORIES),
  /** `module` and `trait` are indices into the lists above. */
  tests: f.table(
    {
      module: f.integers,
      trait: f.integers,
      correlation: f.numbers,
      pValue: f.numbers,
      qValue: f.numbers,
      observations: f.integers,
    },
    MAX_CATEGORIES ** 2,
  ),
  totalModules: f.integer,
  totalTraits: f.integer,
});

export type TraitsData = f.Infer<typeof traitsFormat>;

export function createTraitsFigures(output: TraitsOutput): Figure[] {
  const { table } = output;
  const [name, colour, traits] = [output.modules, output.colours, output.traits].map(names =>
    names.slice(0, MAX_CATEGORIES),
  );
  const module = table.module.map(label => name.indexOf(label));
  const trait = table.trait.map(label => traits.indexOf(label));
  const rows = range(module.length).filter(row => module[row] >= 0 && trait[row] >= 0);
  if (rows.length === 0) return [];
  const tests = {
    module: takeNumbers(module, rows),
    trait: takeNumbers(trait, rows),
    correlation: takeNumbers(table.correlation, rows),
    pValue: takeNumbers(table.p_value, rows),
    qValue: takeNumbers(table.q_value, rows),
    observations: takeNumbers(table.n, rows),
  };
  const totals = { totalModules: output.modules.length, totalTraits: output.traits.length };
  return [traitsKind.create({ modules: { name, colour }, traits, tests, ...totals })];
}

/** Above this absolute correlation, the text color has too little contrast with the tile. */
const INVERTED_TEXT_CORRELATION = 0.65;

function drawTraits(figure: TraitsData, context: RenderContext): Drawing {
  const { modules, traits, tests } = figure;
  const { trans, theme } = context;
  const { diverging, faint } = getPalette(theme);
  const grid = layOutCategoryGrid(modules.name, traits, 90, context);
  const cells = Array.from(tests.correlation, (r, row) => ({
    row,
    across: tests.trait[row],
    down: tests.module[row],
    colour: Number.isNaN(r) ? faint : interpolateColor(diverging, (r + 1) / 2),
    textColor: Math.abs(r) > INVERTED_TEXT_CORRELATION ? theme.background : theme.text,
    label:
      (grid.columnWidth >= 36 ? formatFixed(r) : '') +
      (tests.qValue[row] <= SIGNIFICANCE_LEVEL ? '*' : ''),
  }));
  const tiles: Layer = {
    data: { name: 'cells' },
    mark: { type: 'rect', stroke: theme.background, strokeWidth: 1 },
    encoding: { fill: encodeLiteral('colour') },
  };
  const values: Layer = {
    data: { name: 'labels' },
    mark: 'text',
    encoding: { text: { field: 'label' }, color: encodeLiteral('textColor') },
  };
  const datasets = { cells, labels: cells.filter(({ label }) => label) };
  const spec = createGridChart(grid, datasets, [tiles, values], false, context);
  const getTooltip = (row: number): Tooltip => ({
    title: `${modules.name[tests.module[row]]} × ${traits[tests.trait[row]]}`,
    rows: [
      [trans.__('Correlation'), formatFixed(tests.correlation[row])],
      [trans.__('p-value'), formatSignificant(tests.pValue[row], 2)],
      [trans.__('q-value'), formatSignificant(tests.qValue[row], 2)],
      [trans.__('Observations'), formatInteger(tests.observations[row])],
    ],
  });
  return {
    title: trans.__('Modules and traits'),
    legend: [],
    colorScale: { label: trans.__('Correlation'), stops: diverging, low: '−1', high: '1' },
    body: { library: 'vega', spec, getTooltip },
    caption: [
      trans.__(
        'Correlations are not adjusted. A star marks a test with q ≤ %1.',
        SIGNIFICANCE_LEVEL,
      ),
      ...describeTruncation(modules.name.length, figure.totalModules, trans.__('modules'), trans),
      ...describeTruncation(traits.length, figure.totalTraits, trans.__('traits'), trans),
    ],
  };
}

export const traitsKind = defineFigureKind({
  name: 'traits',
  layout: 'full',
  format: traitsFormat,
  draw: drawTraits,
});
