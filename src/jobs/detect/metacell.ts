import { type Arena, type Block, padToLanes } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import type { ArenaCsr } from '../../engine/core/matrix/arena-csr';
import { TARGET_LIBRARY_SIZE } from '../../engine/core/preprocess/normalize';
import { isFeatureSideSmaller, computeStandardizedDistance } from './distance';

/** The tested features and their normalization. */
export interface FeatureSpace {
  /** Ascending column indices in the counts. */
  readonly features: Int32Array;
  readonly weights: Float32Array;
  readonly spearman: boolean;
  /**
   * Where the distribution-free null splits each feature into two values: at `zero` for binary
   * counts, not at all for antibody counts, which are dense, and otherwise at the `median`.
   */
  readonly split: 'median' | 'zero' | 'none';
  /** Each feature's mean over all cells if the counts are corrected for depth, otherwise null. */
  readonly correctedMeans: Float32Array | null;
}

/** The z-scores of a metacell, and its statistic. */
export interface Observation {
  /** Indices in `FeatureSpace.features` of the features non-zero in over 10% of the cells. */
  readonly selected: Int32Array;
  /** The number of selected features that are not constant. */
  readonly varyingCount: number;
  /** Cells by selected features, in rows padded to `width`. */
  readonly z: Block<Float32Array>;
  readonly width: number;
  /** The Gram matrix of z, of cells or of features, with `order` rows. */
  readonly gram: Block<Float32Array>;
  readonly order: number;
  readonly isFeatureGram: boolean;
  readonly distance: number;
}

/** Consecutive rows of a matrix of features, as the cells of one metacell. */
export class Metacell {
  readonly cellCount: number;
  /** Per feature: the number of non-zero cells, and the sum of rounded counts. */
  readonly detectionCounts: Block<Int32Array>;
  readonly featureMolecules: Block<Int32Array>;
  readonly cellMolecules: Block<Int32Array>;
  readonly cellScales: Block<Float32Array>;
  /** Scratch for Spearman's ranks, or 0. */
  readonly ranks: number;

  constructor(
    private readonly arena: Arena,
    private readonly matrix: ArenaCsr,
    private readonly firstRow: number,
    readonly sizeFactors: Float64Array,
    readonly space: FeatureSpace,
  ) {
    this.cellCount = sizeFactors.length;
    this.detectionCounts = arena.i32(matrix.columns);
    this.featureMolecules = arena.i32(matrix.columns);
    this.cellMolecules = arena.i32(this.cellCount);
    this.cellScales = arena.f32(sizeFactors.map(size => TARGET_LIBRARY_SIZE / size));
    this.ranks = space.spearman ? arena.scratch(16 * this.cellCount) : 0;
    kernels.accumulateFeatureTotals(
      ...this.getRowPointers(),
      this.detectionCounts.ptr,
      this.featureMolecules.ptr,
      this.cellMolecules.ptr,
    );
  }

  /** The features that are non-zero in over 10% of the cells. */
  selectFrequentFeatures(): Int32Array {
    const { view } = this.detectionCounts;
    const features = new Int32Array(view.length);
    let featureCount = 0;
    // The filter is unpredictable, so the loop has no branch.
    for (let feature = 0; feature < view.length; feature++) {
      features[featureCount] = feature;
      featureCount += (this.cellCount - 10 * view[feature]) >>> 31;
    }
    return features.subarray(0, featureCount);
  }

  /**
   * The probability that a feature that is non-zero in one cell is non-zero in another. It measures
   * depth for any kind of count, and its expectation does not depend on `cellCount`.
   */
  computeRedetectionRate(): number {
    let [pairCount, detectionCount] = [0, 0];
    const { view } = this.detectionCounts;
    for (let feature = 0; feature < view.length; feature++) {
      pairCount += view[feature] * (view[feature] - 1);
      detectionCount += view[feature];
    }
    return pairCount / (detectionCount * (this.cellCount - 1));
  }

  /** The weights of `features`, padded to a multiple of the tile width. */
  getWeights(features: ArrayLike<number>): Block<Float32Array> {
    const weights = this.arena.f32(padToLanes(features.length, 8));
    const { view } = weights;
    const source = this.space.weights;
    for (let column = 0; column < features.length; column++)
      view[column] = source[features[column]];
    return weights;
  }

  /** `selected` must be `selectFrequentFeatures()`. */
  computeObservation(selected: Int32Array): Observation {
    const { arena, cellCount } = this;
    const width = padToLanes(selected.length, 8);
    const position = arena.i32(this.matrix.columns);
    const positions = position.view.fill(-1);
    for (let column = 0; column < selected.length; column++) positions[selected[column]] = column;
    const tiles = arena.f32(cellCount * width);
    kernels.fillTiles(...this.getRowPointers(), position.ptr, tiles.ptr);

    const z = arena.f32(padToLanes(cellCount) * width);
    const featureCounts = arena.i32(2);
    const weights = this.getWeights(selected).ptr;
    const scales = this.cellScales.ptr;
    kernels.standardizeTiles(
      tiles.ptr,
      cellCount,
      width,
      scales,
      weights,
      this.ranks,
      featureCounts.ptr,
      z.ptr,
    );

    const isFeatureGram = isFeatureSideSmaller(cellCount, width);
    const order = isFeatureGram ? width : padToLanes(cellCount);
    const gram = arena.f32(order * order);
    if (isFeatureGram) {
      const transposed = arena.f32(width * padToLanes(cellCount));
      kernels.transposeFloat32(z.ptr, cellCount, width, transposed.ptr, padToLanes(cellCount));
      kernels.computeGram(transposed.ptr, order, padToLanes(cellCount), gram.ptr);
    } else {
      kernels.computeGram(z.ptr, order, width, gram.ptr);
    }
    let trace = 0;
    for (let i = 0; i < order; i++) trace += gram.view[i * order + i];
    const squares = kernels.sumOfSquares(gram.ptr, gram.length);
    const varyingCount = featureCounts.view[1];
    const distance = computeStandardizedDistance(
      { squaredNorm: squares, trace },
      selected.length,
      varyingCount,
    );
    return { selected, varyingCount, z, width, gram, order, isFeatureGram, distance };
  }

  private getRowPointers(): [indptr: number, indices: number, values: number, cells: number] {
    const { indptr, indices, values } = this.matrix;
    return [indptr.at(this.firstRow), indices.ptr, values.ptr, this.cellCount];
  }
}
