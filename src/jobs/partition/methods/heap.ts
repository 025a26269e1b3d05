/** A min-heap of the integers below `capacity`, with keys that can be updated. */
export class IndexedMinHeap {
  size = 0;
  private readonly items: Int32Array;
  /** Indexed by heap position, so that sifting reads contiguous memory. */
  private readonly keys: Float64Array;
  private readonly heapIndices: Int32Array;

  constructor(capacity: number) {
    this.items = new Int32Array(capacity);
    this.keys = new Float64Array(capacity);
    this.heapIndices = new Int32Array(capacity).fill(-1);
  }

  get minItem(): number {
    return this.items[0];
  }

  getKey(item: number): number {
    return this.keys[this.heapIndices[item]];
  }

  /** Inserts `item`, or updates its key. */
  set(item: number, key: number): void {
    this.sift(this.heapIndices[item] < 0 ? this.size++ : this.heapIndices[item], item, key);
  }

  delete(item: number): void {
    const heapIndex = this.heapIndices[item];
    this.heapIndices[item] = -1;
    if (heapIndex < --this.size) this.sift(heapIndex, this.items[this.size], this.keys[this.size]);
  }

  /**
   * Sifts the vacant index `hole` up or down to the position for `key`, and stores `item` there.
   */
  private sift(hole: number, item: number, key: number): void {
    const { items, keys, size } = this;
    for (let parent = (hole - 1) >> 1; hole > 0 && keys[parent] > key; parent = (hole - 1) >> 1) {
      this.storeItem(hole, items[parent], keys[parent]);
      hole = parent;
    }
    for (let child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
      if (child + 1 < size && keys[child + 1] < keys[child]) child++;
      if (keys[child] >= key) break;
      this.storeItem(hole, items[child], keys[child]);
      hole = child;
    }
    this.storeItem(hole, item, key);
  }

  private storeItem(heapIndex: number, item: number, key: number): void {
    this.items[heapIndex] = item;
    this.keys[heapIndex] = key;
    this.heapIndices[item] = heapIndex;
  }
}
