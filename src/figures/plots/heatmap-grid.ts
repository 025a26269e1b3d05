// Lays out heatmaps that share one color scale in a grid.
import { greatest, max } from 'd3-array';
import type { RenderContext, Tooltip } from '../drawing';
import { truncateToWidth, estimateTextWidth } from '../text';
import { FONT_SIZE } from '../theme';

export interface Heatmap {
  readonly title: string;
  readonly subtitle: string;
  readonly rows: readonly string[];
  getValue(row: number, column: number): number;
  getTooltip(row: number, column: number): Tooltip;
}

export interface HeatmapGrid {
  readonly heatmaps: Heatmap[];
  /** The number of heatmaps per row if the width permits. */
  readonly heatmapsPerRow: number;
  readonly columns: readonly string[];
  /** Whether the rows are the same genes as the columns. Other rows are not labeled. */
  readonly symmetric: boolean;
  /** The color scale runs from `-limit` to `limit`. */
  readonly limit: number;
  readonly marked?: readonly [row: number, column: number];
}

export const LABEL_SIZE = FONT_SIZE - 2;
export const LABEL_PITCH = LABEL_SIZE + 2;
const TITLE_HEIGHT = 32;
const GAP = 8;
/** The number of pixels by which the outermost column label can extend beyond its heatmap. */
const OVERHANG = 4;
const MIN_SIDE = 130;
const MIN_EXPORT_SIDE = 60;
const MAX_SIDE = 340;

/** The position of each heatmap in pixels, for both Plotly and static SVG. */
export interface GridLayout {
  readonly boxes: { x: number; y: number; labelsRows: boolean; labelsColumns: boolean }[];
  readonly side: number;
  /** The column labels, truncated to the available width. */
  readonly names: string[];
  readonly height: number;
}

export function layOutHeatmaps(
  { heatmaps, heatmapsPerRow: requestedPerRow, columns, symmetric }: HeatmapGrid,
  { width, extraHeight = 0 }: RenderContext,
): GridLayout {
  const longest = max(columns, name => estimateTextWidth(name, LABEL_SIZE)) ?? 0;
  const labelWidth = Math.ceil(Math.min(longest, width < 300 ? 48 : 76)) + 6;
  const left = symmetric ? labelWidth : OVERHANG;
  const availableWidth = width - left - OVERHANG;
  const fitToWidth = (perRow: number) =>
    Math.min((availableWidth - GAP * (perRow - 1)) / perRow, MAX_SIDE);
  const countRows = (perRow: number) => Math.ceil(heatmaps.length / perRow);
  const naturalPerRow =
    availableWidth / requestedPerRow < MIN_SIDE ? Math.min(requestedPerRow, 2) : requestedPerRow;
  const maxHeight =
    countRows(naturalPerRow) * (fitToWidth(naturalPerRow) + TITLE_HEIGHT) + extraHeight;
  const fitToPage = (perRow: number) =>
    Math.min(
      fitToWidth(perRow),
      Math.max(maxHeight / countRows(perRow) - TITLE_HEIGHT, MIN_EXPORT_SIDE),
    );
  // On a low page, fewer rows can give larger heatmaps.
  const heatmapsPerRow = greatest([naturalPerRow, requestedPerRow], fitToPage)!;
  const side = Math.max(Math.floor(fitToPage(heatmapsPerRow) + 1e-6), 10);
  const boxes = heatmaps.map((_, index) => ({
    x: left + (index % heatmapsPerRow) * (side + GAP),
    y: Math.floor(index / heatmapsPerRow) * (side + TITLE_HEIGHT) + TITLE_HEIGHT,
    labelsRows: symmetric && index % heatmapsPerRow === 0,
    labelsColumns: index >= heatmaps.length - heatmapsPerRow,
  }));
  const names = columns.map(name => truncateToWidth(name, labelWidth - 6, LABEL_SIZE));
  const height = countRows(heatmapsPerRow) * (side + TITLE_HEIGHT) + labelWidth;
  return { boxes, side, names, height };
}

/** Returns the title and subtitle of a heatmap. `rise` is the baseline's distance above it. */
export function getHeadings(
  { title, subtitle }: Heatmap,
  side: number,
  { theme }: RenderContext,
): { text: string; rise: number; color: string }[] {
  const fit = (text: string) => truncateToWidth(text, side + GAP / 2, FONT_SIZE - 1);
  // A truncated count would be a wrong number, so it is omitted instead.
  const brief = fit(subtitle) === subtitle ? subtitle : subtitle.replace(/, n = [\d,]+$/, '');
  return [
    { text: fit(title), rise: 17, color: theme.text },
    { text: fit(brief), rise: 5, color: theme.mutedText },
  ];
}
