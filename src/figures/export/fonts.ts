// Arimo has the metrics of Arial and Helvetica, and covers Latin, Greek and Cyrillic.
import { create, type Font } from 'fontkit';
import { bold, regular } from '../../../build/fonts';
import { MetacellError } from '../../engine/errors';

export const FONT_FAMILY = 'Arimo';
export const FONT_FILES = {
  regular: Uint8Array.fromBase64(regular),
  bold: Uint8Array.fromBase64(bold),
};

/** Rejects an SVG document whose visible text the font cannot draw. */
export function checkGlyphs(svg: string): void {
  const font = create(FONT_FILES.regular as never) as Font;
  const text = svg.replace(/<title>.*?<\/title>|<[^>]*>/gs, '');
  const missing = [...new Set(text)].filter(
    character => !font.hasGlyphForCodePoint(character.codePointAt(0)!),
  );
  if (missing.length > 0) {
    throw new MetacellError(
      `The embedded font has no glyph for "${missing.slice(0, 10).join('')}" in the labels. ` +
        'Save the figure as SVG, which uses the fonts of the viewer.',
    );
  }
}
