import { bisectLeft, median, sum } from 'd3-array';
import type { JobContext } from '../../engine/execution/context';
import { sumMetacells } from '../aggregate/sums';

interface SparseRow {
  readonly indices: ArrayLike<number>;
  readonly values: ArrayLike<number>;
}

/** The summed counts of groups of rows. They stay sparse, and are read a few genes at a time. */
export class SummedCounts {
  private constructor(
    private readonly rows: SparseRow[],
    private readonly geneCount: number,
    readonly librarySizes: Float64Array,
  ) {}

  static async create(context: JobContext, members: Int32Array[]): Promise<SummedCounts> {
    const batches = await sumMetacells(context, members);
    const rows = batches.flatMap(({ block: { rows, indptr, indices, values } }) =>
      Array.from({ length: rows }, (_, row) => ({
        indices: indices.subarray(indptr[row], indptr[row + 1]),
        values: values.subarray(indptr[row], indptr[row + 1]),
      })),
    );
    const librarySizes = Float64Array.from(batches.flatMap(batch => batch.librarySizes));
    return new SummedCounts(rows, context.shape.genes, librarySizes);
  }

  /** For each gene, the sum of `getTerm` over its nonzero counts in `rows`. */
  sumByGene(
    getTerm: (count: number, row: number) => number,
    rows: Iterable<number> = this.rows.keys(),
  ): Float64Array {
    const sums = new Float64Array(this.geneCount);
    for (const row of rows) {
      const { indices, values } = this.rows[row];
      for (let k = 0; k < indices.length; k++) sums[indices[k]] += getTerm(values[k], row);
    }
    return sums;
  }

  /** The ascending `genes` by rows, row-major. */
  readGenes(genes: Int32Array): Float32Array {
    const dense = new Float32Array(genes.length * this.rows.length);
    this.rows.forEach(({ indices, values }, row) => {
      let k = bisectLeft(indices, genes[0]);
      for (let gene = 0; gene < genes.length; gene++) {
        while (indices[k] < genes[gene]) k++;
        if (indices[k] === genes[gene]) dense[gene * this.rows.length + row] = values[k];
      }
    });
    return dense;
  }

  /** For each gene, Pearson's chi-square within `blocks`, minus its Poisson expectation. */
  private computeExcessChiSquares(blocks: Int32Array[]): Float64Array {
    const { librarySizes } = this;
    const excess = new Float64Array(this.geneCount);
    for (const rows of blocks) {
      const blockTotal = sum(rows, row => librarySizes[row]);
      const squares = this.sumByGene((count, row) => (count * count) / librarySizes[row], rows);
      this.sumByGene(count => count, rows).forEach((total, gene) => {
        if (total > 0)
          excess[gene] += (squares[gene] * blockTotal) / total - total - rows.length + 1;
      });
    }
    return excess;
  }

  /**
   * Each row's total over the half of the genes that vary least within `blocks`. With the total of
   * all genes, an increase in abundant genes would appear as a decrease in all others.
   */
  computeStableTotals(blocks: Int32Array[]): Float64Array {
    const { librarySizes } = this;
    const totals = this.sumByGene(count => count);
    // This ratio estimates the squared coefficient of variation beyond Poisson noise.
    const dispersions = this.computeExcessChiSquares(blocks).map(
      (excess, gene) => excess / totals[gene],
    );
    const maxDispersion = median(dispersions, (value, gene) =>
      totals[gene] >= librarySizes.length ? value : NaN,
    );
    const stableTotals = Float64Array.from(this.rows, ({ indices, values }) => {
      let total = 0;
      for (let k = 0; k < indices.length; k++) {
        if (dispersions[indices[k]] <= (maxDispersion ?? Infinity)) total += values[k];
      }
      return total;
    });
    return stableTotals.includes(0) ? librarySizes : stableTotals;
  }
}
