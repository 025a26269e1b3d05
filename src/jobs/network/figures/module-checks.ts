import { range } from 'd3-array';
import { describeTruncation } from '../../../figures/captions';
import {
  createCategoryAxis,
  createNumericAxis,
  createPointLayer,
  createSingleChart,
} from '../../../figures/charts/builders';
import { MAX_CATEGORIES, takeNumbers, takeStrings } from '../../../figures/downsample';
import type { Drawing, LegendEntry, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed, formatInteger } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { NetworkOutput } from '../types';
import { NO_MODULE } from './modules';

const moduleChecksFormat = f.record({
  modules: f.table(
    {
      name: f.strings,
      colour: f.colors,
      size: f.integers,
      depthCorrelation: f.numbers,
      donorDependence: f.numbers,
      topDonor: f.strings,
    },
    MAX_CATEGORIES,
  ),
  totalModules: f.integer,
  /** By module, for the calibrated method. */
  stability: f.optional(f.numbers),
});

export type ModuleChecksData = f.Infer<typeof moduleChecksFormat>;

export function createModuleChecksFigures({ modules }: NetworkOutput): Figure[] {
  const moduleRows = range(modules.module.length).filter(row => modules.module[row] !== NO_MODULE);
  const rows = moduleRows.slice(0, MAX_CATEGORIES);
  const checks = {
    name: takeStrings(modules.module, rows),
    colour: takeStrings(modules.colour, rows),
    size: takeNumbers(modules.size, rows),
    depthCorrelation: takeNumbers(modules.depth_correlation, rows),
    donorDependence: takeNumbers(modules.donor_dependence, rows),
    topDonor: takeStrings(modules.top_donor, rows),
  };
  const stability = modules.stability && takeNumbers(modules.stability, rows);
  const isKnown = [
    ...checks.depthCorrelation,
    ...checks.donorDependence,
    ...(stability ?? []),
  ].some(Number.isFinite);
  return isKnown
    ? [moduleChecksKind.create({ modules: checks, totalModules: moduleRows.length, stability })]
    : [];
}

function drawModuleChecks(
  { modules, totalModules, stability }: ModuleChecksData,
  context: RenderContext,
): Drawing {
  const { trans } = context;
  const [blue, orange, green] = getPalette(context.theme).series;
  const checks: (LegendEntry & { name: string; values: Float64Array })[] = [
    {
      name: 'depth',
      label: trans.__('|r| with depth'),
      color: blue,
      glyph: 'circle',
      values: modules.depthCorrelation,
    },
    {
      name: 'donor',
      label: trans.__('Variance from one donor'),
      color: orange,
      glyph: 'diamond',
      values: modules.donorDependence,
    },
    {
      name: 'stability',
      label: trans.__('Stability'),
      color: green,
      glyph: 'square',
      values: stability ?? new Float64Array(),
    },
  ];
  const availableChecks = checks.filter(({ values }) => values.some(Number.isFinite));
  const datasets = Object.fromEntries(
    checks.map(({ name, values }) => [
      name,
      Array.from(values, (value, row) => ({ row, module: row, x: Math.abs(value) })),
    ]),
  );
  const height = modules.name.length * (modules.name.length > 16 ? 13 : 18);
  const panel = {
    encoding: {
      x: createNumericAxis('x', null, { domain: [0, 1], padding: 0 }),
      y: createCategoryAxis('module', { grid: true }),
    },
    layer: checks.map(({ name, color, glyph }) =>
      createPointLayer(name, { color, shape: glyph, size: 60, clip: false }),
    ),
  };
  const getTooltip = (row: number): Tooltip => {
    const rows: Tooltip['rows'] = [
      [trans.__('Genes'), formatInteger(modules.size[row])],
      [trans.__('r with depth'), formatFixed(modules.depthCorrelation[row])],
    ];
    if (modules.topDonor[row]) {
      rows.push([
        trans.__('Variance from %1', modules.topDonor[row]),
        formatFixed(modules.donorDependence[row]),
      ]);
    }
    if (stability) rows.push([trans.__('Stability'), formatFixed(stability[row])]);
    return { title: modules.name[row], rows };
  };
  return {
    title: stability
      ? trans.__('Stability, depth and donor effects')
      : trans.__('Depth and donor effects'),
    legend: availableChecks,
    body: {
      library: 'vega',
      spec: createSingleChart(context, height, datasets, panel, { moduleNames: modules.name }),
      getTooltip,
    },
    caption: [
      trans.__(
        'A high depth or donor value suggests that a module reflects library size or one donor.',
      ),
      ...describeTruncation(modules.name.length, totalModules, trans.__('modules'), trans),
    ],
  };
}

export const moduleChecksKind = defineFigureKind({
  name: 'moduleChecks',
  label: 'Checks',
  layout: 'half',
  format: moduleChecksFormat,
  draw: drawModuleChecks,
});
