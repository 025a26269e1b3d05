// The drawing of a figure for one theme and width: a body that a library renders, and its text.
import type { Data, Layout } from 'plotly.js';
import type { TopLevelSpec } from 'vega-lite';
import type { Translator } from './text';
import type { Theme } from './theme';

/** What is selected in linked views. A click reports only the fields that it sets. */
export interface Selection {
  /** A metacell's label. */
  readonly metacell?: string;
  /** A row of the score table. */
  readonly row?: number;
  readonly pair?: readonly [string, string];
  /** A level of the condition: its name, or with `pair` its index. */
  readonly level?: number | string;
  /** A level of `groupby`. */
  readonly group?: string;
  readonly gene?: string;
  readonly peak?: string;
}

export interface RenderContext {
  readonly theme: Theme;
  readonly width: number;
  /** Pixels to add to the natural height of the body, to fill an exported page. It may be negative. */
  readonly extraHeight?: number;
  readonly trans: Translator;
  readonly selected: Selection;
}

/** The tooltip of the mark under the pointer, and the selection that a click on it makes. */
export interface Tooltip {
  readonly title: string;
  readonly rows: (readonly [name: string, value: string])[];
  readonly selects?: Selection;
}

/** SVG paths within the square from -1 to 1. The first six have the names of Vega's symbols. */
export const GLYPHS = {
  circle: 'M-.8,0a.8,.8 0 1 0 1.6,0a.8,.8 0 1 0-1.6,0',
  'triangle-up': 'M0,-.9L1,.8H-1Z',
  square: 'M-.8,-.8H.8V.8H-.8Z',
  diamond: 'M0,-1L1,0L0,1L-1,0Z',
  'triangle-down': 'M0,.9L1,-.8H-1Z',
  cross: 'M-1,-.33H-.33V-1H.33V-.33H1V.33H.33V1H-.33V.33H-1Z',
  dot: 'M-.45,0a.45,.45 0 1 0 .9,0a.45,.45 0 1 0-.9,0',
  ring: 'M-1,0a1,1 0 1 0 2,0a1,1 0 1 0-2,0M-.7,0a.7,.7 0 1 1 1.4,0a.7,.7 0 1 1-1.4,0',
  line: 'M-1,-.15H1V.15H-1Z',
  star: 'M0,-1L.25,-.34L.95,-.31L.4,.13L.59,.81L0,.42L-.59,.81L-.4,.13L-.95,-.31L-.25,-.34Z',
};

export type Glyph = keyof typeof GLYPHS;

export interface LegendEntry {
  readonly label: string;
  readonly color: string;
  readonly glyph: Glyph;
  /** The stroke color, for a fill that may equal the background. */
  readonly outline?: string;
}

/** The legend of a continuous color scale. */
export interface ColorScale {
  readonly label: string;
  readonly stops: readonly string[];
  readonly low: string;
  readonly high: string;
}

/** A statistical chart. A datum that has a tooltip holds its `row` in the figure. */
export interface Chart {
  readonly library: 'vega';
  readonly spec: TopLevelSpec;
  getTooltip(row: number): Tooltip;
}

/** An index into a Plotly trace: that of a point, or the row and column of a heatmap. */
export type PointIndex = number | readonly [row: number, column: number];

/** A dense plot. Plotly requires a DOM, so `toSvg` renders the plot without it. */
export interface Plot {
  readonly library: 'plotly';
  toPlotly(): { data: Data[]; layout: Partial<Layout> };
  toSvg(): string;
  getTooltip(trace: number, pointIndex: PointIndex): Tooltip;
}

/**
 * Titles, legends and tooltips are rendered outside the libraries, so that they wrap, look the same
 * in both, and are never parsed as markup.
 */
export interface Drawing {
  readonly title: string;
  readonly legend: LegendEntry[];
  readonly colorScale?: ColorScale;
  readonly body: Chart | Plot;
  /** Sentences that explain the figure and state what it omits. */
  readonly caption: string[];
}
