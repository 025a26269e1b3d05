import { max, tickStep } from 'd3-array';
import {
  createNumericAxis,
  createPanelChart,
  type Layer,
  makeZoomable,
  type Panel,
} from '../../../figures/charts/builders';
import type { Drawing, LegendEntry, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatInteger, formatSignificant, type Translator } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { Verdict } from '../../detect/types';

const MAX_DISTRIBUTIONS = 6;

const histogramFormat = f.record({
  measure: f.oneOf('size', 'librarySize', 'purity'),
  /** The obs column from which the purity was computed. */
  column: f.string,
  bins: f.table({ from: f.numbers, to: f.numbers, count: f.integers, dubious: f.integers }, 100),
});

const distributionsFormat = f.record({ histograms: f.list(histogramFormat, MAX_DISTRIBUTIONS) });

export type DistributionsData = f.Infer<typeof distributionsFormat>;

export interface Metacells {
  readonly metacell: string[];
  readonly size: ArrayLike<number>;
  readonly library_size?: ArrayLike<number>;
  readonly verdict?: Verdict[];
}

export interface Purity {
  readonly column: string;
  readonly values: ArrayLike<number>;
}

type Bins = DistributionsData['histograms'][number]['bins'];

const TARGET_BIN_COUNT = 24;

function countInBins(
  values: ArrayLike<number>,
  verdicts: Verdict[],
  step: number,
  length: number,
): Bins {
  const count = new Float64Array(length);
  const dubious = new Float64Array(length);
  for (let row = 0; row < values.length; row++) {
    if (!Number.isFinite(values[row])) continue;
    // The epsilon keeps rounding errors from moving a value such as 0.15 to the bin below.
    const bin = Math.min(Math.floor(values[row] / step + 1e-9), length - 1);
    count[bin]++;
    if (verdicts[row] === 'dubious') dubious[bin]++;
  }
  const from = count.map((_, bin) => bin * step);
  return { from, to: from.map(edge => edge + step), count, dubious };
}

/** Bins start at 0 and have a round width, so that the variation is shown relative to the mean. */
function binCounts(values: ArrayLike<number>, verdicts: Verdict[]): Bins {
  const maxValue = max(Array.from(values).filter(Number.isFinite)) ?? 0;
  const step = Math.max(tickStep(0, maxValue || 1, TARGET_BIN_COUNT), 1);
  return countInBins(values, verdicts, step, Math.floor(maxValue / step) + 1);
}

export function createDistributionsFigure(
  table: Metacells,
  purities: Purity[] = [],
): Figure<DistributionsData> {
  const { size, library_size, verdict = [] } = table;
  const histograms: DistributionsData['histograms'] = [
    { measure: 'size', column: '', bins: binCounts(size, verdict) },
  ];
  if (library_size) {
    histograms.push({ measure: 'librarySize', column: '', bins: binCounts(library_size, verdict) });
  }
  for (const { column, values } of purities) {
    histograms.push({ measure: 'purity', column, bins: countInBins(values, verdict, 0.05, 20) });
  }
  return distributionsKind.create({ histograms: histograms.slice(0, MAX_DISTRIBUTIONS) });
}

type Histogram = DistributionsData['histograms'][number];

function getHistogramName({ measure, column }: Histogram, trans: Translator): string {
  if (measure === 'purity') return trans.__('Purity of %1', column);
  return measure === 'size' ? trans.__('Cells') : trans.__('Library size');
}

function createPanel(histogram: Histogram, name: string, { theme, trans }: RenderContext): Panel {
  const { trustworthy, dubious } = getPalette(theme);
  const labelExpr = `format(datum.value, '${histogram.measure === 'purity' ? '~r' : '~s'}')`;
  const createBars = (field: string, color: string): Layer => ({
    data: { name },
    mark: { type: 'rect', color, clip: true, x2Offset: -0.5 },
    encoding: {
      y: createNumericAxis(
        field,
        null,
        { zero: true, nice: true, padding: 0 },
        { format: ',d', tickCount: 4, tickMinStep: 1 },
      ),
      y2: { datum: 0 },
    },
  });
  return {
    encoding: {
      x: createNumericAxis(
        'from',
        getHistogramName(histogram, trans),
        { padding: 0 },
        { labelExpr, grid: false, titleLimit: 150 },
      ),
      x2: { field: 'to' },
    },
    layer: [
      makeZoomable(createBars('count', trustworthy), `${name}Zoom`, ['x']),
      createBars('dubious', dubious),
    ],
  };
}

function createTooltip(
  histogram: Histogram,
  bin: number,
  hasVerdicts: boolean,
  trans: Translator,
): Tooltip {
  const { from, to, count, dubious } = histogram.bins;
  const edges = [from[bin], histogram.measure === 'size' ? to[bin] - 1 : to[bin]];
  const span = [...new Set(edges)].map(edge => formatSignificant(edge, 4)).join(' – ');
  const rows: Tooltip['rows'] = [[trans.__('Metacells'), formatInteger(count[bin])]];
  if (hasVerdicts) rows.push([trans.__('Dubious'), formatInteger(dubious[bin])]);
  return { title: `${getHistogramName(histogram, trans)}: ${span}`, rows };
}

function drawDistributions({ histograms }: DistributionsData, context: RenderContext): Drawing {
  const { trans } = context;
  const { trustworthy, dubious } = getPalette(context.theme);
  const hasVerdicts = histograms.some(({ bins }) => bins.dubious.some(Boolean));
  const allBins = histograms.flatMap((histogram, index) =>
    Array.from(histogram.bins.from, (_, bin) => ({ histogram, index, bin })),
  );
  const bars = allBins.map(({ histogram: { measure, bins }, index, bin }, row) => {
    // Sizes are integers, so each bar is shifted to be centered on the sizes that it counts.
    const shift = measure === 'size' ? 0.5 : 0;
    const [from, to] = [bins.from[bin] - shift, bins.to[bin] - shift];
    return { row, index, from, to, count: bins.count[bin], dubious: bins.dubious[bin] };
  });
  const datasets = Object.fromEntries(
    histograms.map((_, index) => [`bins${index}`, bars.filter(bar => bar.index === index)]),
  );
  const panels = histograms.map((histogram, index) =>
    createPanel(histogram, `bins${index}`, context),
  );
  const getTooltip = (row: number) =>
    createTooltip(allBins[row].histogram, allBins[row].bin, hasVerdicts, trans);
  const legend: LegendEntry[] = [
    { label: trans.__('Not dubious'), color: trustworthy, glyph: 'square' },
    { label: trans.__('Dubious'), color: dubious, glyph: 'square' },
  ];
  const hasPurity = histograms.some(({ measure }) => measure === 'purity');
  return {
    title: hasPurity ? trans.__('Size, depth and purity') : trans.__('Size and depth'),
    legend: hasVerdicts ? legend : [],
    body: { library: 'vega', spec: createPanelChart(context, datasets, panels), getTooltip },
    caption: hasPurity
      ? [
          trans.__(
            "Purity is the fraction of a metacell's cells that have its most frequent label.",
          ),
        ]
      : [],
  };
}

export const distributionsKind = defineFigureKind({
  name: 'distributions',
  label: 'Sizes',
  layout: 'flexible',
  format: distributionsFormat,
  draw: drawDistributions,
});
