// Cell-cell similarities within disjoint blocks of features, for the distribution-free null.
import { maxIndex, range, sum } from 'd3-array';
import { type Arena, type Block, padToLanes, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import type { FeatureBlock } from './feature-blocks';
import type { FeatureSpace, Observation } from './metacell';

const BISECTION_STEPS = 20;

/** The similarities among one subset of a metacell's cells. */
export interface BlockSimilarities {
  readonly cellCount: number;
  /** One row per block, of `width` values: cell pair (i, j), j < i, is at i (i - 1) / 2 + j. */
  readonly values: Block<Float32Array>;
  readonly width: number;
}

/** The Gram matrix of `columns`, after projecting `basis` out of each cell's values. */
function computeResidualGram(
  matrix: Block<Float32Array>,
  width: number,
  cellCount: number,
  { columns, basis }: FeatureBlock,
): Float32Array {
  return withArena(arena => {
    const [order, blockWidth] = [padToLanes(cellCount), padToLanes(columns.length)];
    const block = arena.f32(order * blockWidth);
    const gram = arena.f32(order * order);
    const [from, to] = [matrix.view, block.view];
    for (let cell = 0; cell < cellCount; cell++) {
      const offset = cell * blockWidth;
      for (let k = 0; k < columns.length; k++) to[offset + k] = from[cell * width + columns[k]];
      for (const vector of basis) {
        let coefficient = 0;
        for (let k = 0; k < vector.length; k++) coefficient += to[offset + k] * vector[k];
        for (let k = 0; k < vector.length; k++) to[offset + k] -= coefficient * vector[k];
      }
    }
    kernels.computeGram(block.ptr, order, blockWidth, gram.ptr);
    return gram.copy();
  });
}

/**
 * Centering the columns of independent cells gives the covariance T (diag(w) - w wᵀ), where w holds
 * each cell's fraction of the total variance T. Returns sqrt(T) w, solved from the `diagonal` by
 * bisection on the largest fraction, which is the only one that can exceed 1/2.
 */
function estimateCenteringTerms(diagonal: number[]): Float64Array {
  const largest = maxIndex(diagonal);
  const fractions = new Float64Array(diagonal.length);
  if (diagonal[largest] === 0) return fractions;
  let [low, high, total] = [0, 1, 0];
  for (let step = 0; step < BISECTION_STEPS; step++) {
    const middle = (low + high) / 2;
    total = diagonal[largest] / (middle * (1 - middle));
    let fractionSum = 0;
    for (let cell = 0; cell < diagonal.length; cell++) {
      const lowerRoot = 0.5 - Math.sqrt(Math.max(0.25 - diagonal[cell] / total, 0));
      fractionSum += fractions[cell] = cell === largest ? middle : lowerRoot;
    }
    if (fractionSum < 1) low = middle;
    else high = middle;
  }
  return fractions.map(fraction => fraction * Math.sqrt(total));
}

/**
 * Computes the similarities among `rows` of the z-scores. Each has
 * expectation 0 if features are independent, and their sum over `blocks` is on the cosine scale.
 */
export function computeBlockSimilarities(
  arena: Arena,
  { z, width }: Observation,
  blocks: FeatureBlock[],
  split: FeatureSpace['split'],
  rows: Int32Array,
): BlockSimilarities {
  const cellCount = rows.length;
  const grams = withArena(arena => {
    const matrix = arena.f32(cellCount * width);
    rows.forEach((row, i) =>
      matrix.view.set(z.view.subarray(row * width, (row + 1) * width), i * width),
    );
    if (split !== 'none') {
      const rank = split === 'zero' ? 0 : (cellCount - 1) >> 1;
      kernels.splitAtRank(matrix.ptr, cellCount, width, rank, arena.scratch(16 * cellCount));
    }
    return blocks.map(block => computeResidualGram(matrix, width, cellCount, block));
  });
  const order = padToLanes(cellCount);
  const cells = range(cellCount);
  const diagonals = grams.map(gram => cells.map(cell => gram[cell * order + cell]));
  const scales = cells.map(cell => 1 / Math.sqrt(sum(diagonals, row => row[cell]) + 1e-9));

  const pairWidth = padToLanes((cellCount * (cellCount - 1)) / 2);
  const values = arena.f32(padToLanes(blocks.length) * pairWidth);
  const { view } = values;
  grams.forEach((gram, block) => {
    const terms = estimateCenteringTerms(diagonals[block]);
    for (let i = 1, pair = block * pairWidth; i < cellCount; i++) {
      for (let j = 0; j < i; j++) {
        view[pair++] = (gram[i * order + j] + terms[i] * terms[j]) * scales[i] * scales[j];
      }
    }
  });
  return { cellCount, values, width: pairWidth };
}
