import { sumMetacells } from '../aggregate/sums';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { formatCount } from '../../engine/text';
import { withArena } from '../../engine/core/kernels/arena';
import { loadCsr } from '../../engine/core/matrix/arena-csr';
import { groupIndicesByCode } from '../../engine/core/matrix/factor';
import { logNormalize } from '../../engine/core/preprocess/normalize';
import { type DenseExpression, selectSubmatrix } from './pearson';
import type { MetacellSubsets } from './subsets';

/** One gigabyte of float32. */
const MAX_VALUES = 2 ** 28;

/** Columns of the counts, with their weights in normalization. */
export interface Features {
  readonly genes: Int32Array;
  readonly weights: Float32Array;
}

/** The summed and log-normalized counts of metacell subsets, for a selection of genes. */
export class AggregatedExpression {
  readonly rowsByStratum: Int32Array[];
  private readonly columns: Map<number, number>;

  private constructor(
    readonly subsets: MetacellSubsets,
    genes: Int32Array,
    private readonly values: Float32Array,
  ) {
    this.rowsByStratum = groupIndicesByCode(subsets.stratum, subsets.stratumCount);
    this.columns = new Map(Array.from(genes, (gene, column) => [gene, column]));
  }

  static async create(
    context: JobContext,
    subsets: MetacellSubsets,
    features: Features,
  ): Promise<AggregatedExpression> {
    const { genes, weights } = features;
    const rows = subsets.size.length;
    if (rows * genes.length > MAX_VALUES) {
      throw new MetacellError(
        `${formatCount(rows, 'metacell')} by ${formatCount(genes.length, 'gene')} would take over 1 GB. ` +
          'Pass fewer genes or modules at a time, or use a larger gamma.',
      );
    }
    const dense = new Float32Array(rows * genes.length);
    let start = 0;
    for (const sums of await sumMetacells(
      context,
      groupIndicesByCode(subsets.codes, rows),
      genes,
    )) {
      withArena(arena => {
        const matrix = loadCsr(arena, {
          ...sums.block,
          values: new Float32Array(sums.block.values),
        });
        logNormalize(arena, matrix, Float64Array.from(sums.librarySizes), weights);
        const { indptr, indices } = sums.block;
        const values = matrix.values.view;
        for (let row = 0; row < matrix.rows; row++, start += genes.length) {
          for (let k = indptr[row]; k < indptr[row + 1]; k++) dense[start + indices[k]] = values[k];
        }
      });
    }
    return new AggregatedExpression(subsets, genes, dense);
  }

  /** The submatrix of `rows` and `genes`, which are columns of the counts. */
  select(rows: Int32Array, genes: Int32Array): DenseExpression {
    const columns = genes.map(gene => this.columns.get(gene)!);
    return selectSubmatrix({ genes: this.columns.size, values: this.values }, rows, columns);
  }
}
