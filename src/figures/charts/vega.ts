// Compiles Vega-Lite specs and creates their views, in the browser and in Deno.
import { type Loader, parse, type Spec, textMetrics, View, type ViewOptions } from 'vega';
import { compile, type TopLevelSpec } from 'vega-lite';
import { estimateTextWidth } from '../text';
import { FONT_SIZE } from '../theme';

declare module 'vega' {
  const textMetrics: { width(item: { fontSize?: number; limit?: number }, text: unknown): number };
}

// Without a canvas, Vega overestimates the width of text by about half.
if (typeof document === 'undefined') {
  // Vega also derives the bounds of a truncated label from this, so it must respect the limit.
  textMetrics.width = ({ fontSize = FONT_SIZE, limit }, text) =>
    Math.min(estimateTextWidth(String(text), fontSize), limit || Infinity);
}

const rejectLoad = () => Promise.reject(new Error('Figures load nothing.'));
const NO_LOADING: Loader = {
  load: rejectLoad,
  sanitize: rejectLoad,
  http: rejectLoad,
  file: rejectLoad,
};

/** Suppresses Vega's warning about the empty extent of a dataset without rows. */
const logger = { level: () => 0, error: console.error, warn() {}, info() {}, debug() {} };

export function compileSpec(spec: TopLevelSpec): Spec {
  // The compiler deep-copies the spec, so the datasets are attached afterwards.
  const { datasets = {}, ...rest } = spec;
  const vega = compile(rest as TopLevelSpec, { logger: logger as never }).spec;
  const data = vega.data?.map(source =>
    Object.hasOwn(datasets, source.name) ? { ...source, values: datasets[source.name] } : source,
  );
  return { ...vega, data } as Spec;
}

export function createView(spec: Spec, options: ViewOptions): View {
  return new View(parse(spec), { ...options, loader: NO_LOADING });
}
