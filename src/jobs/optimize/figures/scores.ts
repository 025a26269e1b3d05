import {
  createCountAxis,
  createNumericAxis,
  createPanelChart,
  createPointLayer,
  createSelectionLayer,
  encodeLiteral,
  makeZoomable,
  type Panel,
} from '../../../figures/charts/builders';
import {
  type Drawing,
  type Glyph,
  GLYPHS,
  type LegendEntry,
  type RenderContext,
  type Tooltip,
} from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import {
  formatFixed,
  formatInteger,
  formatSignificant,
  type Translator,
} from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { ScoreTable } from '../types';

const scoresFormat = f.record({
  rows: f.table(
    {
      method: f.strings,
      gamma: f.numbers,
      metacells: f.integers,
      score: f.numbers,
      dubRate: f.numbers,
      zeroRate: f.numbers,
      nearBest: f.integers,
    },
    5000,
  ),
  bestRow: f.integer,
  /** One value per row. Absent if it does not lower any Score. */
  untestedRate: f.optional(f.numbers),
});

export type ScoresData = f.Infer<typeof scoresFormat>;

/** The Score curves. A sweep that is still running has no best row. */
export function createScoresFigure(
  scores: ScoreTable,
  bestRow = -1,
  isUntestedScored = false,
): Figure<ScoresData> {
  const hasUntested = isUntestedScored && scores.untested_rate?.some(rate => rate > 0);
  return scoresKind.create({
    rows: {
      method: scores.method,
      gamma: scores.gamma,
      metacells: Float64Array.from(scores.n_metacells),
      score: scores.score,
      dubRate: scores.dub_rate,
      zeroRate: scores.zero_rate,
      nearBest: Float64Array.from(scores.near_best),
    },
    bestRow,
    ...(hasUntested && { untestedRate: scores.untested_rate }),
  });
}

const SHAPES: Glyph[] = ['circle', 'square', 'diamond', 'triangle-up', 'triangle-down', 'cross'];

function listRates({ rows, untestedRate }: ScoresData) {
  return [
    { field: 'score', title: 'Score', values: rows.score },
    { field: 'dubRate', title: 'DubRate', values: rows.dubRate },
    ...(untestedRate
      ? [{ field: 'untestedRate', title: 'UntestedRate', values: untestedRate }]
      : []),
    { field: 'zeroRate', title: 'ZeroRate', values: rows.zeroRate },
  ];
}

function createMethodEntries({ rows }: ScoresData, { theme }: RenderContext): LegendEntry[] {
  const { series } = getPalette(theme);
  return [...new Set(rows.method)].map((label, index) => ({
    label,
    color: series[index % series.length],
    glyph: SHAPES[index % SHAPES.length],
  }));
}

function createPanel(
  field: string,
  title: string,
  gammas: Float64Array,
  context: RenderContext,
): Panel {
  const { theme, trans } = context;
  const color = { color: encodeLiteral('color') };
  const y = createNumericAxis(field, null, { padding: 14 });
  const size = new Set(gammas).size > 30 ? 12 : 34;
  const rule = {
    type: 'rule',
    color: theme.mutedText,
    strokeDash: [3, 3] as number[],
    clip: true,
  } as const;
  const star = {
    shape: GLYPHS.star,
    size: 330,
    fill: theme.text,
    stroke: theme.background,
    strokeWidth: 1,
  };
  return {
    title,
    encoding: { x: createCountAxis('gamma', trans.__('Gamma'), gammas, { padding: 11 }) },
    layer: [
      { data: { name: 'selected' }, mark: rule },
      {
        data: { name: 'rows' },
        mark: { type: 'line', strokeWidth: 1.5, clip: true },
        encoding: { y, ...color, detail: { field: 'method' } },
      },
      createPointLayer(
        'nearBest',
        { filled: false, size: size * 4, strokeWidth: 1, color: theme.text },
        { y },
      ),
      makeZoomable(
        createPointLayer('rows', { size }, { y, ...color, shape: encodeLiteral('shape') }),
        `${field}Zoom`,
      ),
      createPointLayer('best', star, { y }),
      createSelectionLayer(context, { y }),
    ],
  };
}

function createTooltip(figure: ScoresData, row: number, trans: Translator): Tooltip {
  const { rows, bestRow } = figure;
  return {
    title: row === bestRow ? trans.__('%1 (best)', rows.method[row]) : rows.method[row],
    rows: [
      [trans.__('Gamma'), formatSignificant(rows.gamma[row])],
      [trans.__('Metacells'), formatInteger(rows.metacells[row])],
      ...listRates(figure).map(({ title, values }): [string, string] => [
        title,
        formatFixed(values[row], 3),
      ]),
    ],
    selects: { row },
  };
}

function drawScores(figure: ScoresData, context: RenderContext): Drawing {
  const { rows, bestRow } = figure;
  const { theme, trans } = context;
  const methods = createMethodEntries(figure, context);
  const all = rows.method.map((name, row) => {
    const method = methods.findIndex(({ label }) => label === name);
    const { color, glyph: shape } = methods[method];
    const rates = Object.fromEntries(
      listRates(figure).map(({ field, values }) => [field, values[row]]),
    );
    return { row, method, color, shape, gamma: rows.gamma[row], ...rates };
  });
  const datasets = {
    rows: all,
    best: all.filter(({ row }) => row === bestRow),
    nearBest: all.filter(({ row }) => rows.nearBest[row] && row !== bestRow),
    selected: all.filter(({ row }) => row === context.selected.row),
  };
  const panels = listRates(figure).map(({ field, title }) =>
    createPanel(field, title, rows.gamma, context),
  );
  const legend = [...methods];
  if (datasets.best.length) {
    const label = trans.__('Best: gamma %1', formatSignificant(rows.gamma[bestRow]));
    legend.push({ label, color: theme.text, glyph: 'star' });
  }
  if (datasets.nearBest.length) {
    legend.push({ label: trans.__('Nearly as good'), color: theme.text, glyph: 'ring' });
  }
  return {
    title: trans.__('Score over gamma'),
    legend,
    body: {
      library: 'vega',
      spec: createPanelChart(context, datasets, panels),
      getTooltip: row => createTooltip(figure, row, trans),
    },
    caption: [
      trans.__(
        'Score falls with DubRate, the fraction of cells in dubious metacells, and with ZeroRate, the fraction of zeros.',
      ),
      ...(figure.untestedRate
        ? [trans.__('Cells in untested metacells lower it as dubious ones do.')]
        : []),
    ],
  };
}

export const scoresKind = defineFigureKind({
  name: 'scores',
  layout: 'full',
  format: scoresFormat,
  draw: drawScores,
});
