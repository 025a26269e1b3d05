// Correlates each gene with time over the replicates. The null distribution is pooled over genes
// and permutations, so that p-values are fine enough for FDR control over thousands of genes.
import { cumsum, quantile } from 'd3-array';
import { padToLanes, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import { range } from '../../engine/core/matrix/csr';
import { computeRowMean } from '../../engine/core/stats/donor-model';
import type { Random } from '../../engine/core/stats/random';
import type { JobContext } from '../../engine/execution/context';
import { defineTask } from '../../engine/execution/task';
import type { Replicates } from './replicates';
import type { SummedCounts } from './summed-counts';

/** The number of bins of the null histogram of |r|. Values in one bin count as ties. */
const BIN_COUNT = 2 ** 14;
/** The depth quantile at which the pseudocount is defined. */
const SHALLOW_QUANTILE = 0.1;

interface Batch {
  /** Genes by replicates, row-major. */
  readonly counts: Float32Array;
  /** For each replicate, the factor from counts to multiples of the pseudocount. */
  readonly scales: Float64Array;
  readonly blocks: Int32Array[];
  /** Padded unit vectors: the observed times, and then each permutation of them. */
  readonly predictors: Float32Array;
  readonly predictorCount: number;
}

const getBin = (r: number) => Math.min(Math.floor(Math.abs(r) * BIN_COUNT), BIN_COUNT - 1);

/** Centers `values` within each block, and scales them to length 1 unless they are constant. */
function standardizeValues(values: Float32Array, blocks: Int32Array[]): void {
  let squares = 0;
  for (const block of blocks) {
    const mean = computeRowMean(values, block);
    for (const index of block) squares += (values[index] -= mean) * values[index];
  }
  if (squares > 0) values.forEach((value, index) => (values[index] = value / Math.sqrt(squares)));
}

const correlateBatch = defineTask('correlateWithTime', (batch: Batch) =>
  withArena(arena => {
    const { counts, scales, blocks, predictorCount } = batch;
    const [width, geneCount] = [padToLanes(scales.length), counts.length / scales.length];
    const [height, stride] = [padToLanes(predictorCount), padToLanes(geneCount)];
    const [predictors, genes] = [arena.f32(batch.predictors), arena.f32(stride * width)];
    const products = arena.f32(height * stride);
    const values = genes.view;
    for (let gene = 0; gene < geneCount; gene++) {
      scales.forEach((scale, i) => {
        values[gene * width + i] = scale * counts[gene * scales.length + i];
      });
    }
    kernels.log1pAll(genes.ptr, genes.length);
    for (let gene = 0; gene < geneCount; gene++) {
      standardizeValues(values.subarray(gene * width, (gene + 1) * width), blocks);
    }
    kernels.multiplyTransposed(predictors.ptr, height, genes.ptr, stride, width, products.ptr);
    const [histogram, correlations] = [new Int32Array(BIN_COUNT), products.view];
    for (let row = 0; row < predictorCount; row++) {
      for (let gene = 0; gene < geneCount; gene++) {
        histogram[getBin(correlations[row * stride + gene])]++;
      }
    }
    return { observed: products.copy(0, geneCount), histogram };
  }),
);

function createPredictors({ ranks, blocks }: Replicates, count: number, random: Random) {
  const width = padToLanes(ranks.length);
  const predictors = new Float32Array(padToLanes(count) * width);
  const values = Float32Array.from(ranks);
  standardizeValues(values, blocks);
  for (const row of range(0, count)) {
    predictors.set(values, row * width);
    for (const block of blocks) random.shuffle(values.subarray(block[0], block[0] + block.length));
  }
  return predictors;
}

/** Tests the genes of `batches`, and returns their correlations and p-values in that order. */
export async function testGenes(
  context: JobContext,
  sums: SummedCounts,
  batches: Int32Array[],
  replicates: Replicates,
  { permutations, random }: { permutations: number; random: Random },
): Promise<{ correlations: Float64Array; pValues: Float64Array }> {
  const sizes = sums.computeStableTotals(replicates.blocks);
  // The mean of log(count + c) depends on depth by at most 1 / (4 sqrt(c)) SD. With c equal to the
  // number of replicates, a trend in depth shifts a gene's z-score by about 1 / 8 at most.
  const shallowSize = quantile(sizes, SHALLOW_QUANTILE)!;
  const scales = sizes.map(size => shallowSize / size / sizes.length);
  const predictorCount = permutations + 1;
  const predictors = createPredictors(replicates, predictorCount, random);
  const input = { scales, blocks: replicates.blocks, predictors, predictorCount };
  const frequencies = new Float64Array(BIN_COUNT);
  const parts = await context.map('Permuting time labels', batches, async genes => {
    const counts = sums.readGenes(genes);
    const { observed, histogram } = await context.run(correlateBatch, { ...input, counts });
    histogram.forEach((frequency, bin) => (frequencies[bin] += frequency));
    return [...observed];
  });
  const tailCounts = cumsum(frequencies.reverse()).reverse();
  const correlations = Float64Array.from(parts.flat());
  return { correlations, pValues: correlations.map(r => tailCounts[getBin(r)] / tailCounts[0]) };
}
