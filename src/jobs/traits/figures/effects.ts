// Forest plots of the module effects and of the changes in cell-type proportions.
import { range } from 'd3-array';
import { SIGNIFICANCE_LEVEL } from '../../../figures/captions';
import {
  createCategoryAxis,
  createNumericAxis,
  createPointLayer,
  createRuleLayer,
  createSingleChart,
  encodeLiteral,
  type Layer,
} from '../../../figures/charts/builders';
import { ROW_HEIGHT } from '../../../figures/charts/category-grid';
import { takeNumbers, takeStrings } from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed, formatInteger, formatSignificant } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { TestColumns, TraitsOutput } from '../types';

const MAX_TESTS = 20;

const effectsFormat = f.record({
  response: f.oneOf('expression', 'proportion'),
  tests: f.table(
    {
      name: f.strings,
      trait: f.strings,
      reference: f.strings,
      effect: f.numbers,
      ciLow: f.numbers,
      ciHigh: f.numbers,
      qValue: f.numbers,
    },
    MAX_TESTS,
  ),
  totalTests: f.integer,
});

type EffectsData = f.Infer<typeof effectsFormat>;

function createFigures(
  response: EffectsData['response'],
  names: string[],
  table: TestColumns,
): Figure[] {
  const { p_value, effect } = table;
  const testedRows = range(names.length).filter(row => Number.isFinite(p_value[row]));
  const rows = testedRows
    .toSorted((a, b) => p_value[a] - p_value[b])
    .slice(0, MAX_TESTS)
    .sort((a, b) => effect[b] - effect[a]);
  if (rows.length === 0) return [];
  const tests = {
    name: takeStrings(names, rows),
    trait: takeStrings(table.trait, rows),
    reference: takeStrings(table.reference, rows),
    effect: takeNumbers(effect, rows),
    ciLow: takeNumbers(table.ci_low, rows),
    ciHigh: takeNumbers(table.ci_high, rows),
    qValue: takeNumbers(table.q_value, rows),
  };
  return [effectsKind.create({ response, tests, totalTests: testedRows.length })];
}

export function createEffectsFigures({ table, proportions }: TraitsOutput): Figure[] {
  return [
    ...(table.effect ? createFigures('expression', table.module, table as TestColumns) : []),
    ...(proportions ? createFigures('proportion', proportions.cell_type, proportions) : []),
  ];
}

function drawEffects(
  { response, tests, totalTests }: EffectsData,
  context: RenderContext,
): Drawing {
  const { trans, theme } = context;
  const colors = [theme.mutedText, getPalette(theme).series[0]];
  const hasOneTrait = new Set(tests.trait).size === 1;
  const describeContrast = (row: number): string =>
    tests.reference[row]
      ? trans.__('%1 against %2', tests.trait[row], tests.reference[row])
      : tests.trait[row];
  const intervals = tests.name.map((_, row) => ({
    row,
    effect: tests.effect[row],
    low: tests.ciLow[row],
    high: tests.ciHigh[row],
    color: colors[Number(tests.qValue[row] <= SIGNIFICANCE_LEVEL)],
  }));
  const isExpression = response === 'expression';
  const axisTitle = isExpression ? trans.__('Effect (SD)') : trans.__('Change in fraction');
  const y = createCategoryAxis('row', { labelLimit: 0.45 * context.width, domain: false });
  const encodeX = (field: string) => createNumericAxis(field, axisTitle, { zero: true });
  const color = encodeLiteral('color');
  const layer: Layer[] = [
    createRuleLayer('zero', 'x', context),
    {
      data: { name: 'intervals' },
      mark: { type: 'rule', strokeWidth: 1.5 },
      encoding: { x: encodeX('low'), x2: { field: 'high' }, y, color },
    },
    createPointLayer('intervals', { size: 50 }, { x: encodeX('effect'), y, color }),
  ];
  const rowNames = tests.name.map((name, row) =>
    hasOneTrait ? name : `${name} × ${tests.trait[row]}`,
  );
  const datasets = { intervals, zero: [{ at: 0 }] };
  const height = intervals.length * ROW_HEIGHT;
  const spec = createSingleChart(context, height, datasets, { layer }, { rowNames });
  const getTooltip = (row: number): Tooltip => ({
    title: tests.name[row],
    rows: [
      [trans.__('Trait'), describeContrast(row)],
      [axisTitle, formatFixed(tests.effect[row])],
      [trans.__('95% CI'), `${formatFixed(tests.ciLow[row])}, ${formatFixed(tests.ciHigh[row])}`],
      [trans.__('q-value'), formatSignificant(tests.qValue[row], 2)],
    ],
  });
  const selection = trans.__(
    'The %1 smallest p-values of %2 tests.',
    formatInteger(intervals.length),
    formatInteger(totalTests),
  );
  return {
    title: isExpression ? trans.__('Module expression') : trans.__('Cell-type proportions'),
    legend: [
      { label: `q ≤ ${SIGNIFICANCE_LEVEL}`, color: colors[1], glyph: 'circle' },
      { label: trans.__('Not significant'), color: colors[0], glyph: 'circle' },
    ],
    body: { library: 'vega', spec, getTooltip },
    caption: [
      ...(hasOneTrait ? [`${describeContrast(0)}.`] : []),
      trans.__('Lines are 95% confidence intervals.'),
      ...(intervals.length < totalTests ? [selection] : []),
    ],
  };
}

export const effectsKind = defineFigureKind({
  name: 'trait-effects',
  label: 'Effects',
  layout: 'half',
  format: effectsFormat,
  draw: drawEffects,
});
