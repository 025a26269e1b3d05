// A figure as an SVG document: its title, legend, body and caption.
import {
  type Drawing,
  GLYPHS,
  type LegendEntry,
  type ColorScale,
  type RenderContext,
} from '../drawing';
import { estimateTextWidth, truncateToWidth, wrapItems, wrapText } from '../text';
import { interpolateColor, FONT_SIZE } from '../theme';
import { renderElement, renderText, translateMarkup, getSvgSize, renderSvg } from './svg';

const LINE_HEIGHT = 16;
const TITLE_SIZE = FONT_SIZE + 2;
const BOLD_WIDTH_RATIO = 1.08;
const COLOR_SCALE_WIDTH = 80;

/** An inline element whose baseline is at y = 0. */
interface InlineBox {
  readonly width: number;
  readonly markup: string;
}

function renderLegendEntry(
  { label: name, color, glyph, outline = 'none' }: LegendEntry,
  maxWidth: number,
): InlineBox {
  const text = truncateToWidth(name, maxWidth - 16, FONT_SIZE);
  const symbol = renderElement('path', {
    d: GLYPHS[glyph],
    fill: color,
    stroke: outline,
    'stroke-width': 0.2,
    transform: 'translate(6,-4) scale(5)',
  });
  return {
    width: estimateTextWidth(text, FONT_SIZE) + 28,
    markup: symbol + renderText(text, { x: 15 }),
  };
}

/** Draws discrete steps, because the id of a gradient could collide among SVGs on one page. */
function renderColorScale({ label: name, stops, low, high }: ColorScale): InlineBox {
  const start = estimateTextWidth(name + low, FONT_SIZE) + 14;
  const steps = Array.from({ length: COLOR_SCALE_WIDTH / 4 }, (_, step) => {
    const fill = interpolateColor(stops, step / (COLOR_SCALE_WIDTH / 4 - 1));
    return renderElement('rect', { x: start + 4 * step, y: -9, width: 4.5, height: 9, fill });
  });
  const ends =
    renderText(low, { x: start - 4, 'text-anchor': 'end' }) +
    renderText(high, { x: start + COLOR_SCALE_WIDTH + 4 });
  return {
    width: start + COLOR_SCALE_WIDTH + estimateTextWidth(high, FONT_SIZE) + 18,
    markup: renderText(name, {}) + steps.join('') + ends,
  };
}

function renderLegendLines({ legend, colorScale }: Drawing, width: number): string[] {
  const boxes = [
    ...(colorScale ? [renderColorScale(colorScale)] : []),
    ...legend.map(entry => renderLegendEntry(entry, width)),
  ];
  return wrapItems(boxes, box => box.width, width + 12).map(line => {
    let x = 0;
    return line
      .map(box => translateMarkup(Math.round((x += box.width) - box.width), 0, box.markup))
      .join('');
  });
}

export function renderParagraphLines(text: string, width: number, fill: string): string[] {
  return wrapText(text, width, FONT_SIZE).map(line => renderText(line, { fill }));
}

/** Stacks `lines` of markup from top to bottom in one SVG. */
export function stackLines(lines: string[], width: number): string {
  const markup = lines.map((line, index) =>
    translateMarkup(0, (index + 1) * LINE_HEIGHT - 4, line),
  );
  return renderSvg(width, lines.length * LINE_HEIGHT || 1, markup.join(''), {
    overflow: 'visible',
  });
}

/** Combines `rows` of SVG documents into one. It is wider than `width` if a document overflows. */
export function layOutRows(rows: string[][], width: number, gap: number): string {
  let [top, right] = [0, width];
  const markup = rows.flatMap(row => {
    const items = row.map((svg, column) => {
      const left = (column * (width + gap)) / row.length;
      right = Math.max(right, left + getSvgSize(svg).width);
      return translateMarkup(left, top, svg);
    });
    top += Math.max(...row.map(svg => getSvgSize(svg).height)) + gap;
    return items;
  });
  return renderSvg(right, Math.max(top - gap, 1), markup.join(''));
}

/** Returns the title, legend, body and caption as one SVG. `body` is the SVG of `drawing.body`. */
export function renderFrame(
  drawing: Drawing,
  body: string,
  { width, theme }: RenderContext,
): string {
  const titleStyle = { 'font-size': TITLE_SIZE, 'font-weight': 'bold' };
  const title = wrapText(drawing.title, width / BOLD_WIDTH_RATIO, TITLE_SIZE).map(line =>
    renderText(line, titleStyle),
  );
  const caption = renderParagraphLines(drawing.caption.join(' '), width, theme.mutedText);
  return layOutRows(
    [
      [stackLines(title, width)],
      [stackLines(renderLegendLines(drawing, width), width)],
      [body],
      [stackLines(caption, width)],
    ],
    width,
    3,
  );
}
