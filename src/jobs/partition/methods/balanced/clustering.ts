import {
  type Arena,
  type Block,
  padToLanes,
  withArena,
} from '../../../../engine/core/kernels/arena';
import { kernels } from '../../../../engine/core/kernels/wasm';
import { Random } from '../../../../engine/core/stats/random';
import type { Embedding } from '../../../../engine/core/neighbors/points';
import { bisectRecursively, type WeightedPoints } from './bisect';

/**
 * The length of a candidate list and the layout of a cluster state. Both match cluster-state.ts.
 */
const CANDIDATE_COUNT = 8;
const CLUSTER_STATE = { length: 3, size: 0, excess: 1, multiplier: 2 };
/** The number of points whose dot products with all centers are computed at once. */
const BATCH_SIZE = 64;

export function loadWeightedPoints(
  arena: Arena,
  points: Embedding,
  depths: ArrayLike<number>,
): WeightedPoints {
  const count = depths.length;
  const block = arena.f32(padToLanes(count) * points.dimensions);
  block.view.set(points.values);
  return { count, width: points.dimensions, points: block, depths: arena.f32(depths) };
}

/**
 * Bisection gives nearby clusters consecutive labels, so adjacent labels are good initial
 * candidates.
 */
function createInitialCandidates(labels: Int32Array, clusterCount: number): Int32Array {
  const candidateLists = new Int32Array(labels.length * CANDIDATE_COUNT);
  for (let i = 0; i < labels.length; i++) {
    const first = Math.max(
      0,
      Math.min(labels[i] - CANDIDATE_COUNT / 2, clusterCount - CANDIDATE_COUNT),
    );
    for (let slot = 0; slot < CANDIDATE_COUNT; slot++) {
      candidateLists[i * CANDIDATE_COUNT + slot] = (first + slot) % clusterCount;
    }
  }
  return candidateLists;
}

/** A clustering with a target depth of 1 per cluster, and the operations that optimize it. */
export class Clustering {
  readonly labels: Block<Int32Array>;
  readonly centers: Block<Float32Array>;
  /** The mean within-cluster sum of squares at the last call of `recomputeClusters`. */
  scatter = 0;
  private readonly states: Block<Float32Array>;
  private readonly candidateLists: Block<Int32Array>;
  private readonly norms: Block<Float32Array>;
  private readonly gradients: Block<Float32Array>;
  private readonly products: Block<Float32Array>;

  constructor(
    arena: Arena,
    readonly data: WeightedPoints,
    readonly clusterCount: number,
    seed: number,
  ) {
    this.labels = arena.i32(bisectRecursively(data, clusterCount, new Random(seed)));
    this.centers = arena.f32(padToLanes(clusterCount) * data.width);
    this.states = arena.f32(clusterCount * CLUSTER_STATE.length);
    this.candidateLists = arena.i32(createInitialCandidates(this.labels.view, clusterCount));
    this.norms = arena.f32(new Float32Array(padToLanes(clusterCount)).fill(Infinity));
    this.gradients = arena.f32(padToLanes(clusterCount));
    this.products = arena.f32(BATCH_SIZE * padToLanes(clusterCount));
    this.recomputeClusters();
  }

  /** The root mean square of the clusters' excess depth. */
  get depthRmsError(): number {
    const states = this.states.view;
    let squares = 0;
    for (
      let offset = CLUSTER_STATE.excess;
      offset < states.length;
      offset += CLUSTER_STATE.length
    ) {
      squares += states[offset] * states[offset];
    }
    return Math.sqrt(squares / this.clusterCount);
  }

  /** Recomputes centers and states from the labels, which discards accumulated rounding errors. */
  recomputeClusters(): void {
    const states = this.states.view;
    for (let offset = 0; offset < states.length; offset += CLUSTER_STATE.length) {
      states[offset + CLUSTER_STATE.size] = 0;
      states[offset + CLUSTER_STATE.excess] = -1;
    }
    this.centers.view.fill(0);
    this.scatter = kernels.accumulateClusters(...this.getKernelArguments()) / this.clusterCount;
  }

