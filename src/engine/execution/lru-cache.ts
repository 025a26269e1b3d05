export interface LruLimits<Value> {
  readonly maxBytes: number;
  readonly maxEntries: number;
  /** Called for each value that is evicted, replaced or deleted. */
  readonly onRemove?: (value: Value) => void;
}

/** A cache that evicts its least recently used entries to stay within its limits. */
export class LruCache<Value> {
  /** Ordered from the least to the most recently used. */
  private readonly entries = new Map<string, { value: Value; bytes: number }>();
  private totalBytes = 0;

  constructor(private readonly limits: LruLimits<Value>) {}

  /** Returns the value of `key`, and marks it as the most recently used. */
  get(key: string): Value | undefined {
    const entry = this.entries.get(key);
    if (!entry) return undefined;
    this.entries.delete(key);
    this.entries.set(key, entry);
    return entry.value;
  }

  /** Stores `value`, unless `bytes` alone exceeds `maxBytes`. */
  set(key: string, value: Value, bytes: number): void {
    const { maxBytes, maxEntries } = this.limits;
    this.delete(key);
    if (bytes > maxBytes) return;
    this.evictToFit(bytes);
    if (this.entries.size >= maxEntries) this.delete(this.entries.keys().next().value!);
    this.entries.set(key, { value, bytes });
    this.totalBytes += bytes;
  }

  /** Evicts the least recently used entries until `bytes` more fit within `maxBytes`. */
  evictToFit(bytes: number): void {
    for (const oldestKey of this.entries.keys()) {
      if (this.totalBytes + bytes <= this.limits.maxBytes) break;
      this.delete(oldestKey);
    }
  }

  delete(key: string): void {
    const entry = this.entries.get(key);
    if (!entry) return;
    this.entries.delete(key);
    this.totalBytes -= entry.bytes;
    this.limits.onRemove?.(entry.value);
  }
}
