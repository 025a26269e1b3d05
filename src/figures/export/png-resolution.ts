/** The length of the PNG signature and the IHDR chunk, which must come first. */
const HEADER_BYTES = 33;

function computeCrc32(bytes: Uint8Array): number {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

/** Inserts a pHYs chunk, from which programs derive the physical size of the image. */
export function setPngResolution(png: Uint8Array, dpi: number): Uint8Array<ArrayBuffer> {
  const chunk = new Uint8Array(21);
  const fields = new DataView(chunk.buffer);
  const pixelsPerMeter = Math.round(dpi / 0.0254);
  fields.setUint32(0, 9); // The length of the data.
  chunk.set(new TextEncoder().encode('pHYs'), 4);
  fields.setUint32(8, pixelsPerMeter);
  fields.setUint32(12, pixelsPerMeter);
  fields.setUint8(16, 1); // The unit is the meter.
  fields.setInt32(17, computeCrc32(chunk.subarray(4, 17)));
  const result = new Uint8Array(png.length + chunk.length);
  result.set(png.subarray(0, HEADER_BYTES));
  result.set(chunk, HEADER_BYTES);
  result.set(png.subarray(HEADER_BYTES), HEADER_BYTES + chunk.length);
  return result;
}
