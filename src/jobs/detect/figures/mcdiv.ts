import { extent, range } from 'd3-array';
import { describeDownsampling } from '../../../figures/captions';
import {
  createCountAxis,
  createNumericAxis,
  createPointLayer,
  createSingleChart,
  getScatterHeight,
  type Layer,
  makeZoomable,
} from '../../../figures/charts/builders';
import {
  type FigureLimits,
  sampleEvenly,
  takeNumbers,
  takeStrings,
} from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatInteger, formatSignificant, type Translator } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { DetectOutput, Verdict } from '../types';
import {
  createVerdictEntry,
  createVerdictLayers,
  DUBIOUS,
  getVerdictName,
  takeVerdictCodes,
  VERDICTS,
} from './verdicts';

const mcdivFormat = f.record({
  /** Whether thresholds depend on size alone. Otherwise each metacell has its own. */
  pooled: f.boolean,
  metacells: f.table({
    label: f.strings,
    size: f.integers,
    mcdiv: f.preciseNumbers,
    threshold: f.preciseNumbers,
    pValue: f.numbers,
    verdict: f.integers,
  }),
  nulls: f.table({ size: f.integers, mcdiv: f.preciseNumbers }),
  totalTrustworthy: f.integer,
  totalDubious: f.integer,
  totalUntested: f.integer,
  totalNulls: f.integer,
  /** How many of the untested metacells lack power. They are drawn. */
  totalNoPower: f.optional(f.integer),
});

export type McDivData = f.Infer<typeof mcdivFormat>;

export function createMcDivFigure(
  { table, nulls, rule }: DetectOutput,
  limits: FigureLimits,
): Figure<McDivData> {
  // A metacell that is untested for lack of power has a statistic and a threshold.
  const tested = range(table.metacell.length).filter(row => !Number.isNaN(table.threshold[row]));
  const rows = sampleEvenly(tested.length, limits.points).map(index => tested[index]);
  // A sweep pools the draws of all its partitions, and those of other sizes would stretch the axis.
  const [minSize = 0, maxSize = 0] = extent(tested, row => table.size[row]);
  const drawsInRange = range(nulls.size.length).filter(
    draw => nulls.size[draw] >= minSize && nulls.size[draw] <= maxSize,
  );
  const draws = sampleEvenly(drawsInRange.length, limits.nullDraws).map(
    index => drawsInRange[index],
  );
  const countVerdict = (verdict: Verdict) =>
    table.verdict.filter(value => value === verdict).length;
  return mcdivKind.create({
    pooled: rule !== 'calibrated',
    metacells: {
      label: takeStrings(table.metacell, rows),
      size: takeNumbers(table.size, rows),
      mcdiv: takeNumbers(table.mcdiv, rows),
      threshold: takeNumbers(table.threshold, rows),
      pValue: takeNumbers(table.p_value, rows),
      verdict: takeVerdictCodes(table.verdict, rows),
    },
    nulls: { size: takeNumbers(nulls.size, draws), mcdiv: takeNumbers(nulls.mcdiv, draws) },
    totalTrustworthy: countVerdict('trustworthy'),
    totalDubious: countVerdict('dubious'),
    totalUntested: countVerdict('untested'),
    totalNulls: drawsInRange.length,
    totalNoPower: tested.filter(row => table.verdict[row] === 'untested').length,
  });
}

/** Horizontal jitter, without which the metacells of a size would hide its draws. */
const getJitter = (draw: number) => 0.6 * (((draw * 0.618034) % 1) - 0.5);

/** The maximum number of per-metacell threshold marks, which limits overplotting. */
const MAX_DASHES = 600;

function getThresholdPoints({ pooled, metacells: { size, threshold } }: McDivData): object[] {
  const all = Array.from(size, (x, row) => ({ x, y: threshold[row] }));
  if (pooled) return [...new Map(all.map(point => [point.x, point])).values()];
  return sampleEvenly(all.length, MAX_DASHES).map(row => all[row]);
}

