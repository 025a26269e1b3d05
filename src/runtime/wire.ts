/**
 * The wire format of pipes and comms. metacell_lab/runtime/wire.py implements it in Python.
 *
 * A frame is a 16-byte prefix (the magic "MCL1", the header's length as uint32, the body's length
 * as uint64), a JSON header `{value, arrays}`, and the arrays' bytes. In `value`, `{"$array": i}`
 * stands for the i-th array, which `arrays[i]` gives as `[dtype, length]`. The header and each array
 * are padded to eight bytes, and all numbers are little-endian.
 */

const ARRAY_TYPES = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

type Dtype = keyof typeof ARRAY_TYPES;
type WireArray = InstanceType<(typeof ARRAY_TYPES)[Dtype]>;

export const PREFIX_BYTES = 16;
const MAGIC = 0x314c434d;
const MAX_BODY_BYTES = 2 ** 36;
const MAX_DEPTH = 100;

export class WireError extends Error {
  override readonly name = 'WireError';

  constructor(reason: string) {
    super(`A message between Python and the engine is corrupt: ${reason}.`);
  }
}

const alignToWord = (bytes: number): number => Math.ceil(bytes / 8) * 8;

function getDtype(array: ArrayBufferView): Dtype {
  const dtype = array.constructor.name.replace('Array', '').toLowerCase();
  if (!Object.hasOwn(ARRAY_TYPES, dtype)) throw new TypeError(`Cannot send a ${dtype} array`);
  return dtype as Dtype;
}

/** Returns the parts of a frame in order. They share memory with the arrays in `value`. */
export function encodeParts(value: unknown): Uint8Array[] {
  const arrays: WireArray[] = [];
  const json = JSON.stringify(value ?? null, (_, item: unknown) =>
    ArrayBuffer.isView(item) ? { $array: arrays.push(item as WireArray) - 1 } : item,
  );
  const table = JSON.stringify(arrays.map(array => [getDtype(array), array.length]));
  const header = new TextEncoder().encode(`{"value":${json},"arrays":${table}}`);
  const parts = [header, ...arrays]
    .flatMap(({ buffer, byteOffset, byteLength }) => [
      new Uint8Array(buffer, byteOffset, byteLength),
      new Uint8Array(alignToWord(byteLength) - byteLength),
    ])
    .filter(part => part.length > 0);
  const prefix = new DataView(new ArrayBuffer(PREFIX_BYTES));
  prefix.setUint32(0, MAGIC, true);
  prefix.setUint32(4, header.length, true);
  prefix.setBigUint64(8, BigInt(parts.reduce((sum, part) => sum + part.length, 0)), true);
  return [new Uint8Array(prefix.buffer), ...parts];
}

export function encode(value: unknown): Uint8Array<ArrayBuffer> {
  const parts = encodeParts(value);
  const frame = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((offset, part) => (frame.set(part, offset), offset + part.length), 0);
  return frame;
}

/** Returns the byte length of the frame that begins with `start`. */
export function readFrameLength(start: Uint8Array): number {
  if (start.length < PREFIX_BYTES) throw new WireError('the prefix is truncated');
  const prefix = new DataView(start.buffer, start.byteOffset, PREFIX_BYTES);
  if (prefix.getUint32(0, true) !== MAGIC) throw new WireError('the magic number is invalid');
  const body = Number(prefix.getBigUint64(8, true));
  if (body % 8 !== 0 || body < prefix.getUint32(4, true) || body > MAX_BODY_BYTES) {
    throw new WireError('the prefix states an invalid length');
  }
  return PREFIX_BYTES + body;
}

function parseHeader(bytes: Uint8Array): { value: unknown; arrays: unknown[] } {
  let header;
  try {
    header = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch {
    throw new WireError('the header is not JSON');
  }
  if (!Array.isArray(header?.arrays) || !('value' in header)) {
    throw new WireError('the header is incomplete');
  }
  return header;
}

function restoreArrays(value: unknown, arrays: WireArray[], depth = 0): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_DEPTH) throw new WireError('the value is nested too deeply');
  if (Array.isArray(value)) return value.map(item => restoreArrays(item, arrays, depth + 1));
  if ('$array' in value && Number.isInteger(value.$array)) {
    const array = arrays[value.$array as number];
    if (!array) throw new WireError('an array index is out of range');
    return array;
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, restoreArrays(item, arrays, depth + 1)]),
  );
}

/** Decodes the frame in `buffer`. The arrays in the result are views of `buffer`. */
export function decode(buffer: ArrayBuffer): unknown {
  const frame = new Uint8Array(buffer);
  if (readFrameLength(frame) !== frame.length)
    throw new WireError('the length differs from that in the prefix');
  const headerEnd = PREFIX_BYTES + new DataView(buffer).getUint32(4, true);
  const header = parseHeader(frame.subarray(PREFIX_BYTES, headerEnd));
  let offset = alignToWord(headerEnd);
  const arrays = header.arrays.map(entry => {
    const [dtype, length] = Array.isArray(entry) ? entry : [];
    const isKnown = typeof dtype === 'string' && Object.hasOwn(ARRAY_TYPES, dtype);
    if (!isKnown || !Number.isInteger(length) || length < 0) {
      throw new WireError('an array has no valid type or length');
    }
    const type = ARRAY_TYPES[dtype as Dtype];
    const start = offset;
    offset += alignToWord(length * type.BYTES_PER_ELEMENT);
    if (offset > frame.length) throw new WireError('an array exceeds the frame length');
    return new type(buffer, start, length);
  });
  if (offset !== frame.length) throw new WireError('the arrays do not fill the frame');
  return restoreArrays(header.value, arrays);
}
