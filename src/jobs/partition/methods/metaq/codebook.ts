// MetaQ's quantizer, on fixed latent vectors.
import { median, min, sum } from 'd3-array';
import { exp } from '../../../../engine/core/kernels/math';
import { range } from '../../../../engine/core/matrix/csr';
import { type Embedding, selectRows } from '../../../../engine/core/neighbors/points';
import { Random } from '../../../../engine/core/stats/random';
import { defineTask } from '../../../../engine/execution/task';
import { AdamOptimizer } from './adam';
import { assignToCodes, computeAgreement, generateBatches, normalizeVectors } from './assignment';
import { LATENT_WIDTH } from './parameters';

const BATCH_SIZE = 512;
/** More than `LARGE_CODE_COUNT` codes use this batch size. */
const LARGE_BATCH_SIZE = 4096;
const LARGE_CODE_COUNT = 1000;
const USAGE_DECAY = 0.9;
/** Crowded codes move only after this step, when the usages sum to 0.9999. */
const USAGE_WARMUP_STEPS = 88;
/** A code is not moved toward a cell by less than this fraction. */
const MIN_MOVE_FRACTION = 1e-3;
/** The draw of a cell for a moved code considers this many cells of the batch. */
const CANDIDATE_COUNT = 64;
const STEPS_PER_CHECK = 100;
const MAX_STEPS = 2000;
/** Training stops when this fraction of the cells keep their code between two checks. */
const STABLE_FRACTION = 0.95;

/** Returns the dot product of vector `row` of `a` with each vector of `b`. */
function computeSimilarities(a: Float32Array, row: number, b: Float32Array): Float64Array {
  const products = new Float64Array(b.length / LATENT_WIDTH);
  for (let other = 0; other < products.length; other++) {
    let product = 0;
    for (let d = 0; d < LATENT_WIDTH; d++)
      product += a[row * LATENT_WIDTH + d] * b[other * LATENT_WIDTH + d];
    products[other] = product;
  }
  return products;
}

/** Draws an index below `count` in proportion to `getWeight`, which is in (0, 1], by rejection. */
function drawIndex(count: number, getWeight: (index: number) => number, random: Random): number {
  for (;;) {
    const index = random.integerBelow(count);
    if (random.uniform() < getWeight(index)) return index;
  }
}

class Codebook {
  private readonly usages: Float64Array;
  private readonly optimizer: AdamOptimizer;
  private stepCount = 0;

  constructor(
    readonly codes: Float32Array,
    private readonly random: Random,
  ) {
    this.usages = new Float64Array(codes.length / LATENT_WIDTH);
    this.optimizer = new AdamOptimizer(codes.length);
  }

  /** One step on the mean squared distance between the vectors of `batch` and their codes. */
  train(batch: Float32Array): void {
    const { codes, usages } = this;
    const labels = assignToCodes(batch, codes);
    const gradient = new Float32Array(codes.length);
    for (let code = 0; code < usages.length; code++) usages[code] *= USAGE_DECAY;
    for (let row = 0; row < labels.length; row++) {
      usages[labels[row]] += (1 - USAGE_DECAY) / labels.length;
      for (let d = 0, index = labels[row] * LATENT_WIDTH; d < LATENT_WIDTH; d++, index++)
        gradient[index] += (2 * (codes[index] - batch[row * LATENT_WIDTH + d])) / batch.length;
    }
    this.stepCount++;
    this.balanceUsage(batch.subarray(0, CANDIDATE_COUNT * LATENT_WIDTH));
    this.optimizer.updateParameters(codes, gradient);
  }

  /** Moves each rarely used or crowded code toward one of `candidates`. */
  private balanceUsage(candidates: Float32Array): void {
    const { codes, usages, random } = this;
    const [unitCells, unitCodes] = [normalizeVectors(candidates), normalizeVectors(codes)];
    const candidateCount = candidates.length / LATENT_WIDTH;
    const rareWeights: number[] = [];
    // The largest entry of softmax(1 - cosine) over the codes, divided by its upper bound.
    const computeRareWeight = (cell: number) => {
      const similarities = computeSimilarities(unitCells, cell, unitCodes);
      return (usages.length * exp(-2 - min(similarities)!)) / sum(similarities, x => exp(-x));
    };
    const moveCode = (code: number, fraction: number, getWeight: (cell: number) => number) => {
      const cell = drawIndex(candidateCount, getWeight, random);
      for (let d = 0, index = code * LATENT_WIDTH; d < LATENT_WIDTH; d++, index++)
        codes[index] += fraction * (candidates[cell * LATENT_WIDTH + d] - codes[index]);
    };
    usages.forEach((usage, code) => {
      const relativeUsage = usage * usages.length;
      const rareFraction = exp(-100 * relativeUsage - 1e-3);
      if (rareFraction >= MIN_MOVE_FRACTION)
        moveCode(code, rareFraction, cell => (rareWeights[cell] ??= computeRareWeight(cell)));
      const crowdedFraction = exp(-10 / relativeUsage - 1e-3);
      if (this.stepCount < USAGE_WARMUP_STEPS || crowdedFraction < MIN_MOVE_FRACTION) return;
      const similarities = computeSimilarities(unitCodes, code, unitCells);
      const center = median(similarities)!;
      moveCode(code, crowdedFraction, cell => exp(-Math.abs(similarities[cell] - center)));
    });
  }
}

/** Returns the code of each row of `embedding`, after training a codebook that starts at random rows. */
export const quantizeTask = defineTask(
  'metaqQuantize',
  ({ embedding, codeCount, seed }: { embedding: Embedding; codeCount: number; seed: number }) => {
    const random = new Random(seed);
    const rows = random.shuffle(range(0, embedding.values.length / LATENT_WIDTH));
    const codebook = new Codebook(
      selectRows(embedding, rows.subarray(0, codeCount)).values,
      random,
    );
    const batches = generateBatches(
      rows,
      codeCount > LARGE_CODE_COUNT ? LARGE_BATCH_SIZE : BATCH_SIZE,
      random,
    );
    let labels = assignToCodes(embedding.values, codebook.codes);
    for (let step = 1; step <= MAX_STEPS; step++) {
      codebook.train(selectRows(embedding, batches.next().value).values);
      if (step % STEPS_PER_CHECK !== 0) continue;
      const previous = labels;
      labels = assignToCodes(embedding.values, codebook.codes);
      if (computeAgreement(labels, previous) >= STABLE_FRACTION) break;
    }
    return labels;
  },
);