function createThresholdLayer({ pooled }: McDivData, color: string): Layer {
  if (!pooled) {
    const dash = { shape: 'stroke', filled: false, size: 40, strokeWidth: 1, opacity: 0.55 };
    return createPointLayer('thresholds', { ...dash, color });
  }
  return {
    data: { name: 'thresholds' },
    mark: { type: 'line', color, strokeWidth: 1.5, clip: true },
  };
}

function createTooltip({ metacells }: McDivData, row: number, trans: Translator): Tooltip {
  return {
    title: metacells.label[row],
    rows: [
      [trans.__('Verdict'), getVerdictName(metacells.verdict[row], trans)],
      [trans.__('Cells'), formatInteger(metacells.size[row])],
      ['mcDiv', formatSignificant(metacells.mcdiv[row], 4)],
      [trans.__('Threshold'), formatSignificant(metacells.threshold[row], 4)],
      [trans.__('p-value'), formatSignificant(metacells.pValue[row], 2)],
    ],
    selects: { metacell: metacells.label[row] },
  };
}

function createCaption(figure: McDivData, trans: Translator): string[] {
  const { metacells, nulls, totalTrustworthy, totalDubious, totalUntested, totalNulls } = figure;
  const noPowerCount = figure.totalNoPower ?? 0;
  const hiddenCount = totalUntested - noPowerCount;
  return [
    figure.pooled
      ? trans.__('A metacell above the threshold for its size is dubious.')
      : trans.__('A metacell above its own threshold is dubious.'),
    ...describeDownsampling(
      metacells.label.length,
      totalTrustworthy + totalDubious + noPowerCount,
      trans.__('metacells'),
      trans,
    ),
    ...(figure.pooled
      ? []
      : describeDownsampling(MAX_DASHES, metacells.label.length, trans.__('thresholds'), trans)),
    ...describeDownsampling(nulls.size.length, totalNulls, trans.__('null draws'), trans),
    ...(noPowerCount
      ? [trans.__('An untested metacell is too small or shallow for a mixture to be flagged.')]
      : []),
    ...(hiddenCount ? [trans.__('Untested, and not drawn: %1.', formatInteger(hiddenCount))] : []),
  ];
}

function drawMcDiv(figure: McDivData, context: RenderContext): Drawing {
  const { theme, trans } = context;
  const { metacells, nulls } = figure;
  const { faint } = getPalette(theme);
  const marked = createVerdictLayers(metacells, metacells.size, metacells.mcdiv, context);
  const datasets = {
    ...marked.datasets,
    nulls: Array.from(nulls.size, (size, draw) => ({
      x: size + getJitter(draw),
      y: nulls.mcdiv[draw],
    })),
    thresholds: getThresholdPoints(figure),
  };
  const draws = makeZoomable(createPointLayer('nulls', { color: faint, size: 9, opacity: 0.6 }));
  const thresholds = createThresholdLayer(figure, theme.text);
  const spec = createSingleChart(context, getScatterHeight(context), datasets, {
    encoding: {
      x: createCountAxis('x', trans.__('Cells in the metacell'), metacells.size),
      y: createNumericAxis('y', 'mcDiv'),
    },
    // A threshold line is drawn over the points, and per-metacell marks under them.
    layer: figure.pooled
      ? [draws, ...marked.layers, thresholds]
      : [draws, thresholds, ...marked.layers],
  });
  return {
    title: trans.__('mcDiv against size'),
    legend: [
      createVerdictEntry(0, context, figure.totalTrustworthy),
      createVerdictEntry(DUBIOUS, context, figure.totalDubious),
      ...(figure.totalNoPower
        ? [createVerdictEntry(VERDICTS.indexOf('untested'), context, figure.totalNoPower)]
        : []),
      { label: trans.__('Null draws'), color: faint, glyph: 'dot' },
      { label: trans.__('Threshold'), color: theme.text, glyph: 'line' },
    ],
    body: { library: 'vega', spec, getTooltip: row => createTooltip(figure, row, trans) },
    caption: createCaption(figure, trans),
  };
}

export const mcdivKind = defineFigureKind({
  name: 'mcdiv',
  label: 'mcDiv',
  layout: 'half',
  format: mcdivFormat,
  draw: drawMcDiv,
});
