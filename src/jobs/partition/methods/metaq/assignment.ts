import { padToLanes, withArena } from '../../../../engine/core/kernels/arena';
import { kernels } from '../../../../engine/core/kernels/wasm';
import type { Random } from '../../../../engine/core/stats/random';
import { LATENT_WIDTH } from './parameters';

/** The rows whose similarities are held in memory at once. */
const BLOCK_ROWS = 256;

/** Returns latent vectors scaled to unit length. A zero vector stays zero. */
export function normalizeVectors(vectors: Float32Array): Float32Array {
  const normalized = new Float32Array(vectors.length);
  for (let start = 0; start < vectors.length; start += LATENT_WIDTH) {
    let squares = 0;
    for (let index = start; index < start + LATENT_WIDTH; index++) squares += vectors[index] ** 2;
    const scale = squares > 0 ? 1 / Math.sqrt(squares) : 0;
    for (let index = start; index < start + LATENT_WIDTH; index++)
      normalized[index] = scale * vectors[index];
  }
  return normalized;
}

/** Returns the index of the code with the highest cosine similarity to each latent vector. */
export function assignToCodes(vectors: Float32Array, codes: Float32Array): Int32Array {
  const [rowCount, codeCount] = [vectors.length / LATENT_WIDTH, codes.length / LATENT_WIDTH];
  const width = padToLanes(codeCount);
  return withArena(arena => {
    const [rows, columns] = [
      arena.f32(padToLanes(rowCount) * LATENT_WIDTH),
      arena.f32(width * LATENT_WIDTH),
    ];
    const [similarities, labels] = [arena.scratch(4 * BLOCK_ROWS * width), arena.i32(rowCount)];
    rows.view.set(vectors);
    columns.view.set(normalizeVectors(codes));
    for (let first = 0; first < rowCount; first += BLOCK_ROWS) {
      const count = Math.min(BLOCK_ROWS, rowCount - first);
      kernels.multiplyTransposed(
        rows.at(first * LATENT_WIDTH),
        padToLanes(count),
        columns.ptr,
        width,
        LATENT_WIDTH,
        similarities,
      );
      kernels.findRowMaxima(similarities, count, codeCount, width, labels.at(first));
    }
    return labels.copy();
  });
}

/** Returns the fraction of equal entries. */
export function computeAgreement(labels: Int32Array, previous: Int32Array): number {
  return labels.filter((label, index) => label === previous[index]).length / labels.length;
}

/** Yields batches of indices without end. Each epoch is a new permutation, without its partial batch. */
export function* generateBatches(
  indices: Int32Array,
  batchSize: number,
  random: Random,
): Generator<Int32Array, never> {
  const size = Math.min(batchSize, indices.length);
  for (const order = indices.slice(); ;) {
    random.shuffle(order);
    for (let end = size; end <= order.length; end += size) yield order.slice(end - size, end);
  }
}
