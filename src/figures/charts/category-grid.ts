// Charts with categories on both axes.
import { max, range } from 'd3-array';
import type { TopLevelSpec } from 'vega-lite';
import type { RenderContext } from '../drawing';
import { estimateTextWidth, wrapText } from '../text';
import { FONT_SIZE } from '../theme';
import { type Datasets, type Layer, createCategoryAxis, createSingleChart } from './builders';

/** The height of a row whose label has one line. */
export const ROW_HEIGHT = 18;
const LABEL_SIZE = FONT_SIZE - 1;
const LINE_HEIGHT = LABEL_SIZE + 1;
const MAX_LABEL_LINES = 3;

export interface CategoryGrid {
  readonly rows: string[];
  readonly columns: string[];
  readonly labelWidth: number;
  readonly columnWidth: number;
}

const getMaxTextWidth = (names: string[]) =>
  Math.ceil(max(names, name => estimateTextWidth(name, LABEL_SIZE)) ?? 0);
const HORIZONTAL_MARGIN = 18;

/** Gives the row labels the width that they need, as far as the columns stay legible. */
export function layOutCategoryGrid(
  rows: string[],
  columns: string[],
  maxColumnWidth: number,
  { width }: RenderContext,
): CategoryGrid {
  const availableWidth = width - HORIZONTAL_MARGIN;
  const labelWidth = Math.min(
    1.05 * getMaxTextWidth(rows),
    Math.max(availableWidth - 16 * columns.length, 0.4 * availableWidth),
    340,
  );
  const availableColumnWidth = (availableWidth - labelWidth) / Math.max(columns.length, 1);
  // Columns widen up to twice `maxColumnWidth` if that avoids rotating their labels.
  const horizontalLabelWidth = getMaxTextWidth(columns) + 8;
  const columnWidth =
    horizontalLabelWidth > maxColumnWidth &&
    horizontalLabelWidth <= Math.min(availableColumnWidth, 2 * maxColumnWidth)
      ? horizontalLabelWidth
      : Math.min(availableColumnWidth, maxColumnWidth);
  return { rows, columns, labelWidth, columnWidth };
}

/** Creates the chart. Each datum has its column index in `across` and its row index in `down`. */
export function createGridChart(
  grid: CategoryGrid,
  datasets: Datasets,
  layer: Layer[],
  hasGridLines: boolean,
  context: RenderContext,
): TopLevelSpec {
  const { rows, columns, labelWidth, columnWidth } = grid;
  const isRotated = getMaxTextWidth(columns) > columnWidth - 4;
  const angle = isRotated
    ? { labelAngle: columnWidth < 16 ? -90 : -45, labelLimit: 140 }
    : { labelAngle: 0 };
  const createAxis = (field: string, names: string[], style: object) => ({
    ...createCategoryAxis(field, { grid: hasGridLines, domain: false, ...style }),
    scale: { domain: range(names.length) },
  });
  const rowLabels = rows.map(name => wrapText(name, labelWidth, LABEL_SIZE, MAX_LABEL_LINES));
  const lineCount = max(rowLabels, lines => lines.length) ?? 1;
  const minRowHeight = Math.max(lineCount * LINE_HEIGHT + 4, ROW_HEIGHT);
  const encoding = {
    x: createAxis('across', columns, angle),
    y: createAxis('down', rows, {
      labelLimit: 0,
      labelLineHeight: LINE_HEIGHT,
      // Vega aligns the first line with the row, so the offset centers the whole label.
      labelOffset: { expr: `${-LINE_HEIGHT / 2} * (length(downNames[datum.value]) - 1)` },
    }),
  };
  const width = Math.round(labelWidth + HORIZONTAL_MARGIN + columnWidth * columns.length);
  const names = { acrossNames: columns, downNames: rowLabels };
  return createSingleChart(
    { ...context, width },
    rows.length * minRowHeight + Math.max(context.extraHeight ?? 0, 0),
    datasets,
    { encoding, layer },
    names,
  );
}
