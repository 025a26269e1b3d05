import { padToLanes, withArena } from '../kernels/arena';
import { kernels } from '../kernels/wasm';
import { decomposeSymmetric } from './symmetric-eigen';
import { Random } from '../stats/random';

/** The number of vectors multiplied at once. One interleaved row of them fills a cache line. */
export const KRYLOV_BLOCK_SIZE = 16;

/** Descending eigenvalues, and their unit eigenvectors as the rows of a row-major matrix. */
export interface Eigenpairs {
  readonly values: Float64Array;
  readonly vectors: Float32Array;
}

interface EigenProblem {
  readonly size: number;
  readonly count: number;
  /** The dimension of the Krylov subspace. A larger one gives more accurate eigenpairs. */
  readonly subspaceSize: number;
  readonly seed: number;
  /** Writes a symmetric matrix times `block` to `out`. Both point to `size` by `KRYLOV_BLOCK_SIZE` float32 values. */
  readonly multiply: (block: number, out: number) => void;
}

/** Copies vectors that start `stride` apart into the columns of row-major `block`. */
export function interleaveVectors(
  vectors: Float32Array,
  size: number,
  stride: number,
  block: Float32Array,
): void {
  for (let k = 0; k * stride < vectors.length; k++) {
    for (let i = 0; i < size; i++) block[i * KRYLOV_BLOCK_SIZE + k] = vectors[k * stride + i];
  }
}

/** The leading eigenpairs, by randomized block Krylov iteration (Musco and Musco 2015). */
export function computeLeadingEigenpairs({
  size,
  count,
  subspaceSize,
  seed,
  multiply,
}: EigenProblem): Eigenpairs {
  return withArena(arena => {
    const stride = padToLanes(size, KRYLOV_BLOCK_SIZE);
    const rank = padToLanes(Math.min(subspaceSize, size), KRYLOV_BLOCK_SIZE);
    const basis = arena.f32(rank * stride);
    const products = arena.f32(rank * stride);
    const block = arena.f32(stride * KRYLOV_BLOCK_SIZE);
    const product = arena.f32(stride * KRYLOV_BLOCK_SIZE);
    const random = new Random(seed);
    for (let first = 0; first < rank; first += KRYLOV_BLOCK_SIZE) {
      const vectors = basis.view;
      if (first > 0) {
        vectors.set(
          products.view.subarray((first - KRYLOV_BLOCK_SIZE) * stride, first * stride),
          first * stride,
        );
      }
      for (let k = first; k < first + KRYLOV_BLOCK_SIZE; k++) {
        // A zero or linearly dependent vector is replaced by a random one.
        if (kernels.orthonormalize(basis.ptr, k, stride) || k >= size) continue;
        for (let i = 0; i < size; i++) vectors[k * stride + i] = random.uniform() - 0.5;
        kernels.orthonormalize(basis.ptr, k, stride);
      }
      kernels.transposeBlocks4x4(basis.at(first * stride), KRYLOV_BLOCK_SIZE, stride, block.ptr);
      multiply(block.ptr, product.ptr);
      kernels.transposeBlocks4x4(
        product.ptr,
        stride,
        KRYLOV_BLOCK_SIZE,
        products.at(first * stride),
      );
    }
    const projected = arena.f32(rank * rank);
    kernels.multiplyTransposed(basis.ptr, rank, products.ptr, rank, stride, projected.ptr);
    const projectedEigenpairs = decomposeSymmetric(Float64Array.from(projected.view), rank);

    const coefficients = arena.f32(
      projectedEigenpairs.vectors.subarray(0, padToLanes(count) * rank),
    );
    kernels.transposeBlocks4x4(basis.ptr, rank, stride, products.ptr);
    kernels.multiplyTransposed(
      coefficients.ptr,
      padToLanes(count),
      products.ptr,
      stride,
      rank,
      basis.ptr,
    );
    const vectors = new Float32Array(count * size);
    for (let k = 0; k < count; k++) {
      vectors.set(basis.view.subarray(k * stride, k * stride + size), k * size);
    }
    return { values: projectedEigenpairs.values.slice(0, count), vectors };
  });
}
