// A grid of heatmaps, for Plotly.
import type { Data, Layout } from 'plotly.js';
import type { RenderContext } from '../drawing';
import { escapeMarkup } from '../text';
import { FONT_SIZE, getPalette } from '../theme';
import {
  type GridLayout,
  getHeadings,
  type HeatmapGrid,
  LABEL_PITCH,
  LABEL_SIZE,
} from './heatmap-grid';
import { createBaseLayout } from './layout';

const getAxisName = (name: string, index: number) => (index ? `${name}${index + 1}` : name);

export function createHeatmapTraces(
  { heatmaps, columns, limit }: HeatmapGrid,
  { theme }: RenderContext,
): Data[] {
  const { diverging } = getPalette(theme);
  return heatmaps.map(({ rows, getValue }, index) => ({
    type: 'heatmap',
    z: rows.map((_, row) => columns.map((_, column) => getValue(row, column))),
    // The categories are indices, because names can repeat. `labelalias` maps them to names.
    x: columns.map((_, column) => String(column)),
    y: rows.map((_, row) => String(row)),
    xaxis: getAxisName('x', index),
    yaxis: getAxisName('y', index),
    zmin: -limit,
    zmax: limit,
    zsmooth: false,
    colorscale: diverging.map((color, stop) => [stop / (diverging.length - 1), color]),
    showscale: false,
    hoverinfo: 'none',
  })) as Data[];
}

function createAxes(
  grid: HeatmapGrid,
  { boxes, side, names, height }: GridLayout,
  { width, theme }: RenderContext,
): Partial<Layout> {
  const labelalias = Object.fromEntries(names.map((name, index) => [index, escapeMarkup(name)]));
  const tickfont = { size: LABEL_SIZE, color: theme.mutedText };
  const axis = {
    type: 'category',
    labelalias,
    tickfont,
    ticks: '',
    showgrid: false,
    nticks: Math.floor(side / LABEL_PITCH) + 1,
  };
  const axes = boxes.flatMap(({ x, y, labelsRows, labelsColumns }, index) => [
    [
      getAxisName('xaxis', index),
      {
        ...axis,
        domain: [x / width, (x + side) / width],
        anchor: getAxisName('y', index),
        matches: index ? 'x' : undefined,
        showticklabels: labelsColumns,
        tickangle: -90,
      },
    ],
    [
      getAxisName('yaxis', index),
      {
        ...axis,
        domain: [1 - (y + side) / height, 1 - y / height],
        anchor: getAxisName('x', index),
        matches: index && grid.symmetric ? 'y' : undefined,
        showticklabels: labelsRows,
        autorange: 'reversed',
      },
    ],
  ]);
  return Object.fromEntries(axes);
}

function createHeadings(
  { heatmaps }: HeatmapGrid,
  { boxes, side, height }: GridLayout,
  context: RenderContext,
): Layout['annotations'] {
  return boxes.flatMap(({ x, y }, index) =>
    getHeadings(heatmaps[index], side, context).map(({ text, rise, color }) => ({
      text: escapeMarkup(text),
      font: { size: FONT_SIZE - 1, color },
      x: x / context.width,
      y: 1 - (y - rise + 3) / height,
      xref: 'paper',
      yref: 'paper',
      xanchor: 'left',
      yanchor: 'bottom',
      showarrow: false,
      borderpad: 0,
      borderwidth: 0,
    })),
  );
}

/** Creates a ring around the selected pair in every heatmap. */
function createSelectionRings(
  { heatmaps, marked }: HeatmapGrid,
  { theme }: RenderContext,
): Layout['shapes'] {
  if (!marked) return [];
  const ring = {
    type: 'circle',
    xsizemode: 'pixel',
    ysizemode: 'pixel',
    x0: -6,
    x1: 6,
    y0: -6,
    y1: 6,
  };
  return heatmaps.map((_, index) => ({
    ...ring,
    xref: getAxisName('x', index),
    yref: getAxisName('y', index),
    yanchor: marked[0],
    xanchor: marked[1],
    line: { color: theme.text, width: 2 },
  })) as Layout['shapes'];
}

export function createHeatmapLayout(
  grid: HeatmapGrid,
  layout: GridLayout,
  context: RenderContext,
): Partial<Layout> {
  return {
    ...createBaseLayout(context, layout.height),
    ...createAxes(grid, layout, context),
    // The background is visible where a value is missing.
    plot_bgcolor: getPalette(context.theme).faint,
    annotations: createHeadings(grid, layout, context),
    shapes: createSelectionRings(grid, context),
  };
}
