// The fraction of pairs that are links, by distance from the transcription start site.
import { range } from 'd3-array';
import {
  createNumericAxis,
  createSingleChart,
  getScatterHeight,
} from '../../../figures/charts/builders';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatInteger, formatSignificant } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { LinksOutput } from '../types';

/** An odd number, so that one bin is centered on the transcription start site. */
const BIN_COUNT = 21;

const distanceFormat = f.record({
  window: f.integer,
  /** Bins of equal width from `-window` to `window`. */
  bins: f.table({ pairs: f.integers, links: f.integers }, 101),
});

type DistanceData = f.Infer<typeof distanceFormat>;

export function createDistanceFigure({ table, window, fdr }: LinksOutput): Figure<DistanceData> {
  const bins = { pairs: new Float64Array(BIN_COUNT), links: new Float64Array(BIN_COUNT) };
  table.distance.forEach((distance, row) => {
    const bin = Math.min(
      Math.floor(((distance + window) / (2 * window)) * BIN_COUNT),
      BIN_COUNT - 1,
    );
    bins.pairs[bin]++;
    if (table.q_value[row] < fdr) bins.links[bin]++;
  });
  return distanceKind.create({ window, bins });
}

function drawDistance({ window, bins }: DistanceData, context: RenderContext): Drawing {
  const { trans, theme } = context;
  const getEdge = (bin: number) => (((2 * bin) / bins.pairs.length - 1) * window) / 1000;
  const bars = range(bins.pairs.length).map(row => ({
    row,
    from: getEdge(row),
    to: getEdge(row + 1),
    percent: (100 * bins.links[row]) / Math.max(bins.pairs[row], 1),
  }));
  const spec = createSingleChart(
    context,
    Math.round(0.6 * getScatterHeight(context)),
    { bars },
    {
      layer: [
        {
          data: { name: 'bars' },
          mark: { type: 'rect', color: getPalette(theme).series[0], stroke: theme.background },
          encoding: {
            x: createNumericAxis(
              'from',
              trans.__('Distance from the TSS (kb)'),
              {},
              { grid: false },
            ),
            x2: { field: 'to' },
            y: createNumericAxis('percent', trans.__('Pairs linked (%)'), {
              zero: true,
              padding: 0,
              nice: true,
            }),
            y2: { datum: 0 },
          },
        },
      ],
    },
  );
  const getTooltip = (row: number): Tooltip => ({
    title: trans.__(
      '%1 to %2 kb',
      formatSignificant(bars[row].from),
      formatSignificant(bars[row].to),
    ),
    rows: [
      [trans.__('Links'), formatInteger(bins.links[row])],
      [trans.__('Pairs'), formatInteger(bins.pairs[row])],
    ],
  });
  return {
    title: trans.__('Links by distance'),
    legend: [],
    body: { library: 'vega', spec, getTooltip },
    caption: [
      trans.__(
        'The test does not use distance, so a maximum at the transcription start site (TSS) is independent evidence for the links.',
      ),
    ],
  };
}

export const distanceKind = defineFigureKind({
  name: 'linkDistance',
  label: 'Distance',
  layout: 'flexible',
  format: distanceFormat,
  draw: drawDistance,
});
