// Exports a figure in the page. It loads lazily, as it depends on Vega.
import { setPngResolution } from '../export/png-resolution';
import {
  convertToMillimeters,
  type ExportSize,
  type FileFormat,
  getPageSize,
  getRasterSize,
} from '../export/size';
import type { Figure } from '../figure';
import { type PageOptions, renderFiguresSvg } from '../static';

async function rasterizeSvg(svg: string, dpi: number): Promise<Uint8Array<ArrayBuffer>> {
  const { width, height } = getRasterSize(svg, dpi);
  const image = Object.assign(new Image(), {
    src: `data:image/svg+xml,${encodeURIComponent(svg)}`,
  });
  await image.decode();
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext('2d')!.drawImage(image, 0, 0, width, height);
  return setPngResolution(await (await canvas.convertToBlob()).bytes(), dpi);
}

/** Renders the whole figure on white, independently of the zoom and the theme on screen. */
export async function exportFigure(
  figure: Figure,
  format: FileFormat,
  size: ExportSize,
  options: PageOptions,
): Promise<Blob> {
  const svg = await renderFiguresSvg([figure], { ...options, ...getPageSize(size) });
  switch (format) {
    case 'svg':
      return new Blob([convertToMillimeters(svg)], { type: 'image/svg+xml' });
    case 'png':
      return new Blob([await rasterizeSvg(svg, size.dpi)], { type: 'image/png' });
    case 'pdf': {
      const { convertToPdf } = await import('../export/pdf');
      return new Blob([await convertToPdf(svg)], { type: 'application/pdf' });
    }
  }
}
