// Builders of Vega-Lite specs. User text appears only in data or in a parameter's value, which Vega
// does not evaluate, and never in a field name or an expression.
import { extent, max, range } from 'd3-array';
import type { TopLevelSpec } from 'vega-lite';
import type { RenderContext } from '../drawing';
import { estimateTextWidth, truncateToWidth } from '../text';
import { FONT_SIZE } from '../theme';

type Layered = Extract<TopLevelSpec, { layer: unknown }>;
export type Layer = Layered['layer'][number];
export type Encoding = NonNullable<Extract<Layer, { mark: unknown }>['encoding']>;
export type Datasets = Record<string, object[]>;
type Position = NonNullable<Encoding['x']>;

/** One pair of axes and its layers. */
export interface Panel {
  readonly title?: string;
  /** The encoding that all layers share. */
  readonly encoding?: Encoding;
  readonly layer: Layer[];
}

const MIN_PLOT_HEIGHT = 60;
const PADDING = { left: 2, top: 6, right: 8, bottom: 4 };

function createConfig({ theme, width }: RenderContext): TopLevelSpec['config'] {
  const { font, text, mutedText, axis, grid } = theme;
  return {
    font,
    // The figure has an accessible name. A name on every point would only enlarge the SVG.
    aria: false,
    view: { stroke: null },
    title: { color: text, fontSize: FONT_SIZE, fontWeight: 600, anchor: 'start', frame: 'group' },
    text: { color: text, fontSize: FONT_SIZE - 1 },
    axis: {
      domainColor: axis,
      tickColor: axis,
      tickSize: 3,
      gridColor: grid,
      labelColor: mutedText,
      labelFontSize: FONT_SIZE - 1,
      labelLimit: Math.min(0.45 * width, 180),
      labelSeparation: 4,
      titleColor: text,
      titleFontSize: FONT_SIZE,
      titleFontWeight: 400,
    },
  };
}

function createBaseSpec(
  context: RenderContext,
  datasets: Datasets,
  names: Record<string, (string | string[])[]>,
) {
  const params = Object.entries(names).map(([name, value]) => ({ name, value }));
  const config = createConfig(context);
  return { background: 'transparent', padding: PADDING, config, params, datasets };
}

/** Creates a chart of the full width. `names` holds the labels of `createCategoryAxis` fields. */
export function createSingleChart(
  context: RenderContext,
  height: number,
  datasets: Datasets,
  panel: Panel,
  names: Record<string, (string | string[])[]> = {},
): TopLevelSpec {
  const autosize = { type: 'fit-x', contains: 'padding' } as const;
  return {
    ...createBaseSpec(context, datasets, names),
    autosize,
    width: context.width,
    height,
    ...panel,
  };
}

const MIN_PANEL_WIDTH = 170;
const AXIS_WIDTH = 38;
const GAP = 12;

/** Creates a row of `panels`, which wraps if the width is too small. Their y axes have no title. */
export function createPanelChart(
  context: RenderContext,
  datasets: Datasets,
  panels: Panel[],
): TopLevelSpec {
  const columns = Math.max(Math.min(Math.floor(context.width / MIN_PANEL_WIDTH), panels.length), 1);
  const availableWidth = context.width - PADDING.left - PADDING.right;
  const width = Math.floor(availableWidth / columns) - AXIS_WIDTH - (columns > 1 ? GAP : 6);
  const naturalHeight = Math.min(width * (columns > 1 ? 0.7 : 0.5), 160);
  const extraHeight = (context.extraHeight ?? 0) / Math.ceil(panels.length / columns);
  const height = Math.round(Math.max(naturalHeight + extraHeight, MIN_PLOT_HEIGHT));
  const concat = panels.map(({ title, ...panel }) => ({
    ...panel,
    ...(title && { title: { text: title, limit: width } }),
    width,
    height,
  }));
  return { ...createBaseSpec(context, datasets, {}), columns, spacing: GAP, concat };
}

const ROW_PANEL = { minWidth: 140, rowHeight: 15, minRowHeight: 10, maxLabelFraction: 0.3 };

/**
 * A grid of panels whose y axis is the category axis of `rows.field`. `createPanel` is called for
 * each index, and only the panels of the first column show the labels.
 */
