export function collectBuffers(value: unknown, buffers = new Set<ArrayBuffer>()): Set<ArrayBuffer> {
  if (ArrayBuffer.isView(value)) buffers.add(value.buffer as ArrayBuffer);
  else if (typeof value === 'object' && value !== null) {
    for (const item of Object.values(value)) collectBuffers(item, buffers);
  }
  return buffers;
}

/**
 * Detaches the buffers of the typed arrays in `value`, except those that `retained` also references.
 * Otherwise large arrays accumulate until garbage collection, and each new one causes page faults.
 */
export function freeBuffers(value: unknown, retained?: unknown): void {
  const shared = collectBuffers(retained);
  for (const buffer of collectBuffers(value)) {
    if (!shared.has(buffer)) buffer.transfer(0);
  }
}

interface ArrayType<T> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

/**
 * An array whose memory is returned to the operating system when it is freed. A resizable buffer has
 * its own memory mapping, whereas the allocator retains the pages of a fixed-length one.
 */
export function allocateMappedArray<T>(type: ArrayType<T>, length: number): T {
  const bytes = length * type.BYTES_PER_ELEMENT;
  return new type(new ArrayBuffer(bytes, { maxByteLength: bytes }), 0, length);
}
