import {
  createPointLayer,
  createSelectionLayer,
  type Datasets,
  getSymbolArea,
  type Layer,
} from '../../../figures/charts/builders';
import type { LegendEntry, RenderContext } from '../../../figures/drawing';
import { formatInteger, type Translator } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';

export const VERDICTS = ['trustworthy', 'dubious', 'untested'] as const;

export const DUBIOUS = VERDICTS.indexOf('dubious');

export function takeVerdictCodes(verdicts: readonly string[], indices: number[]): Float64Array {
  return Float64Array.from(indices, index => VERDICTS.findIndex(name => name === verdicts[index]));
}

export function getVerdictName(verdict: number, trans: Translator): string {
  return [trans.__('Trustworthy'), trans.__('Dubious')][verdict] ?? trans.__('Untested');
}

/** How a verdict is marked: by shape as well as color. */
export function createVerdictEntry(
  verdict: number,
  { theme, trans }: RenderContext,
  count?: number,
): LegendEntry {
  const { trustworthy, dubious } = getPalette(theme);
  const name = getVerdictName(verdict, trans);
  return {
    label: count === undefined ? name : `${name} (${formatInteger(count)})`,
    color: [trustworthy, dubious][verdict] ?? theme.mutedText,
    glyph: verdict === DUBIOUS ? 'triangle-up' : 'circle',
  };
}

interface Metacells {
  readonly label: string[];
  readonly verdict: Float64Array;
}

const DRAWING_ORDER = ['untested', 'trustworthy', 'dubious'] as const;

export function createVerdictLayers(
  { label, verdict }: Metacells,
  x: Float64Array,
  y: Float64Array,
  context: RenderContext,
): { datasets: Datasets; layers: Layer[] } {
  const all = label.map((_, row) => ({ row, x: x[row], y: y[row] }));
  const datasets: Datasets = {
    selected: all.filter(({ row }) => label[row] === context.selected.metacell),
  };
  const area = getSymbolArea(all.length, context);
  const layers = DRAWING_ORDER.map(name => {
    const code = VERDICTS.indexOf(name);
    const { color, glyph } = createVerdictEntry(code, context);
    datasets[name] = all.filter(({ row }) => verdict[row] === code);
    // A triangle looks smaller than a disc of the same area.
    const size = code === DUBIOUS ? 1.4 * area : area;
    return createPointLayer(name, { color, shape: glyph, size, opacity: 0.8 });
  });
  return { datasets, layers: [...layers, createSelectionLayer(context)] };
}
