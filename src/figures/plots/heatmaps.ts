import { getTriangleSize, MAX_HEATMAP_ROWS } from '../downsample';
import type { ColorScale, Drawing, Plot, RenderContext } from '../drawing';
import * as f from '../fields';
import { getPalette } from '../theme';
import { type Heatmap, type HeatmapGrid, layOutHeatmaps } from './heatmap-grid';
import { renderHeatmapSvg } from './heatmap-svg';
import { createHeatmapLayout, createHeatmapTraces } from './heatmap-plotly';

export type ValueGetter = Heatmap['getValue'];

export function createHeatmapPlot(grid: HeatmapGrid, context: RenderContext): Plot {
  const gridLayout = layOutHeatmaps(grid, context);
  return {
    library: 'plotly',
    toPlotly: () => ({
      data: createHeatmapTraces(grid, context),
      layout: createHeatmapLayout(grid, gridLayout, context),
    }),
    toSvg: () => renderHeatmapSvg(grid, gridLayout, context),
    getTooltip: (trace, index) => grid.heatmaps[trace].getTooltip(...(index as [number, number])),
  };
}

export function createSymmetricGetter(triangle: Float64Array): ValueGetter {
  return (row, column) => triangle[getTriangleSize(Math.max(row, column)) + Math.min(row, column)];
}

export function createDivergingScale(
  label: string,
  limit: number,
  { theme }: RenderContext,
): ColorScale {
  return { label, stops: getPalette(theme).diverging, low: `−${limit}`, high: String(limit) };
}

export function drawCorrelationGrid(
  genes: string[],
  heatmaps: Heatmap[],
  heatmapsPerRow: number,
  context: RenderContext,
): Pick<Drawing, 'legend' | 'colorScale' | 'body'> {
  const [x, y] = (context.selected.pair ?? []).map(gene => genes.indexOf(gene));
  const marked = x >= 0 && y >= 0 ? ([y, x] as const) : undefined;
  const grid: HeatmapGrid = {
    heatmaps,
    heatmapsPerRow,
    columns: genes,
    symmetric: true,
    limit: 1,
    marked,
  };
  return {
    legend: [],
    colorScale: createDivergingScale(context.trans.__('Correlation'), 1, context),
    body: createHeatmapPlot(grid, context),
  };
}

export const heatmapLabelsFormat = f.list(f.string, MAX_HEATMAP_ROWS, 1);
