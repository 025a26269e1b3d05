import { freeBuffers } from '../core/matrix/buffers';
import { type Counts, gatherRows } from '../core/matrix/csr';
import { BLOCK_CELLS, type CountsShape, type ReadRows, splitIntoBlocks } from './counts-source';
import { LruCache } from './lru-cache';

const MAX_BYTES = 600e6;
/** Enough for the cells and the metacells of two modalities. */
const MAX_MATRICES = 4;
/** A 16-bit column index and a 16-bit count, which is typical. */
const BYTES_PER_NON_ZERO = 4;

export interface MatrixSource {
  readonly shape: CountsShape;
  /** Reads rows from the host. */
  readonly read: ReadRows;
}

/** Returns a reader that loads each block of `source` into `blocks` once, and copies rows from it. */
function createCachedReader({ shape, read }: MatrixSource, blocks: Counts[]): ReadRows {
  const blockCells = splitIntoBlocks(shape);
  const loading: Promise<void>[] = [];
  const loadBlock = async (block: number): Promise<void> => {
    blocks[block] ??= await read(blockCells[block]);
  };
  return async cells => {
    for (const block of new Set(cells.map(cell => cell / BLOCK_CELLS))) {
      await (loading[block] ??= loadBlock(block));
    }
    return gatherRows(blocks, BLOCK_CELLS, shape.genes, cells);
  };
}

/** Caches the row blocks of recently used counts matrices, by fingerprint. It serves one job at a time. */
export class MatrixStore {
  // An idle thread does not collect garbage, so evicted blocks are freed explicitly.
  private readonly cache = new LruCache<Counts[]>({
    maxBytes: MAX_BYTES,
    maxEntries: MAX_MATRICES,
    onRemove: blocks => freeBuffers(blocks),
  });
  /** The cache keys of the running job's matrices that have no fingerprint. */
  private temporaryKeys: string[] = [];

  /**
   * Returns a reader for each of a job's `sources`. A matrix that does not fit in the cache together
   * with the earlier ones is streamed: every task reads its rows from the host.
   */
  acquire(sources: readonly MatrixSource[]): ReadRows[] {
    let [totalBytes, matrixCount] = [0, 0];
    return sources.map((source, index) => {
      const { nonZeros, fingerprint } = source.shape;
      const bytes = nonZeros * BYTES_PER_NON_ZERO;
      if (totalBytes + bytes > MAX_BYTES || matrixCount === MAX_MATRICES) return source.read;
      totalBytes += bytes;
      matrixCount++;
      const key = fingerprint ?? `temporary ${index}`;
      if (fingerprint === null) this.temporaryKeys.push(key);
      let blocks = this.cache.get(key);
      if (!blocks) this.cache.set(key, (blocks = []), bytes);
      return createCachedReader(source, blocks);
    });
  }

  /**
   * Frees the matrices of the finished job that no later job can identify, and evicts others until
   * `reservedBytes` fit within the limit too.
   */
  release(reservedBytes: number): void {
    for (const key of this.temporaryKeys.splice(0)) this.cache.delete(key);
    this.cache.evictToFit(reservedBytes);
  }
}
