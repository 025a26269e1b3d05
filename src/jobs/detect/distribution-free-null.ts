// A null that assumes no count distribution, only that the features of a homogeneous metacell are
// independent. Disjoint blocks of features then do not agree on which cells are similar.
import { range, sum } from 'd3-array';
import { type Arena, padToLanes, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import type { Random } from '../../engine/core/stats/random';
import { type BlockSimilarities, computeBlockSimilarities } from './block-similarities';
import { createFeatureBlocks } from './feature-blocks';
import type { Metacell, Observation } from './metacell';
import { clampMoments, computeMoments, type DrawLimits, drawSequentially } from './sequential-test';
import type { NullMoments } from './tail';

/** Centering leaves three cells no degrees of freedom. */
const MIN_CELL_COUNT = 4;

/** With fewer blocks, sign flips cannot give small p-values, so cells are permuted instead. */
const MIN_SIGN_FLIP_BLOCK_COUNT = 32;

/** Larger metacells are divided into random subsets, so that the cost is linear in size. */
const MAX_SUBSET_CELLS = 96;

/** An effect size, with the moments of its null distribution and draws from it. */
interface EffectTest {
  readonly effectSize: number;
  readonly moments: NullMoments;
  readonly draws: Float32Array;
}

/** Converts the sum of the products of different blocks to the scale of mcDiv over its null mean. */
type EffectScale = (agreement: number) => number;

/** The dot products of the blocks' similarities, summed over `subsets`, with a zero diagonal. */
function computeBlockProducts(subsets: BlockSimilarities[], order: number): Float64Array {
  const products = new Float64Array(order * order);
  for (const { values, width } of subsets) {
    withArena(arena => {
      const gram = arena.f32(order * order);
      kernels.computeGram(values.ptr, order, width, gram.ptr);
      gram.view.forEach((product, i) => (products[i] += i % (order + 1) === 0 ? 0 : product));
    });
  }
  return products;
}

/** Flips the sign of each block at random. The moments are exact; the draws serve the figure. */
function testBySignFlips(
  products: Float64Array,
  order: number,
  toEffectSize: EffectScale,
  drawCount: number,
  random: Random,
): EffectTest {
  let [agreement, squares, cubeTrace] = [0, 0, 0];
  for (let s = 0; s < order; s++) {
    for (let t = 0; t < s; t++) {
      const product = products[s * order + t];
      agreement += 2 * product;
      squares += 2 * product * product;
      for (let u = 0; u < t; u++) {
        cubeTrace += 6 * product * products[s * order + u] * products[t * order + u];
      }
    }
  }
  const sd = Math.sqrt(2 * squares);
  const effectSize = toEffectSize(agreement);
  // The secant slope preserves the z-score under the nonlinear `toEffectSize`.
  const slope = (effectSize - 1) / agreement || 0;
  const draws = new Float32Array(drawCount).map(() => {
    const signs = random.uint32();
    let draw = 0;
    for (let s = 0; s < order; s++) {
      for (let t = 0; t < s; t++) {
        draw += (2 - 4 * (((signs >>> s) ^ (signs >>> t)) & 1)) * products[s * order + t];
      }
    }
    return 1 + slope * draw;
  });
  const skew = (8 * cubeTrace) / (sd * sd * sd) || 0;
  return { effectSize, moments: clampMoments({ mean: 1, sd: slope * sd, skew }), draws };
}

/** Draws the agreement between blocks after permuting the cells of each block independently. */
function drawPermutedAgreement(
  { cellCount, values: { view }, width }: BlockSimilarities,
  blockCount: number,
  random: Random,
): number {
  const totals = new Float64Array(width);
  const cells = range(cellCount);
  let agreement = 0;
  for (let block = 0; block < blockCount; block++) {
    random.shuffle(cells);
    for (let i = 1, pair = block * width; i < cellCount; i++) {
      for (let j = 0; j < i; j++, pair++) {
        const high = Math.max(cells[i], cells[j]);
        const permutedPair = ((high * (high - 1)) >> 1) + Math.min(cells[i], cells[j]);
        agreement += 2 * totals[permutedPair] * view[pair];
        totals[permutedPair] += view[pair];
      }
    }
  }
  return agreement;
}

/** Tests the agreement between blocks. Returns null if there are too few cells or features. */
export function runDistributionFreeTest(
  arena: Arena,
  metacell: Metacell,
  observed: Observation,
  limits: DrawLimits,
  random: Random,
): EffectTest | null {
  const { cellCount } = metacell;
  if (cellCount < MIN_CELL_COUNT) return null;
  const blocks = createFeatureBlocks(metacell, observed.selected);
  if (blocks.length < 2) return null;
  const subsetCount = Math.ceil(cellCount / MAX_SUBSET_CELLS);
  // Without the shuffle, the order of the cells could put one state in each subset.
  const rows = Int32Array.from(range(cellCount));
  if (subsetCount > 1) random.shuffle(rows);
  const subsets = range(subsetCount).map(subset => {
    const subsetRows = rows.filter((_, index) => index % subsetCount === subset);
    return computeBlockSimilarities(arena, observed, blocks, metacell.space.split, subsetRows);
  });
  // The squared effect size is 1 + (cellCount - 1) times the mean squared similarity beyond noise.
  const unit =
    (2 * (cellCount - 1) * blocks.length) /
    ((blocks.length - 1) * sum(subsets, subset => subset.cellCount * subset.cellCount));
  const toEffectSize: EffectScale = agreement => Math.sqrt(Math.max(1 + unit * agreement, 0.01));

  const order = padToLanes(blocks.length);
  const products = computeBlockProducts(subsets, order);
  if (blocks.length >= MIN_SIGN_FLIP_BLOCK_COUNT) {
    return testBySignFlips(products, order, toEffectSize, limits.min, random);
  }
  const effectSize = toEffectSize(sum(products));
  const draw = () =>
    toEffectSize(sum(subsets, subset => drawPermutedAgreement(subset, blocks.length, random)));
  const dimension = Math.max(3, Math.min(cellCount - 1, blocks.length));
  const draws = drawSequentially(effectSize, dimension, draw, limits);
  return { effectSize, moments: computeMoments(draws, dimension), draws };
}
