import { escapeMarkup } from '../text';
import { FONT_SIZE, type Theme } from '../theme';
import { getSvgSize, renderElement, renderSvg } from './svg';

export const MARGIN = 12;
export const MM_PER_PIXEL = 25.4 / 96;

/** XML forbids control characters and unpaired surrogates, which a label can contain. */
const INVALID_XML = /[\p{Cc}\p{Cs}\ufffe\uffff]/gu;

/**
 * Returns a standalone SVG document of `width` by `height` pixels, with `content` centered on the
 * theme's background. Content that is larger than the page is scaled down, never cropped.
 */
export function renderPage(
  content: string,
  name: string,
  { background, text, font }: Theme,
  width: number,
  height?: number,
): string {
  const inner = getSvgSize(content);
  const scale = Math.min(
    1,
    (width - 2 * MARGIN) / inner.width,
    height === undefined ? 1 : (height - 2 * MARGIN) / inner.height,
  );
  height ??= Math.ceil(scale * inner.height) + 2 * MARGIN;
  const [x, y] = [width - scale * inner.width, height - scale * inner.height].map(space =>
    Math.floor(space / 2),
  );
  const markup = [
    renderElement('title', {}, escapeMarkup(name)),
    renderElement('rect', { width, height, fill: background }),
    renderElement('g', { transform: `translate(${x},${y}) scale(${scale})` }, content),
  ];
  const style = { role: 'img', fill: text, 'font-family': font, 'font-size': FONT_SIZE };
  return renderSvg(width, height, markup.join(''), style).replace(INVALID_XML, ' ');
}
