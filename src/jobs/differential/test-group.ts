// One differential test: from the rows of one group to DESeq2's statistics.
import type { SparseRow } from '../../engine/core/matrix/row-block';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { formatCount, formatInteger } from '../../engine/text';
import { sumMetacells } from '../aggregate/sums';
import { type DeseqFit, fitDeseq } from './deseq/fit';
import { estimateSizeFactors, type SizeFactors } from './deseq/size-factors';
import { createDesign, type Design, type DesignInput } from './design';
import { createReplicates, type Replicate } from './replicates';

export interface TestInput extends DesignInput {
  readonly min_cells: number;
  readonly fdr: number;
}

export interface GroupTest extends DeseqFit {
  readonly design: Design;
  /** The summed counts of each replicate of the design. */
  readonly sums: SparseRow[];
  readonly sizeFactors: SizeFactors;
  /** The number of replicates that were too small, unreplicated or unpaired. */
  readonly omittedCount: number;
}

/** The limit on replicates times genes in one test, whose counts are held as a dense matrix. */
const MAX_DENSE_VALUES = 100e6;

/** Each replicate's sums, rounded to the integers that the negative binomial model needs. */
async function sumReplicates(context: JobContext, replicates: Replicate[]): Promise<SparseRow[]> {
  const batches = await sumMetacells(
    context,
    replicates.map(({ rows }) => rows),
  );
  return batches.flatMap(({ block: { rows, indptr, indices, values } }) =>
    Array.from({ length: rows }, (_, row) => {
      const rounded = new Float32Array(values.subarray(indptr[row], indptr[row + 1])).map(
        Math.round,
      );
      return {
        indices: indices.subarray(indptr[row], indptr[row + 1]).filter((_, k) => rounded[k] > 0),
        values: rounded.filter(value => value > 0),
      };
    }),
  );
}

/** Genes by replicates, row-major. */
function createDenseCounts(sums: SparseRow[], geneCount: number): Float32Array {
  const counts = new Float32Array(geneCount * sums.length);
  sums.forEach(({ indices, values }, sample) => {
    for (let k = 0; k < indices.length; k++) counts[indices[k] * sums.length + sample] = values[k];
  });
  return counts;
}

/** Throws a `DesignError` if `rows` cannot be tested. `stage` is appended to progress messages. */
export async function testGroup(
  input: TestInput,
  rows: Int32Array,
  context: JobContext,
  stage: string,
): Promise<GroupTest> {
  const geneCount = context.shape.genes;
  const allReplicates = createReplicates(input, input.unit, rows);
  // The design is validated before any counts are read.
  const candidates = allReplicates.filter(({ cellCount }) => cellCount >= input.min_cells);
  if (candidates.length * geneCount > MAX_DENSE_VALUES) {
    throw new MetacellError(
      `${formatCount(candidates.length, 'replicate')} by ${formatCount(geneCount, 'gene')} exceed the limit ` +
        `of ${formatInteger(MAX_DENSE_VALUES)} values in one test. Use groupby=, or fewer genes.`,
    );
  }
  createDesign(input, candidates);
  const allSums = await sumReplicates(context, candidates);
  const sumsByReplicate = new Map(candidates.map((replicate, i) => [replicate, allSums[i]]));
  const design = createDesign(
    input,
    candidates.filter((_, i) => allSums[i].values.length > 0),
  );
  const sums = design.replicates.map(replicate => sumsByReplicate.get(replicate)!);
  const counts = createDenseCounts(sums, geneCount);
  const sizeFactors = estimateSizeFactors(counts, sums.length);
  const fit = await fitDeseq(
    {
      samples: { ...design.model, sizeFactors: sizeFactors.values },
      counts,
      levels: Int32Array.from(
        design.replicates,
        ({ level }) => design.contrastLevels.indexOf(level) + 1,
      ),
      contrastCount: design.contrastLevels.length,
      fdr: input.fdr,
    },
    context,
    stage,
  );
  return { ...fit, design, sums, sizeFactors, omittedCount: allReplicates.length - sums.length };
}
