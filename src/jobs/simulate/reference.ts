import { mean, variance } from 'd3-array';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { type Counts, range } from '../../engine/core/matrix/csr';
import type { Random } from '../../engine/core/stats/random';

/** The non-empty cells that the null and network simulators are fitted to. */
export interface Reference {
  /** Each count divided by its cell's library size. */
  readonly fractions: Counts;
  readonly librarySizes: Float64Array;
  readonly names: string[];
}

/** A larger reference is read as a random sample of this size. */
const MAX_REFERENCE_CELLS = 8192;

export function sampleCounts(context: JobContext, random: Random): Promise<Counts> {
  const cells = random.shuffle(range(0, context.shape.cells)).slice(0, MAX_REFERENCE_CELLS);
  return context.readRows(cells.sort());
}

export function createReference(counts: Counts, names: string[]): Reference {
  const indptr = counts.indptr.filter((end, row) => end !== counts.indptr[row - 1]);
  const rows = indptr.length - 1;
  if (rows < 2) {
    throw new MetacellError(`reference has ${rows} non-empty cells; expected at least 2.`);
  }
  const values = new Float32Array(counts.values);
  const librarySizes = new Float64Array(rows);
  for (let row = 0; row < rows; row++) {
    for (let k = indptr[row]; k < indptr[row + 1]; k++) librarySizes[row] += values[k];
    for (let k = indptr[row]; k < indptr[row + 1]; k++) values[k] /= librarySizes[row];
  }
  return { fractions: { ...counts, rows, indptr, values }, librarySizes, names };
}

/** Each gene's mean fraction, and the variance of that fraction beyond what sampling explains. */
export function computeFractionMoments({ fractions, librarySizes }: Reference): {
  means: Float64Array;
  variances: Float64Array;
} {
  const { rows, columns, indptr, indices, values } = fractions;
  const [means, squares] = [new Float64Array(columns), new Float64Array(columns)];
  for (let row = 0; row < rows; row++) {
    for (let k = indptr[row]; k < indptr[row + 1]; k++) {
      means[indices[k]] += values[k] / rows;
      // For a Poisson count x at depth L, x (x - 1) / L² estimates the squared fraction without bias.
      squares[indices[k]] += (values[k] * (values[k] - 1 / librarySizes[row])) / rows;
    }
  }
  return { means, variances: squares.map((square, gene) => square - means[gene] * means[gene]) };
}

/** The columns of the `count` genes with the highest means, ascending. */
export function selectTopGenes(means: Float64Array, count: number): Int32Array {
  if (count > means.length) {
    throw new MetacellError(`genes=${count} exceeds the ${means.length} genes of reference.`);
  }
  const ranked = range(0, means.length).sort((a, b) => means[b] - means[a] || a - b);
  return ranked.slice(0, count).sort();
}

/** Depths from a normal truncated at 0, with the reference's mean and `varianceFactor` times its variance. */
export function drawDepths(
  random: Random,
  reference: Reference,
  cells: number,
  varianceFactor: number,
): Float64Array {
  const meanDepth = mean(reference.librarySizes)!;
  const depthSd = Math.sqrt(varianceFactor * variance(reference.librarySizes)!);
  return new Float64Array(cells).map(() => {
    for (;;) {
      const depth = meanDepth + depthSd * random.normal();
      if (depth > 0) return depth;
    }
  });
}
