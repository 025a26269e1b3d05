import { transfer } from 'comlink';
import { collectBuffers } from '../engine/core/matrix/buffers';

/** Marks the buffers in `part` of `value` to be transferred to another thread instead of copied. */
export function markTransferable<T>(value: T, part: unknown = value): T {
  const buffers = collectBuffers(part);
  return buffers.size > 0 ? transfer(value, [...buffers]) : value;
}

const LARGE_BYTES = 2 ** 16;

function copyLargeArrays(value: unknown, copies: Map<unknown, unknown>): unknown {
  if (ArrayBuffer.isView(value)) {
    if (value.byteLength < LARGE_BYTES) return value;
    if (!copies.has(value)) copies.set(value, (value as Uint8Array).slice());
    return copies.get(value);
  }
  if (Array.isArray(value)) return value.map(item => copyLargeArrays(item, copies));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, copyLargeArrays(item, copies)]),
  );
}

/**
 * Returns `value` with transferable copies of its large arrays. Structured cloning would copy them
 * twice, and leave the serialized message to the garbage collector.
 */
export function cloneForTransfer<T>(value: T): T {
  const copies = new Map<unknown, unknown>();
  return markTransferable(copyLargeArrays(value, copies) as T, [...copies.values()]);
}

/**
 * Creates each method proxy of `remote` once. Comlink registers a new proxy with a
 * FinalizationRegistry on every property access, which only a full garbage collection frees.
 */
export function cacheMethods<Api extends object>(remote: Api): Api {
  const methods: Record<PropertyKey, unknown> = Object.create(null);
  return new Proxy(methods, {
    get: (_, name) => (methods[name] ??= Reflect.get(remote, name)),
  }) as Api;
}
