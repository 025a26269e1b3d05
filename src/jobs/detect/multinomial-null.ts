// The multinomial null: reassigns a metacell's molecules to its cells at random, conditional on
// each feature's total and each cell's library size.
import { sum } from 'd3-array';
import { type Arena, padToLanes } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import type { Random } from '../../engine/core/stats/random';
import { computeExpectedDistance, Int16Matrix, computeStandardizedDistance } from './distance';
import type { Metacell } from './metacell';

/** Starts a draw. The returned function samples one tile, given its eight feature totals. */
type CountSampler = () => (tile: number, totals: number) => void;

/** Above either limit, hypergeometric sampling is faster or needs less memory than permuting. */
const MAX_PERMUTED_DEPTH = 150_000;
const MAX_PERMUTED_MOLECULES = 2 ** 26;

/** Molecules are sampled in SIMD vectors of this many cell indices. */
const VECTOR_LENGTH = 8;

/** Above this mean count per cell, a feature usually exceeds the tables of `tabulateLogs`. */
const MAX_TABULATED_MEAN = 6;

const MAX_COUNTING_SORT_TOTAL = 255;

function computeGreatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : computeGreatestCommonDivisor(b, a % b);
}

/**
 * Samples `sampleCount` molecules per draw. A uniformly shuffled array, read from a random offset
 * with a step coprime to its length, is again uniformly shuffled and has different neighbors. One
 * shuffle therefore serves several exact draws, with no random number per molecule.
 */
function createPermutationSampler(
  arena: Arena,
  depths: Float64Array,
  sampleCount: number,
  random: Random,
): CountSampler {
  const molecules = sum(depths);
  const vectorCount = Math.floor(molecules / VECTOR_LENGTH);
  const sampleBuffer = arena.scratch(2 * (sampleCount + 2 * VECTOR_LENGTH));
  const moleculeCells = arena.u16(molecules);
  depths.reduce(
    (start, depth, cell) => (moleculeCells.view.fill(cell, start, start + depth), start + depth),
    0,
  );
  const drawsPerShuffle = Math.min(64, Math.ceil(molecules / 512));
  let draws = 0;
  return () => {
    if (draws++ % drawsPerShuffle === 0)
      kernels.shuffleMolecules(moleculeCells.ptr, molecules, random.uint32());
    let step: number;
    do step = random.integerBelow(vectorCount);
    while (computeGreatestCommonDivisor(vectorCount, step) > 1);
    kernels.sampleMolecules(
      moleculeCells.ptr,
      molecules,
      random.integerBelow(vectorCount),
      step,
      sampleCount,
      sampleBuffer,
    );
    let rest = sampleBuffer;
    return (tile, totals) => void (rest = kernels.accumulateSample(tile, totals, rest));
  };
}

function createHypergeometricSampler(
  arena: Arena,
  depths: Float64Array,
  random: Random,
): CountSampler {
  const capacities = arena.f64(depths.length);
  return () => {
    capacities.view.set(depths);
    return (tile, totals) =>
      kernels.sampleHypergeometricTile(
        tile,
        totals,
        capacities.ptr,
        depths.length,
        random.uint32(),
      );
  };
}

/** mcDiv with the exact expectation as its denominator, or 1 if `featureCount` is below 2. */
export function computeCalibratedMcDiv(
  t: number,
  cellCount: number,
  featureCount: number,
  varyingCount: number,
): number {
  return featureCount < 2 ? 1 : t / computeExpectedDistance(cellCount, featureCount, varyingCount);
}

/**
 * The features that can pass the 10% filter in a draw, by descending total and then descending
 * index. Most totals are small, so a counting sort orders all but those in its last bin.
 */
function selectCandidateFeatures({ featureMolecules, cellCount }: Metacell): Int32Array {
  const totals = featureMolecules.view;
  const minTotal = Math.floor(cellCount / 10) + 1;
  const maxBin = Math.max(minTotal, MAX_COUNTING_SORT_TOTAL);
  const offsets = new Int32Array(maxBin + 1);
  for (let feature = 0; feature < totals.length; feature++)
    offsets[Math.min(totals[feature], maxBin)]++;
  const largeCount = offsets[maxBin];
  let candidateCount = 0;
  for (let bin = maxBin; bin >= minTotal; bin--) offsets[bin] = candidateCount += offsets[bin];
  const candidates = new Int32Array(candidateCount);
  for (let feature = 0; feature < totals.length; feature++) {
    if (totals[feature] >= minTotal)
      candidates[--offsets[Math.min(totals[feature], maxBin)]] = feature;
  }
  candidates.subarray(0, largeCount).sort((a, b) => totals[b] - totals[a] || b - a);
  return candidates;
}

/** Returns a function that draws one mcDiv from the multinomial null. */
export function createMultinomialNull(
  arena: Arena,
  metacell: Metacell,
  random: Random,
): () => number {
  const { cellCount, cellScales, ranks } = metacell;
  const candidates = selectCandidateFeatures(metacell);
  if (candidates.length < 2) return () => 1;
  const weights = metacell.getWeights(candidates);
  const width = weights.length;
  const totals = arena.i32(width);
  const [featureTotals, weightValues] = [metacell.featureMolecules.view, weights.view];
  const molecules = new Int32Array(candidates.length);
  let [sampleCount, isPlain] = [0, !ranks];
  for (let column = 0; column < candidates.length; column++) {
    sampleCount += molecules[column] = featureTotals[candidates[column]];
    isPlain &&= weightValues[column] === 1;
  }
  totals.view.set(molecules);

  // Size factors are library sizes for every modality that this null accepts.
  const depths = metacell.sizeFactors.map((size, cell) =>
    Math.max(Math.round(size), metacell.cellMolecules.view[cell]),
  );
  const sampler =
    sum(depths) <= Math.min(MAX_PERMUTED_DEPTH * cellCount, MAX_PERMUTED_MOLECULES)
      ? createPermutationSampler(arena, depths, sampleCount, random)
      : createHypergeometricSampler(arena, depths, random);

  const draw = new Int16Matrix(arena, cellCount, width);
  const scale = draw.getQuantizationScale(Math.sqrt(cellCount));
  const rows = padToLanes(cellCount, 2);
  const tile = arena.i32(8 * rows).ptr;
  const tables = arena.u8(32 * rows).ptr;
  const logs = arena.scratch(16 * rows);
  const featureCounts = arena.i32(2);
  kernels.tabulateLogs(cellScales.ptr, cellCount, tables);

  const flushTile = (column: number): void => {
    const out = draw.values.at(column);
    const isSmall = isPlain && molecules[column] <= MAX_TABULATED_MEAN * cellCount;
    if (
      isSmall &&
      kernels.flushSmallCounts(tile, cellCount, tables, logs, featureCounts.ptr, scale, out, width)
    )
      return;
    const weight = weights.at(column);
    kernels.flushTile(
      tile,
      cellCount,
      cellScales.ptr,
      weight,
      ranks,
      featureCounts.ptr,
      scale,
      out,
      width,
    );
  };
  return () => {
    const sampleTile = sampler();
    featureCounts.view.fill(0);
    for (let column = 0; column < width; column += 8) {
      sampleTile(tile, totals.at(column));
      flushTile(column);
    }
    const [featureCount, varyingCount] = featureCounts.view;
    const t = computeStandardizedDistance(draw.computeGramNorm(), featureCount, varyingCount);
    return computeCalibratedMcDiv(t, cellCount, featureCount, varyingCount);
  };
}
