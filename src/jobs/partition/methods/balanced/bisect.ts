import { type Arena, type Block, withArena } from '../../../../engine/core/kernels/arena';
import { kernels } from '../../../../engine/core/kernels/wasm';
import { range } from '../../../../engine/core/matrix/csr';
import type { Random } from '../../../../engine/core/stats/random';

/** Points in WebAssembly memory, each weighted by its depth. */
export interface WeightedPoints {
  readonly count: number;
  /** The number of values in a row, which is a multiple of 8. */
  readonly width: number;
  readonly points: Block<Float32Array>;
  readonly depths: Block<Float32Array>;
}

const POWER_ITERATIONS = 4;
/** The maximum number of points from which a principal axis is estimated. */
const AXIS_SAMPLE_SIZE = 256;

/** Splits points recursively, so that the depth of each part is an integer number of clusters. */
class Bisector {
  readonly labels: Int32Array;
  /** Point indices, permuted so that each part is a contiguous range. */
  private readonly order: Block<Int32Array>;
  private readonly sample: Block<Int32Array>;
  private readonly projections: Block<Float32Array>;
  private readonly axis: Block<Float32Array>;
  private readonly buckets: Int32Array;
  private readonly sorted: Int32Array;
  private nextLabel = 0;

  constructor(
    arena: Arena,
    private readonly data: WeightedPoints,
    private readonly random: Random,
  ) {
    this.labels = new Int32Array(data.count);
    this.order = arena.i32(range(0, data.count));
    this.sample = arena.i32(AXIS_SAMPLE_SIZE);
    this.projections = arena.f32(data.count);
    this.axis = arena.f32(data.width);
    this.buckets = new Int32Array(2 * data.count + 2);
    this.sorted = new Int32Array(data.count);
  }

  splitRange(start: number, end: number, clusterCount: number): void {
    const indices = this.order.view.subarray(start, end);
    if (clusterCount === 1) {
      for (let i = 0; i < indices.length; i++) this.labels[indices[i]] = this.nextLabel;
      this.nextLabel++;
      return;
    }
    const { points, width } = this.data;
    const kernelArguments = [points.ptr, width, this.order.at(start), indices.length] as const;
    const splitAlongAxis = () => {
      kernels.projectPointsOnAxis(...kernelArguments, this.axis.ptr, this.projections.ptr);
      this.sortByProjection(indices);
      kernels.projectPointsOnAxis(...kernelArguments, this.axis.ptr, this.projections.ptr);
      return this.findBestSplit(indices, clusterCount);
    };
    this.findPrincipalAxis(indices);
    // One 2-means iteration rotates the axis toward the gap that the first split found.
    const leftCount = splitAlongAxis().leftCount;
    this.projections.view.fill(0, 0, leftCount).fill(1, leftCount, indices.length);
    kernels.fitAxisToProjections(...kernelArguments, this.projections.ptr, this.axis.ptr);
    const split = splitAlongAxis();
    this.splitRange(start, start + split.leftCount, split.clusterCount);
    this.splitRange(start + split.leftCount, end, clusterCount - split.clusterCount);
  }

  private findPrincipalAxis(indices: Int32Array): void {
    const { points, width } = this.data;
    const count = Math.min(indices.length, AXIS_SAMPLE_SIZE);
    const [sample, projections] = [this.sample.view, this.projections.view];
    for (let i = 0; i < count; i++) {
      sample[i] = indices[Math.floor((i * indices.length) / count)];
      projections[i] = this.random.uniform();
    }
    const kernelArguments = [points.ptr, width, this.sample.ptr, count] as const;
    for (let step = 0; step < POWER_ITERATIONS; step++) {
      if (step > 0)
        kernels.projectPointsOnAxis(...kernelArguments, this.axis.ptr, this.projections.ptr);
      kernels.fitAxisToProjections(...kernelArguments, this.projections.ptr, this.axis.ptr);
    }
  }

  /** Sorts approximately, by a counting sort with 2 buckets per point. */
  private sortByProjection(indices: Int32Array): void {
    const { buckets, sorted } = this;
    const projections = this.projections.view;
    let low = Infinity;
    let high = -Infinity;
    for (let i = 0; i < indices.length; i++) {
      if (projections[i] < low) low = projections[i];
      if (projections[i] > high) high = projections[i];
    }
    const last = 2 * indices.length;
    const scale = high > low ? last / (high - low) : 0;
    buckets.fill(0, 0, last + 2);
    for (let i = 0; i < indices.length; i++)
      buckets[Math.floor((projections[i] - low) * scale) + 1]++;
    for (let bucket = 1; bucket <= last; bucket++) buckets[bucket] += buckets[bucket - 1];
    for (let i = 0; i < indices.length; i++) {
      sorted[buckets[Math.floor((projections[i] - low) * scale)]++] = indices[i];
    }
    indices.set(sorted.subarray(0, indices.length));
  }

  /**
   * Returns the split with the least scatter among those that leave an integer depth on each side.
   */
  private findBestSplit(
    indices: Int32Array,
    clusterCount: number,
  ): { leftCount: number; clusterCount: number } {
    const [projections, depths] = [this.projections.view, this.data.depths.view];
    let targetDepth = 0;
    let mean = 0;
    for (let i = 0; i < indices.length; i++) {
      targetDepth += depths[indices[i]];
      mean += projections[i];
    }
    targetDepth /= clusterCount;
    mean /= indices.length;
    // Splits near either end would make the recursion deep.
    const margin = Math.ceil(clusterCount / 16);
    const best = { leftCount: 0, clusterCount: 0, betweenScatter: -1 };
    let pointCount = 0;
    let depth = 0;
    let sum = 0;
    for (let left = margin; left <= clusterCount - margin; left++) {
      const maxPointCount = indices.length - (clusterCount - left);
      while (
        pointCount < left ||
        (pointCount < maxPointCount && depth + depths[indices[pointCount]] / 2 < left * targetDepth)
      ) {
        depth += depths[indices[pointCount]];
        sum += projections[pointCount++] - mean;
      }
      const betweenScatter = (sum * sum) / (pointCount * (indices.length - pointCount));
      if (betweenScatter > best.betweenScatter)
        Object.assign(best, { leftCount: pointCount, clusterCount: left, betweenScatter });
    }
    return best;
  }
}

/** Returns initial labels for `clusterCount` non-empty clusters of approximately equal depth. */
export function bisectRecursively(
  data: WeightedPoints,
  clusterCount: number,
  random: Random,
): Int32Array {
  return withArena(arena => {
    const bisector = new Bisector(arena, data, random);
    bisector.splitRange(0, data.count, clusterCount);
    return bisector.labels;
  });
}
