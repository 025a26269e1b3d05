import { getSvgSize } from '../static/svg';

/** Hands a file to the browser to save. */
export function downloadFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const createSvgBlob = (svg: string): Blob => new Blob([svg], { type: 'image/svg+xml' });

/** About 300 dots an inch at the size on screen. */
const PNG_SCALE = 3;

export async function createPngBlob(svg: string): Promise<Blob> {
  const image = Object.assign(new Image(), {
    src: `data:image/svg+xml,${encodeURIComponent(svg)}`,
  });
  await image.decode();
  const { width, height } = getSvgSize(svg);
  const canvas = new OffscreenCanvas(width * PNG_SCALE, height * PNG_SCALE);
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
