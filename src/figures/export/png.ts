// Rasterizes without a DOM. In a page, view/download.ts uses a canvas instead.
import { initWasm, Resvg } from '@resvg/resvg-wasm';
import wasmBase64 from '@resvg/resvg-wasm/index_bg.wasm';
import { checkGlyphs, FONT_FAMILY, FONT_FILES } from './fonts';
import { setPngResolution } from './png-resolution';
import { getRasterSize } from './size';

let initialization: Promise<void> | undefined;

export async function convertToPng(svg: string, dpi: number): Promise<Uint8Array> {
  checkGlyphs(svg);
  const { width } = getRasterSize(svg, dpi);
  await (initialization ??= initWasm(Uint8Array.fromBase64(wasmBase64)));
  const renderer = new Resvg(svg, {
    fitTo: { mode: 'width', value: width },
    background: 'white',
    // The only images are heatmaps, which must not be interpolated.
    imageRendering: 1,
    font: {
      fontBuffers: Object.values(FONT_FILES),
      defaultFontFamily: FONT_FAMILY,
      sansSerifFamily: FONT_FAMILY,
    },
  });
  const image = renderer.render();
  const png = setPngResolution(image.asPng(), dpi);
  image.free();
  renderer.free();
  return png;
}
