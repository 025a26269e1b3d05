import { defineTask } from '../../../../engine/execution/task';
import { type Arena, withArena } from '../../../../engine/core/kernels/arena';
import type { Embedding } from '../../../../engine/core/neighbors/points';
import { Clustering, loadWeightedPoints } from './clustering';
import { smoothPoints } from './smoothing';
import { tryUnevenDepth } from './uneven-depth';

export interface ClusteringInput {
  readonly points: Embedding;
  readonly librarySizes: Float64Array;
  readonly clusterCount: number;
  /** The CV of depth below which the penalty stops increasing. */
  readonly tolerance: number;
  readonly seed: number;
}

interface SweepLimits {
  readonly min: number;
  readonly max: number;
}

/**
 * The weight of squared excess depth in units of a cluster's scatter, and its growth factor per
 * sweep.
 */
const PENALTY_WEIGHT = { initial: 0.2, growth: 1.2, max: 200 };
const MULTIPLIER_STEP = 0.2;
const SWEEPS = { min: 6, max: 48, candidateInterval: 6, firstSwap: 10 };
const FROBENIUS_SWEEPS = { min: 4, max: 16, uneven: 3 };
/**
 * Scatter matrices are quadratic in the width, so Frobenius sweeps are skipped above this width.
 */
const MAX_FROBENIUS_WIDTH = 128;
/**
 * A move changes the Frobenius norm less than the trace, so the penalty is multiplied by this
 * factor.
 */
const PENALTY_RELAXATION = 0.3;

/** Returns library sizes in units of the target depth, capped at 1. */
function computeRelativeDepths(librarySizes: Float64Array, clusterCount: number): Float64Array {
  let total = librarySizes.reduce((sum, size) => sum + size);
  let remaining = clusterCount;
  const ascending = librarySizes.slice().sort();
  for (let i = ascending.length - 1; remaining > 1 && ascending[i] * remaining > total; remaining--)
    total -= ascending[i--];
  return librarySizes.map(size => Math.min(1, (size * remaining) / total));
}

/**
 * An augmented Lagrangian whose weight and multipliers change only while the depth error exceeds
 * `tolerance`.
 */
class DepthPenalty {
  private relativeWeight = PENALTY_WEIGHT.initial;

  constructor(
    private readonly clustering: Clustering,
    private readonly tolerance: number,
  ) {}

  /** Multiplies the penalty by `factor`, unless the depth error exceeds `tolerance`. */
  relaxWeight(factor: number): void {
    if (this.clustering.depthRmsError > this.tolerance) return;
    this.relativeWeight *= factor;
    this.clustering.scaleMultipliers(factor);
  }

  /** Runs from `min` to `max` sweeps, and stops when the depth error is within `tolerance`. */
  runSweeps({ min, max }: SweepLimits, step: (penaltyWeight: number, sweep: number) => void): void {
    const { clustering } = this;
    for (let sweep = 0; sweep < max; sweep++) {
      const isUneven = clustering.depthRmsError > this.tolerance;
      if (!isUneven && sweep >= min) return;
      if (isUneven)
        this.relativeWeight = Math.min(
          this.relativeWeight * PENALTY_WEIGHT.growth,
          PENALTY_WEIGHT.max,
        );
      const penaltyWeight = this.relativeWeight * clustering.scatter;
      if (isUneven) clustering.updateMultipliers(MULTIPLIER_STEP * penaltyWeight);
      step(penaltyWeight, sweep);
    }
  }
}

function optimizeClusters(arena: Arena, clustering: Clustering, tolerance: number): void {
  const penalty = new DepthPenalty(clustering, tolerance);
  penalty.runSweeps(SWEEPS, (penaltyWeight, sweep) => {
    if (sweep % SWEEPS.candidateInterval === 0) {
      clustering.recomputeClusters();
      clustering.updateCandidates(penaltyWeight);
    }
    clustering.movePoints(penaltyWeight);
    if (sweep >= SWEEPS.firstSwap) clustering.swapPoints(penaltyWeight, tolerance);
  });
  const unevenWeight = tryUnevenDepth(clustering);
  if (clustering.data.width > MAX_FROBENIUS_WIDTH) return;
  const runSweep = clustering.createFrobeniusSweep(arena);
  if (unevenWeight === null) {
    penalty.relaxWeight(PENALTY_RELAXATION);
    penalty.runSweeps(FROBENIUS_SWEEPS, runSweep);
  } else {
    for (let sweep = 0; sweep < FROBENIUS_SWEEPS.uneven; sweep++)
      runSweep(PENALTY_RELAXATION * unevenWeight);
  }
}

/**
 * Returns the label of each point among `clusterCount` compact clusters. Their depth is even,
 * unless that would mix distinct states.
 */
export const clusterToEvenDepthTask = defineTask(
  'clusterToEvenDepth',
  ({ points, librarySizes, clusterCount, tolerance, seed }: ClusteringInput): Int32Array => {
    return withArena(arena => {
      const data = loadWeightedPoints(
        arena,
        smoothPoints(points),
        computeRelativeDepths(librarySizes, clusterCount),
      );
      const clustering = new Clustering(arena, data, clusterCount, seed);
      optimizeClusters(arena, clustering, tolerance);
      return clustering.labels.copy();
    });
  },
);
