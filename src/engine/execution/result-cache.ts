import { LruCache } from './lru-cache';

/** Holds the topological overlap of 16,000 genes, the largest value that is worth retaining. */
const MAX_BYTES = 2 ** 29;
const MAX_ENTRIES = 16;

/** Estimates the memory of `value`, counting each object once. */
function estimateBytes(value: unknown, visited = new Set<object>()): number {
  if (typeof value === 'string') return 2 * value.length;
  if (typeof value !== 'object' || value === null || visited.has(value)) return 8;
  visited.add(value);
  if (ArrayBuffer.isView(value)) return estimateBytes(value.buffer, visited);
  if ('byteLength' in value) return value.byteLength as number;
  const items = value instanceof Map || value instanceof Set ? [...value] : Object.values(value);
  return items.reduce<number>((total, item) => total + estimateBytes(item, visited), 0);
}

/** Intermediate values that later jobs can reuse. */
export class ResultCache {
  private readonly values = new LruCache<unknown>({ maxBytes: MAX_BYTES, maxEntries: MAX_ENTRIES });

  async getOrCompute<T>(key: string, compute: () => Promise<T>): Promise<T> {
    const cached = this.values.get(key);
    if (cached !== undefined) return cached as T;
    const value = await compute();
    this.values.set(key, value, estimateBytes(value));
    return value;
  }
}
