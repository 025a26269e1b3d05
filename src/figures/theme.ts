/** The colors and font of the page on which a figure is drawn. */
export interface Theme {
  readonly dark: boolean;
  readonly font: string;
  readonly background: string;
  readonly text: string;
  readonly mutedText: string;
  readonly axis: string;
  readonly grid: string;
}

export const FONT_SIZE = 11;

/** The theme of static SVG and exported files. */
export const PRINT_THEME: Theme = {
  dark: false,
  font: 'Helvetica, Arial, sans-serif',
  background: '#ffffff',
  text: '#212121',
  mutedText: '#616161',
  axis: '#9e9e9e',
  grid: '#ececec',
};

/** The theme of the HTML report for readers who prefer a dark page. */
export const DARK_THEME: Theme = {
  ...PRINT_THEME,
  dark: true,
  background: '#111111',
  text: '#e6e6e6',
  mutedText: '#b0b0b0',
  axis: '#808080',
  grid: '#2c2c2c',
};

export interface Palette {
  readonly trustworthy: string;
  readonly dubious: string;
  /** For background marks: null draws, single cells and missing values. */
  readonly faint: string;
  readonly series: readonly string[];
  /** From negative, through zero, to positive. */
  readonly diverging: readonly string[];
  readonly sequential: readonly string[];
}

// The categorical colors are Okabe and Ito's, and the diverging scales run from blue to red or
// orange. Both remain distinguishable under the common color vision deficiencies.
const LIGHT: Palette = {
  trustworthy: '#0072b2',
  dubious: '#d55e00',
  faint: '#b9b9b9',
  series: ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#555555'],
  diverging: ['#134b87', '#4393c3', '#f7f7f7', '#dc6c55', '#8c0c25'],
  sequential: ['#7ad151', '#22a884', '#2a788e', '#414487', '#440154'],
};

const DARK: Palette = {
  trustworthy: '#56b4e9',
  dubious: '#ff8f3f',
  faint: '#6b6b6b',
  series: ['#56b4e9', '#e69f00', '#1fc797', '#e08fbc', '#f0e442', '#ff7a33', '#cccccc'],
  diverging: ['#a9dcff', '#2f7fbd', '#1d1d1f', '#c4552b', '#ffd0a1'],
  sequential: ['#4a5ba0', '#2a788e', '#22a884', '#7ad151', '#fde725'],
};

export const getPalette = (theme: Theme): Palette => (theme.dark ? DARK : LIGHT);

/** Returns the red, green and blue channels of "#rrggbb". */
export function parseHexColor(color: string): number[] {
  return [1, 3, 5].map(offset => parseInt(color.slice(offset, offset + 2), 16));
}

/** Returns the channels at `fraction`, from 0 to 1, of the evenly spaced colors `stops`. */
export function interpolateChannels(stops: readonly string[], fraction: number): number[] {
  const position = Math.min(Math.max(fraction, 0), 1) * (stops.length - 1);
  const lowerIndex = Math.min(Math.floor(position), stops.length - 2);
  const [from, to] = [parseHexColor(stops[lowerIndex]), parseHexColor(stops[lowerIndex + 1])];
  return from.map((start, channel) =>
    Math.round(start + (to[channel] - start) * (position - lowerIndex)),
  );
}

export function interpolateColor(stops: readonly string[], fraction: number): string {
  return `rgb(${interpolateChannels(stops, fraction).join(',')})`;
}

/** The Tableau 10 palette, which Matplotlib and scanpy use for up to ten categories. */
const TABLEAU_10 =
  '#1f77b4 #ff7f0e #2ca02c #d62728 #9467bd #8c564b #e377c2 #7f7f7f #bcbd22 #17becf'.split(' ');

/** Returns `count` distinct colors: the Tableau palette, then lighter and darker variants of it. */
export function createCategoryColors(count: number): string[] {
  const variantCount = Math.ceil(count / TABLEAU_10.length);
  return Array.from({ length: count }, (_, index) => {
    const variant = Math.floor(index / TABLEAU_10.length);
    const stops = [TABLEAU_10[index % TABLEAU_10.length], variant % 2 ? '#ffffff' : '#000000'];
    const fraction = (0.55 * Math.ceil(variant / 2)) / Math.max(Math.floor(variantCount / 2), 1);
    return `#${Uint8Array.from(interpolateChannels(stops, fraction)).toHex()}`;
  });
}
