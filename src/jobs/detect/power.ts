// Estimates the effect size that a mixture with a metacell's size and depth would have.
import { least, quantile } from 'd3-array';
import { log } from '../../engine/core/kernels/math';
import { gatherRows, range } from '../../engine/core/matrix/csr';
import { Random } from '../../engine/core/stats/random';
import { defineCellTask } from '../../engine/execution/task';
import { type Batch, testBatchTask, type TestOutcome } from './batch-task';
import { computeUnitExcess } from './effect-size';
import { getUpperNormalQuantile } from './tail';

/** The fraction of mixtures that may have less than the estimated effect size. */
const MISS_RATE = 0.1;

/** A metacell is compared with random pools of the nearest of these sizes. */
const POOL_SIZES = [4, 8, 20, 64];
const POOL_COUNT = 32;
const MAX_POOLED_CELLS = 1024;

/** Pools need only the mean of their null. */
const POOL_DRAW_COUNT = 4;

/**
 * The separation of a reference mixture of two closely related cell types. It gives data that hold
 * one cell type, whose random pools are not mixtures, a measure of power.
 */
const REFERENCE_SEPARATION = 0.13;

/** Shallower data can hide real cell types from the test, so only random pools show their power. */
const MIN_REFERENCE_REDETECTION_RATE = 0.33;

const NOISE_QUANTILE = getUpperNormalQuantile(MISS_RATE);

export function getPoolSize(cellCount: number): number {
  return least(POOL_SIZES, size => Math.abs(log(size / cellCount)))!;
}

interface PoolInput extends Omit<
  Batch,
  'metacells' | 'computeAxes' | 'drawLimits' | 'effectLimit' | 'standardCellCount'
> {
  readonly poolSize: number;
  readonly seed: number;
}

/** Returns the squared separation that `1 - MISS_RATE` of random pools of the rows exceed. */
export const measurePoolsTask = defineCellTask(
  'measurePools',
  ({ poolSize, seed, ...batch }: PoolInput, counts): number => {
    const size = Math.min(poolSize, counts.rows);
    const random = new Random(seed);
    const rows = range(0, counts.rows);
    const pools = Array.from({ length: Math.min(POOL_COUNT, MAX_POOLED_CELLS / poolSize) }, () =>
      random.shuffle(rows).slice(0, size),
    );
    const pooledRows = Int32Array.from(pools.flatMap(pool => [...pool]));
    const results = testBatchTask.run(
      {
        ...batch,
        sizeFactors: Float64Array.from(pooledRows, row => batch.sizeFactors[row]),
        metacells: pools.map(() => ({ size, seed: random.uint32(), occurrenceCount: 1 })),
        computeAxes: false,
        effectLimit: null,
        standardCellCount: null,
        drawLimits: { min: POOL_DRAW_COUNT, max: POOL_DRAW_COUNT },
      },
      gatherRows([counts], counts.rows, counts.columns, pooledRows),
    );
    const squaredSeparations = results.map(({ test }) => {
      if (!test || test.redetectionRate === 0) return 0;
      const effectSize = test.mcdiv / test.mean;
      return (effectSize * effectSize - 1) / computeUnitExcess(size, test.redetectionRate) || 0;
    });
    return quantile(squaredSeparations, MISS_RATE)!;
  },
);

/** The larger of the effect sizes of random pools and of the reference mixture, at `MISS_RATE`. */
export function estimateMixtureEffect(
  cellCount: number,
  { redetectionRate, mean, sd }: TestOutcome,
  poolSquaredSeparation: number,
): number {
  const unitExcess = computeUnitExcess(cellCount, redetectionRate);
  const poolEffect = Math.sqrt(1 + unitExcess * Math.max(poolSquaredSeparation, 0));
  if (redetectionRate < MIN_REFERENCE_REDETECTION_RATE) return poolEffect;
  const referenceEffect = Math.sqrt(1 + unitExcess * REFERENCE_SEPARATION * REFERENCE_SEPARATION);
  // The quantile over pools includes sampling noise, which the reference must subtract.
  return Math.max(poolEffect, referenceEffect - (NOISE_QUANTILE * sd) / mean);
}
