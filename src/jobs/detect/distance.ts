// T, the Frobenius norm of (covariance - I), from the Gram matrix of whichever side is smaller.
import { type Arena, type Block, padToLanes } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';

/** The squared Frobenius norm and the trace of a Gram matrix, in an arbitrary common unit. */
export interface GramNorm {
  readonly squaredNorm: number;
  readonly trace: number;
}

/** T² = |G|² - 2 tr G + featureCount, where G is the Gram matrix times `unit`. */
export function computeDistance(
  { squaredNorm, trace }: GramNorm,
  unit: number,
  featureCount: number,
): number {
  return Math.sqrt(Math.max(0, squaredNorm * unit * unit - 2 * trace * unit + featureCount));
}

/** T of z-scores. Rescaling to the known trace, `varyingCount`, cancels quantization bias. */
export function computeStandardizedDistance(
  norm: GramNorm,
  featureCount: number,
  varyingCount: number,
): number {
  return computeDistance(norm, varyingCount / norm.trace || 0, featureCount);
}

/**
 * sqrt(E[T²]) over column permutations, if `varyingCount` features have variance 1 and the rest 0.
 */
export function computeExpectedDistance(
  cellCount: number,
  featureCount: number,
  varyingCount: number,
): number {
  return Math.sqrt(
    featureCount - varyingCount + (varyingCount * (varyingCount - 1)) / (cellCount - 1),
  );
}

/** Whether the feature Gram matrix is cheaper than the cell one, including the transposition. */
export function isFeatureSideSmaller(cellCount: number, width: number): boolean {
  return cellCount > width + 128;
}

/** A null draw: cells by features as int16, rows padded to `width`. */
export class Int16Matrix {
  readonly values: Block<Int16Array>;
  private readonly transposed: Block<Int16Array> | null;
  private readonly result: Block<Float64Array>;

  constructor(
    arena: Arena,
    readonly cellCount: number,
    readonly width: number,
  ) {
    this.values = arena.i16(padToLanes(cellCount) * width);
    this.transposed = isFeatureSideSmaller(cellCount, width)
      ? arena.i16(width * padToLanes(cellCount, 8))
      : null;
    this.result = arena.f64(2);
  }

  /** The largest scale at which int32 dot products of values up to `maxValue` cannot overflow. */
  getQuantizationScale(maxValue: number): number {
    const termCount = this.transposed ? this.cellCount : this.width;
    return (Math.sqrt(2 ** 31 / termCount) - 2) / maxValue;
  }

  computeGramNorm(): GramNorm {
    const { values, transposed, cellCount, width, result } = this;
    if (transposed) {
      kernels.transposeInt16(
        values.ptr,
        cellCount,
        width,
        transposed.ptr,
        padToLanes(cellCount, 8),
      );
      kernels.computeInt16GramNorm(transposed.ptr, width, padToLanes(cellCount, 8), result.ptr);
    } else {
      kernels.computeInt16GramNorm(values.ptr, padToLanes(cellCount), width, result.ptr);
    }
    const { view } = result;
    return { squaredNorm: view[0], trace: view[1] };
  }
}
