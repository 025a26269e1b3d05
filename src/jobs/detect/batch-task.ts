import { sum, variance } from 'd3-array';
import { type Arena, padToLanes, withArena } from '../../engine/core/kernels/arena';
import { log } from '../../engine/core/kernels/math';
import { kernels } from '../../engine/core/kernels/wasm';
import { loadCsr, selectColumns } from '../../engine/core/matrix/arena-csr';
import { Random } from '../../engine/core/stats/random';
import { defineCellTask } from '../../engine/execution/task';
import { runDistributionFreeTest } from './distribution-free-null';
import { computeEffectScale, computeMinEffectSize } from './effect-size';
import { type FeatureSpace, Metacell, type Observation } from './metacell';
import { computeCalibratedMcDiv, createMultinomialNull } from './multinomial-null';
import { runPermutationTest } from './permutation-null';
import { computePrincipalAxis, selectTopLoadings } from './principal-axis';
import {
  computeMoments,
  computeTailProbability,
  drawSequentially,
  getMaxDraws,
} from './sequential-test';
import type { NullMoments } from './tail';
import type { NullModel } from './types';

/** In two cells, every pair of features has correlation 1 or -1. */
export const MIN_CELL_COUNT = 3;
const DRIVER_COUNT = 5;
/** Binary counts cannot be normalized, so uneven depth biases their effect size more. */
const BINARY_DEPTH_BIAS = 2;
/** The number of draws per metacell that the calibrated rule stores for the figure. */
const STORED_DRAW_COUNT = 8;

interface BatchItem {
  readonly size: number;
  readonly seed: number;
  /** The number of partitions that contain the metacell. */
  readonly occurrenceCount: number;
}

/** Metacells whose cells are consecutive rows of the counts. */
export interface Batch {
  readonly space: FeatureSpace;
  readonly nullModel: NullModel;
  readonly computeAxes: boolean;
  /** A null `max` is chosen per metacell. The permutation null draws `min` per occurrence. */
  readonly drawLimits: { readonly min: number; readonly max: number | null };
  /** Lets drawing stop after `drawCount` draws where `minEffect` decides the verdict. */
  readonly effectLimit: { minEffect: number; drawCount: number } | null;
  /** The size of the metacell to which `minEffect` refers, or null if it is not standardized. */
  readonly standardCellCount: number | null;
  readonly sizeFactors: Float64Array;
  readonly metacells: BatchItem[];
}

interface NullTest extends NullMoments {
  readonly mcdiv: number;
  readonly draws: Float32Array;
}

export interface TestOutcome extends Omit<NullTest, 'draws'> {
  readonly tOrg: number;
  /** NaN under the permutation null, whose draws are pooled over metacells. */
  readonly pValue: number;
  readonly drawCount: number;
  readonly draws: number[];
  readonly effectScale: number;
  readonly redetectionRate: number;
  /** Indices in `FeatureSpace.features`. `drivers` and `sides` are empty without `computeAxes`. */
  readonly drivers: number[];
  readonly sides: number[];
}

export interface MetacellResult {
  readonly zeroRate: number;
  readonly featureCount: number;
  /** Null if the metacell has too few cells or features. */
  readonly test: TestOutcome | null;
}

function getEffectScale(metacell: Metacell, { nullModel, standardCellCount }: Batch): number {
  if (standardCellCount === null) return 1;
  const { cellCount, sizeFactors } = metacell;
  const logDepthVariance =
    nullModel === 'distribution_free' ? variance(sizeFactors, size => log(size))! : 0;
  return computeEffectScale(
    cellCount,
    metacell.computeRedetectionRate(),
    standardCellCount,
    (metacell.space.split === 'zero' ? BINARY_DEPTH_BIAS : 1) * logDepthVariance,
  );
}

