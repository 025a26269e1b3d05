import {
  createNumericAxis,
  createPanelChart,
  createPointLayer,
  createRuleLayer,
  type Layer,
  makeZoomable,
  type Panel,
} from '../../../figures/charts/builders';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed, formatInteger, formatSignificant } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { NetworkOutput } from '../types';

const softThresholdFormat = f.record({
  /** `fit` is R squared, and negative where the slope is positive. */
  rows: f.table({ power: f.integers, fit: f.numbers, meanConnectivity: f.numbers }, 200),
  chosen: f.number,
  cut: f.number,
});

export type SoftThresholdData = f.Infer<typeof softThresholdFormat>;

export function createSoftThresholdFigure({
  soft_threshold: table,
  power,
  r_squared_cut,
}: NetworkOutput): Figure<SoftThresholdData> {
  return softThresholdKind.create({
    rows: {
      power: Float64Array.from(table.power),
      fit: table.r_squared.map((fit, row) => (table.slope[row] > 0 ? -fit : fit)),
      meanConnectivity: table.mean_k,
    },
    chosen: power ?? NaN,
    cut: r_squared_cut,
  });
}

function drawSoftThreshold(
  { rows, chosen, cut }: SoftThresholdData,
  context: RenderContext,
): Drawing {
  const { trans, theme } = context;
  const [color] = getPalette(theme).series;
  const [fitName, connectivityName] = [
    trans.__('Scale-free fit (R²)'),
    trans.__('Mean connectivity'),
  ];
  const all = Array.from(rows.power, (power, row) => ({
    row,
    power,
    fit: rows.fit[row],
    connectivity: rows.meanConnectivity[row],
  }));
  const datasets = {
    rows: all,
    chosen: all.filter(({ power }) => power === chosen),
    cut: [{ at: cut }],
  };
  const createPanel = (field: string, title: string, guides: Layer[]): Panel => {
    const encoding = {
      x: createNumericAxis('power', trans.__('Power')),
      y: createNumericAxis(field, null, { padding: 10 }),
    };
    return {
      title,
      layer: [
        {
          data: { name: 'rows' },
          mark: { type: 'line', color, strokeWidth: 1.5, clip: true },
          encoding,
        },
        makeZoomable(createPointLayer('rows', { color, size: 34 }, encoding), `${field}Zoom`),
        createPointLayer(
          'chosen',
          { filled: false, color: theme.text, size: 170, strokeWidth: 1.5 },
          encoding,
        ),
        ...guides,
      ],
    };
  };
  const panels = [
    createPanel('fit', fitName, [createRuleLayer('cut', 'y', context)]),
    createPanel('connectivity', connectivityName, []),
  ];
  const getTooltip = (row: number): Tooltip => ({
    title: trans.__('Power %1', formatInteger(rows.power[row])),
    rows: [
      [fitName, formatFixed(rows.fit[row], 3)],
      [connectivityName, formatSignificant(rows.meanConnectivity[row])],
    ],
  });
  return {
    title: trans.__('Soft threshold'),
    legend: [
      {
        label: trans.__('Power used: %1', formatSignificant(chosen)),
        color: theme.text,
        glyph: 'ring',
      },
    ],
    body: { library: 'vega', spec: createPanelChart(context, datasets, panels), getTooltip },
    caption: [
      trans.__('A power qualifies where the fit passes the dashed line, at %1.', formatFixed(cut)),
    ],
  };
}

export const softThresholdKind = defineFigureKind({
  name: 'softThreshold',
  label: 'Power',
  layout: 'full',
  format: softThresholdFormat,
  draw: drawSoftThreshold,
});
