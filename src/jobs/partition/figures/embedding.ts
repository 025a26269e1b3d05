import type { Data, Layout } from 'plotly.js';
import { describeDownsampling } from '../../../figures/captions';
import type { Drawing, LegendEntry, RenderContext, Tooltip } from '../../../figures/drawing';
import { defineFigureKind } from '../../../figures/figure';
import { createBaseLayout } from '../../../figures/plots/layout';
import { formatInteger, type Translator } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import { getVerdictName } from '../../detect/figures/verdicts';
import { createColorKey, formatColorValue } from './embedding-colors';
import { type EmbeddingData, embeddingFormat } from './embedding-format';
import {
  computeDiameters,
  computeViewport,
  drawMarks,
  UNITS_PER_PIXEL,
  type Viewport,
  wrapInSvg,
} from './embedding-marks';

const KEEP_SIZE = '<style>path{vector-effect:non-scaling-stroke}</style>';

/** The last image of each figure, which a change of selection reuses. */
const imageCache = new WeakMap<
  EmbeddingData,
  Pick<RenderContext, 'theme' | 'width'> & { url: string }
>();

function getImageUrl(figure: EmbeddingData, view: Viewport, context: RenderContext): string {
  const { theme, width } = context;
  const cached = imageCache.get(figure);
  if (cached?.theme === theme && cached.width === width) return cached.url;
  const svg = wrapInSvg(KEEP_SIZE + drawMarks(figure, view, context, 1), view);
  const url = `data:image/svg+xml;base64,${btoa(svg)}`;
  imageCache.set(figure, { theme, width, url });
  return url;
}

function createPlotlySpec(
  figure: EmbeddingData,
  view: Viewport,
  context: RenderContext,
): { data: Data[]; layout: Partial<Layout> } {
  const { label, x, y } = figure.metacells;
  const image = {
    ...({ xref: 'x', yref: 'y', sizing: 'stretch', layer: 'below' } as const),
    source: getImageUrl(figure, view, context),
    x: view.x[0],
    y: view.y[1],
    sizex: view.x[1] - view.x[0],
    sizey: view.y[1] - view.y[0],
  };
  const row = label.findIndex(name => name === context.selected.metacell);
  const ring = {
    symbol: 'circle-open',
    size: computeDiameters(figure, view)[row] + 9,
    color: context.theme.text,
    line: { width: 2 },
  };
  const data = [
    { type: 'scatter', mode: 'none', x, y, hoverinfo: 'none' },
    ...(row < 0
      ? []
      : [
          {
            type: 'scatter',
            mode: 'markers',
            x: [x[row]],
            y: [y[row]],
            marker: ring,
            hoverinfo: 'skip',
          },
        ]),
  ] as Data[];
  const axes = {
    xaxis: { visible: false, range: [...view.x] },
    yaxis: { visible: false, range: [...view.y] },
  } satisfies Partial<Layout>;
  return {
    data,
    layout: {
      ...createBaseLayout(context, view.height),
      ...axes,
      images: [image],
      hoverdistance: 16,
    },
  };
}

function createTooltip(
  { metacells: { label, size, verdict }, coloring }: EmbeddingData,
  row: number,
  trans: Translator,
): Tooltip {
  const rows: Tooltip['rows'] = [[trans.__('Cells'), formatInteger(size[row])]];
  if (verdict[row] >= 0) rows.unshift([trans.__('Verdict'), getVerdictName(verdict[row], trans)]);
  if (coloring) rows.push([coloring.name, formatColorValue(coloring, coloring.metacells[row])]);
  return { title: label[row], rows, selects: { metacell: label[row] } };
}

function createLegend(
  { metacells, coloring }: EmbeddingData,
  context: RenderContext,
): Pick<Drawing, 'legend' | 'colorScale'> {
  const { theme, trans } = context;
  const { faint, trustworthy, dubious } = getPalette(theme);
  const key = coloring ? createColorKey(coloring, context) : { legend: [] };
  const createEntry = (label: string, color: string, glyph: LegendEntry['glyph']): LegendEntry => ({
    label,
    color: coloring ? theme.mutedText : color,
    glyph,
  });
  const legend = [...key.legend];
  if (metacells.label.length > 0) {
    legend.push(
      createEntry(trans.__('Cells'), faint, 'dot'),
      createEntry(trans.__('Metacells'), trustworthy, 'circle'),
    );
  }
  if (metacells.verdict.some(verdict => verdict >= 0))
    legend.push(createEntry(trans.__('Dubious'), dubious, 'ring'));
  return { ...key, legend };
}

function describeMetacells({ metacells, coloring }: EmbeddingData, trans: Translator): string[] {
  if (metacells.label.length === 0) return [];
  const position = trans.__(
    'A metacell is at the centroid of its cells, and sized by their number.',
  );
  if (!coloring) return [position];
  return [
    position,
    coloring.type === 'category'
      ? trans.__('It has the color of their most frequent label.')
      : trans.__('It has the color of their mean.'),
  ];
}

function drawEmbedding(figure: EmbeddingData, context: RenderContext): Drawing {
  const { trans } = context;
  const { cells, metacells, coloring } = figure;
  const view = computeViewport(figure, context);
  const basis = figure.name === 'PC' ? trans.__('two PCs') : figure.name;
  return {
    title: coloring
      ? trans.__('%1 on %2', coloring.name, basis)
      : trans.__('Metacells on %1', basis),
    ...createLegend(figure, context),
    body: {
      library: 'plotly',
      toPlotly: () => createPlotlySpec(figure, view, context),
      toSvg: () => wrapInSvg(drawMarks(figure, view, context, UNITS_PER_PIXEL), view),
      getTooltip: (_, row) => createTooltip(figure, row as number, trans),
    },
    caption: [
      ...describeMetacells(figure, trans),
      ...describeDownsampling(
        metacells.label.length,
        figure.totalMetacells,
        trans.__('metacells'),
        trans,
      ),
      ...describeDownsampling(cells.x.length, figure.totalCells, trans.__('cells'), trans),
    ],
  };
}

export const embeddingKind = defineFigureKind({
  name: 'embedding',
  label: 'Map',
  layout: 'half',
  format: embeddingFormat,
  draw: drawEmbedding,
});
