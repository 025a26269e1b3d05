// The physical size of an exported figure.
import { MetacellError } from '../../engine/errors';
import { MM_PER_PIXEL } from '../static/page';
import { getSvgSize } from '../static/svg';

export const FILE_FORMATS = ['svg', 'png', 'pdf'] as const;
export type FileFormat = (typeof FILE_FORMATS)[number];

export interface ExportSize {
  /** Null selects a size that suits the figure. */
  readonly widthMm: number | null;
  readonly heightMm: number | null;
  /** The resolution of a PNG file. */
  readonly dpi: number;
}

export const SIZE_RANGES = {
  widthMm: { name: 'width', min: 60, max: 1200, unit: 'mm' },
  heightMm: { name: 'height', min: 30, max: 2400, unit: 'mm' },
  dpi: { name: 'resolution', min: 50, max: 2400, unit: 'dpi' },
} as const;

/** About 256 MB of pixels, and within the canvas limits of the supported browsers. */
const MAX_PIXELS = 64e6;

/** Validates `size`, and converts its width and height to CSS pixels. */
export function getPageSize(size: ExportSize): { width?: number; height?: number } {
  for (const [field, { name, min, max, unit }] of Object.entries(SIZE_RANGES)) {
    const value = size[field as keyof ExportSize];
    if (value !== null && !(value >= min && value <= max)) {
      throw new MetacellError(`The ${name} must be from ${min} to ${max} ${unit}, not ${value}.`);
    }
  }
  const toPixels = (mm: number | null) => (mm === null ? undefined : mm / MM_PER_PIXEL);
  return { width: toPixels(size.widthMm), height: toPixels(size.heightMm) };
}

/** Returns the size in device pixels of `svg` at `dpi`. */
export function getRasterSize(svg: string, dpi: number): { width: number; height: number } {
  const size = getSvgSize(svg);
  const [width, height] = [size.width, size.height].map(length => Math.round((length * dpi) / 96));
  if (width * height > MAX_PIXELS) {
    throw new MetacellError(
      `At ${dpi} dpi the PNG would have ${width} by ${height} pixels; the limit is ` +
        `${MAX_PIXELS / 1e6} million. Use a lower resolution, or save as PDF or SVG.`,
    );
  }
  return { width, height };
}

/** States the size of `svg` in millimeters, because editors disagree on the size of a pixel. */
export function convertToMillimeters(svg: string): string {
  const format = (pixels: string) => `${Number((Number(pixels) * MM_PER_PIXEL).toFixed(2))}mm`;
  return svg.replace(
    / width="([\d.]+)" height="([\d.]+)"/,
    (_, width, height) => ` width="${format(width)}" height="${format(height)}"`,
  );
}
