import { bisectLeft } from 'd3-array';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { defineCellTask } from '../../engine/execution/task';
import { formatCount } from '../../engine/text';
import { withArena } from '../../engine/core/kernels/arena';
import { selectColumns, loadCsr } from '../../engine/core/matrix/arena-csr';
import { freeBuffers } from '../../engine/core/matrix/buffers';
import { type Counts, type Csr, range } from '../../engine/core/matrix/csr';
import type { Modality } from '../../engine/core/preprocess/features';
import { computeFeatureWeights, logNormalize } from '../../engine/core/preprocess/normalize';
import {
  type CountStatistics,
  computeCountStatistics,
} from '../../engine/core/preprocess/count-statistics';
import { createExpressionMatrix, type ExpressionMatrix } from './expression-matrix';

/** The limit on rows times genes. A worker holds the whole matrix as float32, which is 1 GB. */
const MAX_VALUES = 250e6;

/** The columns to read, and the scaling for log-normalization, which is null for raw values. */
export interface ReadOptions {
  readonly columns: Int32Array;
  readonly scaling: { readonly librarySizes: Float64Array; readonly weights: Float32Array } | null;
}

/** Calls `use` with the selected values, which are valid only until it returns. */
export function withValues<R>(
  readOptions: ReadOptions,
  counts: Counts,
  use: (values: Csr) => R,
): R {
  return withArena(arena => {
    const { columns, scaling } = readOptions;
    const matrix = selectColumns(arena, loadCsr(arena, counts), columns);
    if (scaling) logNormalize(arena, matrix, scaling.librarySizes, scaling.weights);
    const { indptr, indices, values } = matrix;
    return use({ ...matrix, indptr: indptr.view, indices: indices.view, values: values.view });
  });
}

const sumValues = defineCellTask('sumValues', (input: ReadOptions & { rows: Int32Array }, counts) =>
  withValues(input, counts, ({ columns, indptr, indices, values }) => {
    const [detected, totals, squares] = [0, 1, 2].map(() => new Float64Array(columns));
    for (const row of input.rows) {
      for (let k = indptr[row]; k < indptr[row + 1]; k++) {
        detected[indices[k]]++;
        totals[indices[k]] += values[k];
        squares[indices[k]] += values[k] * values[k];
      }
    }
    return { detected, totals, squares };
  }),
);

const readDenseValues = defineCellTask('denseValues', (readOptions: ReadOptions, counts) =>
  withValues(readOptions, counts, ({ rows, columns, indptr, indices, values }) => {
    const byGene = new Float32Array(columns * rows);
    for (let row = 0; row < rows; row++) {
      for (let k = indptr[row]; k < indptr[row + 1]; k++) {
        byGene[indices[k] * rows + row] = values[k];
      }
    }
    return byGene;
  }),
);

export interface SourceOptions {
  readonly normalize: boolean;
  readonly modality: Modality;
  /** The library sizes that aggregation recorded. They replace the totals of a gene subset. */
  readonly fullLibrarySizes?: Float64Array | null;
}

/** Whether the row `totals` are a part of `fullSizes`, by more than rounding error. */
export function isGeneSubset(totals: Float64Array, fullSizes?: Float64Array | null): boolean {
  return (
    !!fullSizes &&
    totals.every((total, row) => total <= (1 + 1e-5) * fullSizes[row]) &&
    totals.some((total, row) => total < (1 - 1e-5) * fullSizes[row])
  );
}

export interface GeneMoments {
  /** The fraction of rows in which the gene is not zero. */
  readonly detection: Float64Array;
  readonly mean: Float64Array;
  /** Exactly zero for a constant gene. */
  readonly variance: Float64Array;
}

/** Reads a matrix as log-normalized counts, or without normalization. */
export class ExpressionSource {
  /** `rows` are the ascending rows that are analyzed. Rows without counts are not among them. */
  private constructor(
    private readonly context: JobContext,
    private readonly statistics: CountStatistics | null,
    private readonly modality: Modality,
    readonly librarySizes: Float64Array | null,
    readonly rows: Int32Array,
  ) {}

  static async create(context: JobContext, options: SourceOptions): Promise<ExpressionSource> {
    const { normalize, modality, fullLibrarySizes } = options;
    const statistics = normalize ? await computeCountStatistics(context) : null;
    const totals = statistics?.librarySizes ?? null;
    const librarySizes =
      totals && isGeneSubset(totals, fullLibrarySizes) ? fullLibrarySizes! : totals;
    const rows = range(0, context.shape.cells).filter(row => librarySizes?.[row] !== 0);
    return new ExpressionSource(context, statistics, modality, librarySizes, rows);
  }

  /** The source of those of `rows` that have counts. */
  selectRows(rows: Int32Array): ExpressionSource {
    const { context, statistics, modality, librarySizes } = this;
    const selected = rows.filter(row => librarySizes?.[row] !== 0);
    return new ExpressionSource(context, statistics, modality, librarySizes, selected);
  }

  /** Returns a function that creates the `ReadOptions` of `columns` for any rows. */
  createReader(columns: Int32Array): (rows: Int32Array) => ReadOptions {
    const { statistics } = this;
    if (!statistics) return () => ({ columns, scaling: null });
    const weights = computeFeatureWeights(statistics, this.modality, columns);
    return rows => {
      const librarySizes = Float64Array.from(rows, row => this.librarySizes![row]);
      return { columns, scaling: { librarySizes, weights } };
    };
  }

  async computeMoments(columns: Int32Array): Promise<GeneMoments> {
    const [detected, totals, squares] = [0, 1, 2].map(() => new Float64Array(columns.length));
    const reader = this.createReader(columns);
    const createInput = (block: Int32Array) => {
      const [start, end] = [0, block.length].map(i => bisectLeft(this.rows, block[0] + i));
      return { ...reader(block), rows: this.rows.slice(start, end).map(row => row - block[0]) };
    };
    await this.context.scan('Measuring genes', sumValues, createInput, sums => {
      for (let gene = 0; gene < columns.length; gene++) {
        detected[gene] += sums.detected[gene];
        totals[gene] += sums.totals[gene];
        squares[gene] += sums.squares[gene];
      }
    });
    const rows = this.rows.length;
    const mean = totals.map(total => total / rows);
    const variance = squares.map((square, gene) => {
      const scatter = square - totals[gene] * mean[gene];
      return scatter > 1e-12 * square ? scatter / (rows - 1) : 0;
    });
    return { detection: detected.map(count => count / rows), mean, variance };
  }

  async readMatrix(columns: Int32Array): Promise<ExpressionMatrix> {
    const { rows } = this;
    if (rows.length * columns.length > MAX_VALUES) {
      throw new MetacellError(
        `${formatCount(rows.length, 'row')} by ${formatCount(columns.length, 'gene')} exceed the size limit of ` +
          'a dense matrix. Pass metacells from ml.aggregate, not cells; raise gamma; or keep ' +
          `at most ${formatCount(Math.floor(MAX_VALUES / rows.length), 'gene')} with n_genes=.`,
      );
    }
    const profiles = createExpressionMatrix(columns.length, rows.length);
    let next = 0;
    await this.context.scan(
      'Reading genes',
      readDenseValues,
      this.createReader(columns),
      (block, cells) => {
        const first = next;
        while (rows[next] <= cells[cells.length - 1]) next++;
        for (let gene = 0; gene < columns.length; gene++) {
          const from = gene * cells.length - cells[0];
          const to = gene * profiles.width;
          for (let i = first; i < next; i++) profiles.values[to + i] = block[from + rows[i]];
        }
        freeBuffers(block);
      },
    );
    return profiles;
  }
}
