import PdfDocument from 'pdfkit';
import { toBytes } from 'pdfkit/output';
import drawSvg from 'svg-to-pdfkit';
import { getSvgSize } from '../static/svg';
import { checkGlyphs, FONT_FILES } from './fonts';

const POINTS_PER_PIXEL = 72 / 96;

/** Converts an SVG document to a one-page vector PDF with selectable text and embedded fonts. */
export function convertToPdf(svg: string): Promise<Uint8Array<ArrayBuffer>> {
  checkGlyphs(svg);
  const { width, height } = getSvgSize(svg);
  const size = [width * POINTS_PER_PIXEL, height * POINTS_PER_PIXEL];
  // The default font is Helvetica, whose metrics are not bundled.
  const document = new PdfDocument({ size, margin: 0, font: '' });
  for (const [name, file] of Object.entries(FONT_FILES)) document.registerFont(name, file);
  const bytes = toBytes(document);
  drawSvg(document, svg, 0, 0, {
    fontCallback: (_, isBold) => (isBold ? 'bold' : 'regular'),
    // The library would otherwise skip what it cannot draw.
    warningCallback(message) {
      throw new Error(message);
    },
  });
  document.end();
  return bytes;
}
