// A grid of heatmaps, as SVG.
import { range } from 'd3-array';
import { encode } from 'fast-png';
import type { RenderContext } from '../drawing';
import { renderElement, renderText, renderSvg } from '../static/svg';
import { interpolateChannels, parseHexColor, FONT_SIZE, getPalette } from '../theme';
import {
  type GridLayout,
  getHeadings,
  type Heatmap,
  type HeatmapGrid,
  LABEL_PITCH,
  LABEL_SIZE,
} from './heatmap-grid';

const SHADE_COUNT = 201;

/** Returns the data URL of a PNG with one pixel per value. The last palette entry is for NaN. */
function encodeImageUrl(
  { rows, getValue }: Heatmap,
  { columns, limit }: HeatmapGrid,
  { theme }: RenderContext,
): string {
  const { diverging, faint } = getPalette(theme);
  const palette = [
    ...range(SHADE_COUNT).map(shade => interpolateChannels(diverging, shade / (SHADE_COUNT - 1))),
    parseHexColor(faint),
  ];
  const [width, height] = [columns.length, rows.length];
  const data = new Uint8Array(width * height).map((_, offset) => {
    const fraction =
      Math.min(Math.max(getValue(Math.floor(offset / width), offset % width) / limit, -1), 1) / 2 +
      0.5;
    return Number.isNaN(fraction) ? SHADE_COUNT : Math.round(fraction * (SHADE_COUNT - 1));
  });
  const png = encode({ width, height, data, channels: 1, palette });
  return `data:image/png;base64,${png.toBase64()}`;
}

export function renderHeatmapSvg(
  grid: HeatmapGrid,
  { boxes, side, names, height }: GridLayout,
  context: RenderContext,
): string {
  const pitch = side / names.length;
  const labeledIndices = range(0, names.length, Math.ceil(LABEL_PITCH / pitch));
  const style = { 'font-size': LABEL_SIZE, fill: context.theme.mutedText, 'text-anchor': 'end' };
  const renderLabels = (transform: string) => {
    const texts = labeledIndices.map(index =>
      renderText(names[index], { x: -3, y: (index + 0.5) * pitch + 3 }),
    );
    return renderElement('g', { transform, ...style }, texts.join(''));
  };
  const parts = boxes.flatMap(({ x, y, labelsRows, labelsColumns }, index) => [
    renderElement('image', {
      ...{ x, y, width: side, height: side, preserveAspectRatio: 'none' },
      // The attribute is for editors, and the style for browsers.
      ...{ 'image-rendering': 'optimizeSpeed', style: 'image-rendering:pixelated' },
      'xlink:href': encodeImageUrl(grid.heatmaps[index], grid, context),
    }),
    ...getHeadings(grid.heatmaps[index], side, context).map(({ text, rise, color }) =>
      renderText(text, { x, y: y - rise, fill: color, 'font-size': FONT_SIZE - 1 }),
    ),
    labelsRows ? renderLabels(`translate(${x},${y})`) : '',
    labelsColumns ? renderLabels(`translate(${x},${y + side}) rotate(-90)`) : '',
  ]);
  return renderSvg(context.width, height, parts.join(''));
}
