// The colors of an embedding that is colored by a variable.
import type { Drawing, LegendEntry, RenderContext } from '../../../figures/drawing';
import { formatSignificant } from '../../../figures/text';
import { getPalette, interpolateColor } from '../../../figures/theme';
import type { ColoringData } from './embedding-format';

/** Points of one color share a path, so a continuous scale is quantized. */
const SHADE_COUNT = 32;

/** Viridis, as in scanpy. The dark theme's variant omits the darkest colors. */
function getStops({ theme }: RenderContext): readonly string[] {
  const { sequential } = getPalette(theme);
  return theme.dark ? sequential : [...sequential.toReversed(), '#fde725'];
}

const isMissing = ({ type }: ColoringData, value: number) =>
  type === 'category' ? !(value >= 0) : Number.isNaN(value);

/** Returns the index of the color of `value`, or -1 if it is missing. */
export function getShade(coloring: ColoringData, value: number): number {
  if (isMissing(coloring, value)) return -1;
  const { type, low, high } = coloring;
  if (type === 'category') return value;
  return Math.round(
    Math.min(Math.max((value - low) / (high - low || 1), 0), 1) * (SHADE_COUNT - 1),
  );
}

export function getShadeColor(
  { type, levels }: ColoringData,
  shade: number,
  context: RenderContext,
): string {
  const { faint } = getPalette(context.theme);
  if (type === 'category') return levels.color[shade] ?? faint;
  return shade < 0 ? faint : interpolateColor(getStops(context), shade / (SHADE_COUNT - 1));
}

export function formatColorValue({ type, levels }: ColoringData, value: number): string {
  return type === 'category' ? (levels.label[value] ?? '–') : formatSignificant(value);
}

export function createColorKey(
  coloring: ColoringData,
  context: RenderContext,
): Pick<Drawing, 'legend' | 'colorScale'> {
  const { type, levels, low, high, isClipped } = coloring;
  const { theme, trans } = context;
  const legend = levels.label.map((label, level): LegendEntry => ({
    label,
    color: levels.color[level],
    glyph: 'square',
  }));
  if (coloring.cells.some(value => isMissing(coloring, value))) {
    legend.push({ label: trans.__('Missing'), color: getPalette(theme).faint, glyph: 'square' });
  }
  if (type === 'category') return { legend };
  const colorScale = {
    label: type === 'expression' ? trans.__('Log expression') : trans.__('Value'),
    stops: getStops(context),
    low: formatSignificant(low),
    high: `${isClipped ? '≥ ' : ''}${formatSignificant(high)}`,
  };
  return { legend, colorScale };
}
