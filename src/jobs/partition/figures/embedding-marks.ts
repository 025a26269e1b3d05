// Draws the points of the embedding as SVG paths.
import { extent, flatGroup, mean, range } from 'd3-array';
import type { RenderContext } from '../../../figures/drawing';
import { renderElement, renderSvg } from '../../../figures/static/svg';
import { getPalette } from '../../../figures/theme';
import { DUBIOUS } from '../../detect/figures/verdicts';
import { getShade, getShadeColor } from './embedding-colors';
import type { EmbeddingData } from './embedding-format';

/** The size in pixels and the data ranges, at an equal scale on both axes. */
export interface Viewport {
  readonly width: number;
  readonly height: number;
  readonly x: [number, number];
  readonly y: [number, number];
}

const INSET = 12;

const RING_WIDTH = 1.5;

/** Overlapping discs in one path share an outline, so consecutive rows go to different paths. */
const BATCH_COUNT = 6;

/** Coordinates are integers in these units, which keeps paths short and accurate when zoomed. */
export const UNITS_PER_PIXEL = 20;

export function computeViewport(
  { cells, metacells, coloring }: EmbeddingData,
  { width, extraHeight = 0 }: RenderContext,
): Viewport {
  const naturalHeight = Math.min(Math.max(width * 0.76, 220), coloring ? 460 : 340);
  const height = Math.round(Math.max(naturalHeight + extraHeight, 80));
  const [x, y] = (['x', 'y'] as const).map(axis => {
    const [low = 0, high = 0] = extent(
      [...extent(cells[axis]), ...extent(metacells[axis])],
      value => value,
    );
    return { middle: (low + high) / 2, span: high - low };
  });
  const perPixel = Math.max(x.span / (width - 2 * INSET), y.span / (height - 2 * INSET)) || 1;
  const getDomain = (middle: number, pixels: number): [number, number] => [
    middle - (perPixel * pixels) / 2,
    middle + (perPixel * pixels) / 2,
  ];
  return { width, height, x: getDomain(x.middle, width), y: getDomain(y.middle, height) };
}

/** Returns diameters in steps of half a pixel. Area is proportional to the number of cells. */
export function computeDiameters(
  { metacells: { size } }: EmbeddingData,
  { width, height }: Viewport,
): Float64Array {
  const meanDiameter = Math.min(
    Math.max(0.26 * Math.sqrt((width * height) / size.length), 2.5),
    10,
  );
  const meanSize = mean(size) || 1;
  return size.map(
    cells =>
      Math.round(2 * Math.min(Math.max(meanDiameter * Math.sqrt(cells / meanSize), 2), 22)) / 2,
  );
}

/** Draws discs as the round caps of zero-length lines, whose size does not change with the zoom. */
function drawDiscs(
  points: EmbeddingData['cells'],
  rows: number[],
  view: Viewport,
  diameter: number,
  color: string,
): string {
  const perUnit = (UNITS_PER_PIXEL * view.width) / (view.x[1] - view.x[0]);
  let moves = '';
  for (const row of rows) {
    const x = Math.round((points.x[row] - view.x[0]) * perUnit);
    const y = Math.round((view.y[1] - points.y[row]) * perUnit);
    if (Number.isFinite(x + y)) moves += `M${x} ${y}h0`;
  }
  return renderElement('path', { d: moves, stroke: color, 'stroke-width': diameter });
}

function drawCells(
  { cells, coloring }: EmbeddingData,
  view: Viewport,
  context: RenderContext,
  scale: number,
): string {
  const rows = range(cells.x.length);
  const diameter = (rows.length > 5000 ? 1.6 : 2.4) * scale;
  if (!coloring) return drawDiscs(cells, rows, view, diameter, getPalette(context.theme).faint);
  // High values are drawn last. Categories are interleaved, so that none covers the others.
  const getBatch = (row: number) => (coloring.type === 'category' ? row % BATCH_COUNT : 0);
  return flatGroup(rows, getBatch, row => getShade(coloring, coloring.cells[row]))
    .sort((a, b) => a[0] - b[0] || a[1] - b[1])
    .map(([, shade, batch]) =>
      drawDiscs(cells, batch, view, 1.3 * diameter, getShadeColor(coloring, shade, context)),
    )
    .join('');
}

function drawMetacells(
  figure: EmbeddingData,
  view: Viewport,
  context: RenderContext,
  scale: number,
): string {
  const { metacells, coloring } = figure;
  const { background, text } = context.theme;
  const { trustworthy, dubious } = getPalette(context.theme);
  const diameters = computeDiameters(figure, view);
  const getRingFlag = (row: number) => Number(metacells.verdict[row] === DUBIOUS);
  const getColor = (row: number) => {
    if (coloring)
      return getShadeColor(coloring, getShade(coloring, coloring.metacells[row]), context);
    return getRingFlag(row) ? dubious : trustworthy;
  };
  return flatGroup(
    range(diameters.length),
    getRingFlag,
    row => diameters[row],
    row => `${row % BATCH_COUNT}${getColor(row)}`,
  )
    .sort((a, b) => a[0] - b[0] || b[1] - a[1])
    .map(([isRing, diameter, , rows]) => {
      const drawLayer = (color: string, margin: number) =>
        drawDiscs(metacells, rows, view, (diameter + margin) * scale, color);
      const margin = isRing * RING_WIDTH;
      return [
        coloring ? drawLayer(text, margin + 1.4) : isRing ? '' : drawLayer(background, 1),
        drawLayer(getColor(rows[0]), margin),
        isRing ? drawLayer(background, -RING_WIDTH) : '',
      ].join('');
    })
    .join('');
}

/** Returns the markup of all points. `scale` is the number of stroke width units per pixel. */
export function drawMarks(
  figure: EmbeddingData,
  view: Viewport,
  context: RenderContext,
  scale: number,
): string {
  return drawCells(figure, view, context, scale) + drawMetacells(figure, view, context, scale);
}

export function wrapInSvg(content: string, { width, height }: Viewport): string {
  const viewBox = `0 0 ${width * UNITS_PER_PIXEL} ${height * UNITS_PER_PIXEL}`;
  return renderSvg(width, height, content, {
    viewBox,
    preserveAspectRatio: 'none',
    'stroke-linecap': 'round',
  });
}
