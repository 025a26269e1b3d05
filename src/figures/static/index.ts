// Renders figures as SVG documents, with or without a DOM.
import { MetacellError } from '../../engine/errors';
import { compileSpec, createView } from '../charts/vega';
import type { Chart, RenderContext } from '../drawing';
import { arrangeInRows, drawFigure, type Figure, type GridItem } from '../figure';
import { englishTranslator, type Translator } from '../text';
import { PRINT_THEME, type Theme } from '../theme';
import { layOutRows, renderFrame, renderParagraphLines, stackLines } from './frame';
import { MARGIN, MM_PER_PIXEL, renderPage } from './page';
import { getSvgSize } from './svg';

const FULL_WIDTH = 860;
const GAP = 20;
const MIN_TWO_COLUMN_WIDTH = 600;
/** At this scale, the smallest font is 5 points, which is the usual minimum of journals. */
const MIN_SCALE = 0.74;

export interface PageOptions {
  /** The accessible name of the document. */
  readonly name: string;
  /** Paragraphs above the figures. All but the first are muted. */
  readonly heading?: readonly string[];
  /** The size of the document in CSS pixels. By default it suits the figures. */
  readonly width?: number;
  readonly height?: number;
  readonly caption?: boolean;
  readonly theme?: Theme;
  readonly trans?: Translator;
}

async function renderChartSvg({ spec }: Chart): Promise<string> {
  const view = createView(compileSpec(spec), { renderer: 'none' });
  const svg = await view.toSVG();
  view.finalize();
  const roundNumbers = (geometry: string) => geometry.replace(/(\.\d\d)\d+(?![\de])/g, '$1');
  return svg.replace(/<[^>]+>/g, tag =>
    roundNumbers(tag).replace(/ (class|aria-hidden|pointer-events)="[^"]*"/g, ''),
  );
}

async function renderFigure(
  figure: Figure,
  context: RenderContext,
  hasCaption: boolean,
): Promise<string> {
  const drawing = drawFigure(figure, context);
  const { body, caption } = drawing;
  const bodySvg = body.library === 'vega' ? await renderChartSvg(body) : body.toSvg();
  return renderFrame({ ...drawing, caption: hasCaption ? caption : [] }, bodySvg, context);
}

async function renderRows(
  rows: GridItem[][],
  width: number,
  extraHeight: number,
  { heading = [], caption = true, theme = PRINT_THEME, trans = englishTranslator }: PageOptions,
): Promise<string> {
  const renderItem = ({ figure, wide }: GridItem) => {
    const itemWidth = wide ? width : Math.floor((width - GAP) / 2);
    return renderFigure(
      figure,
      { theme, trans, selected: {}, width: itemWidth, extraHeight },
      caption,
    );
  };
  const svgRows = await Promise.all(rows.map(row => Promise.all(row.map(renderItem))));
  const lines = heading.flatMap((text, index) =>
    renderParagraphLines(text, width, index ? theme.mutedText : theme.text),
  );
  return layOutRows(lines.length ? [[stackLines(lines, width)], ...svgRows] : svgRows, width, GAP);
}

/**
 * Renders `figures` as one SVG document. They are laid out for the requested size at a constant
 * font size, and scaled down only if they cannot fit otherwise.
 */
export async function renderFiguresSvg(figures: Figure[], options: PageOptions): Promise<string> {
  const { name, heading = [], height, theme = PRINT_THEME } = options;
  const isAlone = figures.length === 1 && heading.length === 0;
  const defaultWidth =
    isAlone && figures[0].kind.layout === 'half' ? (FULL_WIDTH - GAP) / 2 : FULL_WIDTH;
  const width = options.width ?? defaultWidth + 2 * MARGIN;
  const innerWidth = Math.floor(width - 2 * MARGIN);
  const rows =
    isAlone || innerWidth < MIN_TWO_COLUMN_WIDTH
      ? figures.map(figure => [{ figure, wide: true }])
      : arrangeInRows(figures);
  let content = await renderRows(rows, innerWidth, 0, options);
  if (height !== undefined) {
    const extraHeight = (height - 2 * MARGIN - getSvgSize(content).height) / rows.length;
    content = await renderRows(rows, innerWidth, Math.floor(extraHeight), options);
    const minHeight = MIN_SCALE * getSvgSize(content).height + 2 * MARGIN;
    if (height < minHeight) {
      throw new MetacellError(
        `The text would be illegible at a height of ${(height * MM_PER_PIXEL).toFixed(0)} mm. ` +
          `Use at least ${Math.ceil(minHeight * MM_PER_PIXEL)} mm, or leave the height unset.`,
      );
    }
  }
  return renderPage(content, name, theme, width, height);
}