function runNullTest(
  arena: Arena,
  metacell: Metacell,
  observed: Observation,
  { nullModel, drawLimits: { min, max }, effectLimit }: Batch,
  { seed, occurrenceCount }: BatchItem,
  effectScale: number,
): NullTest {
  const { cellCount } = metacell;
  const random = new Random(seed);
  if (nullModel === 'permutation') {
    const test = runPermutationTest(arena, cellCount, observed, min * occurrenceCount, random);
    return { ...test, ...computeMoments(test.draws, cellCount) };
  }
  const { distance, selected, varyingCount } = observed;
  const mcdiv = computeCalibratedMcDiv(distance, cellCount, selected.length, varyingCount);
  const effect = effectLimit
    ? {
        minEffectSize: computeMinEffectSize(effectLimit.minEffect, effectScale),
        drawCount: effectLimit.drawCount,
      }
    : undefined;
  if (nullModel === 'multinomial') {
    const moleculeCount = sum(metacell.cellMolecules.view);
    const limits = {
      min,
      effect,
      max: max ?? getMaxDraws(moleculeCount, cellCount * selected.length),
    };
    const draw = createMultinomialNull(arena, metacell, random);
    const draws = drawSequentially(mcdiv, cellCount, draw, limits);
    return { mcdiv, draws, ...computeMoments(draws, cellCount) };
  }
  const limits = {
    min,
    effect,
    max: max ?? getMaxDraws(0, cellCount * cellCount * selected.length),
  };
  const test = runDistributionFreeTest(arena, metacell, observed, limits, random);
  if (!test) return { mcdiv, mean: NaN, sd: NaN, skew: NaN, draws: new Float32Array() };
  // Rescales the null so that mcdiv / mean is the effect size, as under the multinomial null.
  const scale = mcdiv / test.effectSize;
  const { mean, sd, skew } = test.moments;
  const draws = test.draws.map(draw => scale * draw);
  return { mcdiv, mean: scale * mean, sd: scale * sd, skew, draws };
}

function testMetacell(
  arena: Arena,
  metacell: Metacell,
  selected: Int32Array,
  batch: Batch,
  item: BatchItem,
): TestOutcome {
  const observed = metacell.computeObservation(selected);
  const effectScale = getEffectScale(metacell, batch);
  const test = runNullTest(arena, metacell, observed, batch, item, effectScale);
  const axis = batch.computeAxes ? computePrincipalAxis(metacell.cellCount, observed) : null;
  const isPooled = batch.nullModel === 'permutation';
  return {
    ...test,
    tOrg: observed.distance / Math.sqrt(selected.length * (selected.length - 0.5)),
    pValue: isPooled ? NaN : computeTailProbability(test.mcdiv, test),
    drawCount: test.draws.length,
    draws: [...(isPooled ? test.draws : test.draws.subarray(0, STORED_DRAW_COUNT))],
    effectScale,
    redetectionRate: metacell.computeRedetectionRate(),
    drivers: axis ? selectTopLoadings(axis, DRIVER_COUNT).map(column => selected[column]) : [],
    sides: axis ? Array.from(axis.scores, score => (score < 0 ? -1 : 1)) : [],
  };
}

export const testBatchTask = defineCellTask('testBatch', (batch: Batch, counts): MetacellResult[] =>
  withArena(arena => {
    let end = 0;
    const starts = batch.metacells.map(({ size }) => (end += size) - size);
    const allColumns = loadCsr(arena, counts);
    const { indptr, indices, columns } = allColumns;
    const seen = arena.u8(padToLanes(columns, 16)).ptr;
    const detectedCounts = batch.metacells.map(({ size }, i) =>
      kernels.countDetected(indptr.at(starts[i]), indices.ptr, size, columns, seen),
    );
    const matrix = selectColumns(arena, allColumns, batch.space.features);
    return batch.metacells.map((item, i) =>
      withArena(arena => {
        const sizeFactors = batch.sizeFactors.subarray(starts[i], starts[i] + item.size);
        const metacell = new Metacell(arena, matrix, starts[i], sizeFactors, batch.space);
        const selected = metacell.selectFrequentFeatures();
        return {
          zeroRate: 1 - detectedCounts[i] / columns,
          featureCount: selected.length,
          test:
            item.size >= MIN_CELL_COUNT && selected.length >= 2
              ? testMetacell(arena, metacell, selected, batch, item)
              : null,
        };
      }),
    );
  }),
);