  /**
   * Finds the `CANDIDATE_COUNT` clusters with the lowest assignment cost, penalty included, for
   * each point.
   */
  updateCandidates(penaltyWeight: number): void {
    const { points, depths, count, width } = this.data;
    const { centers, products, norms, gradients, candidateLists } = this;
    const [states, coordinates] = [this.states.view, centers.view];
    for (
      let cluster = 0, offset = 0;
      cluster < this.clusterCount;
      cluster++, offset += CLUSTER_STATE.length
    ) {
      let norm = 0;
      for (let j = cluster * width; j < (cluster + 1) * width; j++) {
        norm += coordinates[j] * coordinates[j];
      }
      norms.view[cluster] = norm;
      gradients.view[cluster] =
        states[offset + CLUSTER_STATE.multiplier] +
        penaltyWeight * states[offset + CLUSTER_STATE.excess];
    }
    for (let first = 0; first < count; first += BATCH_SIZE) {
      const rows = Math.min(BATCH_SIZE, count - first);
      const batch = points.at(first * width);
      kernels.multiplyTransposed(
        batch,
        padToLanes(rows),
        centers.ptr,
        norms.length,
        width,
        products.ptr,
      );
      kernels.updateCandidateClusters(
        products.ptr,
        rows,
        norms.length,
        norms.ptr,
        gradients.ptr,
        depths.at(first),
        candidateLists.at(first * CANDIDATE_COUNT),
      );
    }
  }

  /** Adds `step` times each cluster's excess depth to its Lagrange multiplier. */
  updateMultipliers(step: number): void {
    const states = this.states.view;
    for (let offset = 0; offset < states.length; offset += CLUSTER_STATE.length) {
      states[offset + CLUSTER_STATE.multiplier] += step * states[offset + CLUSTER_STATE.excess];
    }
  }

  scaleMultipliers(factor: number): void {
    const states = this.states.view;
    for (
      let offset = CLUSTER_STATE.multiplier;
      offset < states.length;
      offset += CLUSTER_STATE.length
    )
      states[offset] *= factor;
  }

  /** Returns a function that restores the current labels, centers, states and scatter. */
  saveState(): () => void {
    const { scatter } = this;
    const copies = [this.labels, this.centers, this.states].map(block => ({
      block,
      values: block.copy(),
    }));
    return () => {
      for (const { block, values } of copies) block.view.set(values);
      this.scatter = scatter;
    };
  }

  /**
   * Moves each point to the candidate cluster that most reduces the objective, if any does. The
   * penalty cannot offset more than `penaltyLimit` times the point's squared distance.
   */
  movePoints(penaltyWeight: number, penaltyLimit = Infinity): void {
    kernels.movePoints(
      ...this.getKernelArguments(),
      this.candidateLists.ptr,
      penaltyWeight,
      penaltyLimit,
    );
  }

  /** Swaps points out of small clusters whose absolute excess depth is above `tolerance`. */
  swapPoints(penaltyWeight: number, tolerance: number): void {
    withArena(arena => {
      const [members, starts] = [arena.i32(this.data.count), arena.i32(this.clusterCount + 1)];
      const [labels, states, ends] = [this.labels.view, this.states.view, starts.view];
      for (let cluster = 1; cluster < this.clusterCount; cluster++) {
        ends[cluster + 1] =
          ends[cluster] + states[(cluster - 1) * CLUSTER_STATE.length + CLUSTER_STATE.size];
      }
      const memberView = members.view;
      for (let i = 0; i < labels.length; i++) memberView[ends[labels[i] + 1]++] = i;
      const swapArguments = [this.candidateLists.ptr, penaltyWeight, tolerance] as const;
      kernels.swapPoints(...this.getKernelArguments(), ...swapArguments, members.ptr, starts.ptr);
    });
  }

  /**
   * Returns a replacement for `movePoints` that minimizes the Frobenius norm of each scatter
   * matrix, as mcDiv does. Variance along one axis, which indicates a mixture, then costs more than
   * the same variance in all directions, which indicates noise. Do not call `movePoints` or
   * `swapPoints` afterward: they do not update the matrices.
   */
  createFrobeniusSweep(arena: Arena): (penaltyWeight: number) => void {
    const { points, count, width } = this.data;
    const { labels, centers, candidateLists } = this;
    const scatterMatrices = arena.u8(this.clusterCount * kernels.getScatterMatrixBytes(width));
    const buffers = [scatterMatrices.ptr, arena.f32(width).ptr] as const;
    kernels.accumulateScatterMatrices(
      points.ptr,
      count,
      width,
      labels.ptr,
      centers.ptr,
      ...buffers,
    );
    return penaltyWeight =>
      kernels.movePointsByFrobeniusNorm(
        ...this.getKernelArguments(),
        candidateLists.ptr,
        penaltyWeight,
        ...buffers,
      );
  }

  private getKernelArguments() {
    const { points, count, width, depths } = this.data;
    const { labels, centers, states } = this;
    return [points.ptr, count, width, depths.ptr, labels.ptr, centers.ptr, states.ptr] as const;
  }
}
