import { bisectRight } from 'd3-array';
import {
  createNumericAxis,
  createPointLayer,
  createSingleChart,
  getScatterHeight,
  type Layer,
  makeZoomable,
} from '../../../figures/charts/builders';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed, formatInteger } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { InteractionEnrichment } from '../types';

const interactionsFormat = f.record({
  /** The cumulative number of known interactions up to each rank. */
  curve: f.table({ rank: f.integers, found: f.integers }),
  pairs: f.integer,
  expected: f.number,
});

export type InteractionsData = f.Infer<typeof interactionsFormat>;

const CURVE_POINTS = 200;

export function createInteractionsFigure({
  table,
  n_pairs,
  expected,
}: InteractionEnrichment): Figure<InteractionsData> {
  const steps = Math.min(n_pairs, CURVE_POINTS);
  const rank = Float64Array.from({ length: steps + 1 }, (_, step) =>
    Math.round((step * n_pairs) / steps),
  );
  const found = rank.map(last => bisectRight(table.rank, last));
  return interactionsKind.create({ curve: { rank, found }, pairs: n_pairs, expected });
}

function drawInteractions(
  { curve, pairs, expected }: InteractionsData,
  context: RenderContext,
): Drawing {
  const { trans, theme } = context;
  const [color] = getPalette(theme).series;
  const getExpectedCount = (rank: number) => (expected * rank) / pairs;
  const datasets = {
    found: Array.from(curve.rank, (x, row) => ({ row, x, y: curve.found[row] })),
    expected: [0, pairs].map(x => ({ x, y: getExpectedCount(x) })),
  };
  const createCurveLayer = (name: string, color: string): Layer => ({
    data: { name },
    mark: { type: 'line', color, clip: true },
  });
  const spec = createSingleChart(context, Math.min(getScatterHeight(context), 220), datasets, {
    encoding: {
      x: createNumericAxis(
        'x',
        trans.__('Most correlated gene pairs'),
        { padding: 0 },
        { format: ',d' },
      ),
      y: createNumericAxis('y', trans.__('Known interactions'), { padding: 4 }, { tickMinStep: 1 }),
    },
    // Invisible points provide the tooltips.
    layer: [
      makeZoomable(createCurveLayer('expected', theme.axis)),
      createCurveLayer('found', color),
      createPointLayer('found', { opacity: 0 }),
    ],
  });
  const getTooltip = (row: number): Tooltip => ({
    title: trans.__('The top %1 pairs', formatInteger(curve.rank[row])),
    rows: [
      [trans.__('Found'), formatInteger(curve.found[row])],
      [trans.__('Expected by chance'), formatFixed(getExpectedCount(curve.rank[row]), 1)],
    ],
  });
  return {
    title: trans.__('Interactions among the top pairs'),
    legend: [
      { label: trans.__('Found'), color: color, glyph: 'line' },
      { label: trans.__('Expected by chance'), color: theme.axis, glyph: 'line' },
    ],
    body: { library: 'vega', spec, getTooltip },
    caption: [],
  };
}

export const interactionsKind = defineFigureKind({
  name: 'interactions',
  layout: 'half',
  format: interactionsFormat,
  draw: drawInteractions,
});