export function createRowPanelChart(
  context: RenderContext,
  datasets: Datasets,
  rows: { field: string; names: string[] },
  panelCount: number,
  createPanel: (index: number, hasLabels: boolean) => Panel,
): TopLevelSpec {
  const maxLabelWidth = Math.min(ROW_PANEL.maxLabelFraction * context.width, 160);
  const names = rows.names.map(name => truncateToWidth(name, maxLabelWidth, FONT_SIZE - 1));
  const labelWidth = max(names, name => estimateTextWidth(name, FONT_SIZE - 1))! + GAP;
  const availableWidth = context.width - PADDING.left - PADDING.right - labelWidth;
  const columns = Math.max(
    Math.min(Math.floor(availableWidth / ROW_PANEL.minWidth), panelCount),
    1,
  );
  const width = Math.floor((availableWidth + GAP) / columns) - GAP - 4;
  const extraHeight = (context.extraHeight ?? 0) / Math.ceil(panelCount / columns);
  const height = Math.round(
    Math.max(
      ROW_PANEL.rowHeight * names.length + extraHeight,
      ROW_PANEL.minRowHeight * names.length,
    ),
  );
  const concat = range(panelCount).map(index => {
    const { title, ...panel } = createPanel(index, index % columns === 0);
    return { ...panel, title: { text: title ?? '', limit: width }, width, height };
  });
  const base = createBaseSpec(context, datasets, { [`${rows.field}Names`]: names });
  return { ...base, columns, spacing: GAP, align: 'each', concat };
}

/** Returns the height of a scatter plot of the context's width, including `extraHeight`. */
export function getScatterHeight(
  { width, extraHeight = 0 }: RenderContext,
  maxHeight = 300,
): number {
  const naturalHeight = Math.min(Math.max(width * 0.68, 170), maxHeight);
  return Math.round(Math.max(naturalHeight + extraHeight, MIN_PLOT_HEIGHT));
}

/** Creates a quantitative axis whose domain is the extent of the data. */
export function createNumericAxis(
  field: string,
  title: string | null,
  scale: object = {},
  axis: object = {},
): Position {
  return {
    field,
    type: 'quantitative',
    scale: { zero: false, nice: false, padding: 8, ...scale },
    axis: { title, tickCount: 5, ...axis },
  };
}

const ROUND_COUNTS = range(7).flatMap(decade => [1, 2, 3, 5].map(step => step * 10 ** decade));

/** Creates an axis for `counts`. It is logarithmic if they span at least a factor of four. */
export function createCountAxis(
  field: string,
  title: string,
  counts: Float64Array,
  scale: object = {},
): Position {
  const [low = 1, high = 1] = extent(counts);
  const axis = { format: ',~r', grid: false, labelOverlap: 'greedy', labelFlush: true };
  if (low <= 0 || high < 4 * low)
    return createNumericAxis(field, title, scale, { ...axis, tickMinStep: 1 });
  return createNumericAxis(
    field,
    title,
    { type: 'log', ...scale },
    { ...axis, tickCount: 30, values: ROUND_COUNTS },
  );
}

/** Creates an ordinal axis. `field` holds indices into the chart's list `<field>Names`. */
export function createCategoryAxis(field: string, axis: object = {}): Position {
  const labelExpr = `${field}Names[datum.value]`;
  return {
    field,
    type: 'ordinal',
    axis: { title: null, ticks: false, labelPadding: 4, labelExpr, ...axis },
  };
}

/** Enables zooming with the wheel and panning by dragging in the panel that contains `layer`. */
export function makeZoomable(
  layer: Layer,
  name = 'zoom',
  encodings: ('x' | 'y')[] = ['x', 'y'],
): Layer {
  return {
    ...layer,
    params: [{ name, select: { type: 'interval', encodings }, bind: 'scales' }],
  } as Layer;
}

/** Encodes the value of `field` without a scale. */
export const encodeLiteral = (field: string) =>
  ({ field, type: 'nominal', scale: null, legend: null }) as const;

/** Creates a layer of filled symbols for the dataset `name`. */
export function createPointLayer(name: string, style: object, encoding: Encoding = {}): Layer {
  return {
    data: { name },
    mark: { type: 'point', filled: true, clip: true, opacity: 1, ...style },
    encoding,
  };
}

/** Creates a ring around each datum of the dataset `selected`. */
export function createSelectionLayer({ theme }: RenderContext, encoding: Encoding = {}): Layer {
  return createPointLayer(
    'selected',
    { filled: false, color: theme.text, size: 280, strokeWidth: 2 },
    encoding,
  );
}

/** Returns a symbol area that decreases with `count`, to limit overplotting. */
export function getSymbolArea(count: number, { width }: RenderContext): number {
  return Math.round(Math.min(Math.max((width * 30) / Math.max(count, 1), 12), 42));
}

/** Creates a dashed line across the panel at the field `at` of the dataset `name`. */
export function createRuleLayer(name: string, channel: 'x' | 'y', { theme }: RenderContext): Layer {
  return {
    data: { name },
    mark: { type: 'rule', color: theme.mutedText, strokeDash: [3, 3], clip: true },
    encoding: { [channel]: { field: 'at', type: 'quantitative' } },
  };
}
