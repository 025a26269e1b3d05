import { describeDownsampling } from '../../../figures/captions';
import {
  createNumericAxis,
  createSingleChart,
  getScatterHeight,
  makeZoomable,
} from '../../../figures/charts/builders';
import { sampleEvenly, SCREEN_LIMITS, takeStrings } from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed, truncateText } from '../../../figures/text';
import {
  createVerdictEntry,
  createVerdictLayers,
  DUBIOUS,
  getVerdictName,
  takeVerdictCodes,
  VERDICTS,
} from '../../detect/figures/verdicts';
import type { Comparison } from '../types';

const pairFormat = f.record({
  geneX: f.string,
  geneY: f.string,
  condition: f.string,
  metacells: f.table({ label: f.strings, x: f.numbers, y: f.numbers, verdict: f.integers }),
  rAll: f.number,
  rTrustworthy: f.number,
  totalMetacells: f.integer,
});

export type PairData = f.Infer<typeof pairFormat>;

/** The scatter of two genes over the metacells of one condition, or null if either is unknown. */
export function createPairFigure(
  { genes, metacells, verdicts, correlations }: Comparison,
  [geneX, geneY]: readonly [string, string],
  level = 0,
  limits = SCREEN_LIMITS,
): Figure<PairData> | null {
  const [x, y] = [genes.indexOf(geneX), genes.indexOf(geneY)];
  if (x < 0 || y < 0 || !correlations[level]) return null;
  const { condition, all, trustworthy, profiles } = correlations[level];
  const rows = sampleEvenly(profiles.metacell.length, limits.points);
  const metacellIndices = rows.map(row => profiles.metacell[row]);
  const getExpression = (gene: number) =>
    Float64Array.from(rows, row => profiles.values[row * genes.length + gene]);
  return pairKind.create({
    geneX,
    geneY,
    condition: condition ?? '',
    metacells: {
      label: takeStrings(metacells, metacellIndices),
      x: getExpression(x),
      y: getExpression(y),
      verdict: takeVerdictCodes(verdicts, metacellIndices),
    },
    rAll: all[x * genes.length + y],
    rTrustworthy: trustworthy[x * genes.length + y],
    totalMetacells: profiles.metacell.length,
  });
}

function drawPair(figure: PairData, context: RenderContext): Drawing {
  const { trans } = context;
  const { geneX, geneY, condition, metacells } = figure;
  const {
    datasets,
    layers: [first, ...rest],
  } = createVerdictLayers(metacells, metacells.x, metacells.y, context);
  const spec = createSingleChart(context, getScatterHeight(context), datasets, {
    encoding: {
      x: createNumericAxis('x', truncateText(geneX, 24)),
      y: createNumericAxis('y', truncateText(geneY, 24)),
    },
    layer: [makeZoomable(first), ...rest],
  });
  const getTooltip = (row: number): Tooltip => ({
    title: metacells.label[row],
    rows: [
      [trans.__('Verdict'), getVerdictName(metacells.verdict[row], trans)],
      [geneX, formatFixed(metacells.x[row])],
      [geneY, formatFixed(metacells.y[row])],
    ],
    selects: { metacell: metacells.label[row] },
  });
  const title = trans.__('%1 against %2', geneY, geneX);
  return {
    title: condition ? `${title} (${condition})` : title,
    legend: [...VERDICTS.keys()]
      .filter(verdict => metacells.verdict.includes(verdict))
      .map(verdict => createVerdictEntry(verdict, context)),
    body: { library: 'vega', spec, getTooltip },
    caption: [
      // The drawn sample can omit every dubious metacell.
      metacells.verdict.includes(DUBIOUS) || metacells.label.length < figure.totalMetacells
        ? trans.__(
            'Log-normalized expression. r is %1 on all metacells, and %2 without the dubious ones.',
            formatFixed(figure.rAll),
            formatFixed(figure.rTrustworthy),
          )
        : trans.__('Log-normalized expression. r is %1.', formatFixed(figure.rAll)),
      ...describeDownsampling(
        metacells.label.length,
        figure.totalMetacells,
        trans.__('metacells'),
        trans,
      ),
    ],
  };
}

export const pairKind = defineFigureKind({
  name: 'pair',
  layout: 'half',
  format: pairFormat,
  draw: drawPair,
});
