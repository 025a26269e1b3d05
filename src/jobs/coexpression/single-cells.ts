import type { JobContext } from '../../engine/execution/context';
import { defineCellTask } from '../../engine/execution/task';
import { withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import { selectColumns, loadCsr } from '../../engine/core/matrix/arena-csr';
import { range } from '../../engine/core/matrix/csr';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { logNormalize } from '../../engine/core/preprocess/normalize';
import { createCorrelationMatrix, hasVariance } from './pearson';
import type { Features } from './aggregated-expression';

interface Moments {
  readonly sums: Float64Array;
  /** A packed lower triangle. */
  readonly products: Float64Array;
}

interface Block {
  /** Ascending column indices. */
  readonly genes: Int32Array;
  readonly weights: Float32Array;
  readonly librarySizes: Float64Array;
  /** The block's rows in each condition. */
  readonly members: Int32Array[];
}

const getTriangleSize = (order: number) => (order * (order + 1)) / 2;

const computeBlockMoments = defineCellTask(
  'computeBlockMoments',
  (block: Block, counts): Moments[] =>
    withArena(arena => {
      const matrix = selectColumns(arena, loadCsr(arena, counts), block.genes);
      logNormalize(arena, matrix, block.librarySizes, block.weights);
      return block.members.map(rows => {
        const sums = arena.f64(matrix.columns);
        const products = arena.f64(getTriangleSize(matrix.columns));
        kernels.addRowMoments(
          matrix.indptr.ptr,
          matrix.indices.ptr,
          matrix.values.ptr,
          arena.i32(rows).ptr,
          rows.length,
          sums.ptr,
          products.ptr,
        );
        return { sums: sums.copy(), products: products.copy() };
      });
    }),
);

function accumulate(total: Float64Array, part: Float64Array): void {
  for (let i = 0; i < total.length; i++) total[i] += part[i];
}

/** `columns` gives each gene's index in `moments`. */
function computeCorrelations(moments: Moments, cells: number, columns: Int32Array): Float32Array {
  const { sums, products } = moments;
  const computeProduct = (a: number, b: number) =>
    products[getTriangleSize(Math.max(a, b)) + Math.min(a, b)];
  const computeScatter = (a: number, b: number) =>
    computeProduct(a, b) - (sums[a] * sums[b]) / cells;
  const varying = [...columns.keys()].filter(gene => {
    const a = columns[gene];
    return hasVariance(computeScatter(a, a), computeProduct(a, a), cells);
  });
  const varyingColumns = varying.map(gene => columns[gene]);
  const norms = varyingColumns.map(a => Math.sqrt(computeScatter(a, a)));
  return createCorrelationMatrix(
    columns.length,
    varying,
    (i, j) => computeScatter(varyingColumns[i], varyingColumns[j]) / (norms[i] * norms[j]),
  );
}

/** The genes' correlations over the single cells of each condition, from one streamed pass. */
export async function correlateCells(
  context: JobContext,
  conditions: Factor,
  { genes, weights }: Features,
  librarySizes: Float64Array,
): Promise<{ cells: Float32Array; n_cells: number }[]> {
  const levels = conditions.levels.length;
  const ascending = range(0, genes.length).sort((a, b) => genes[a] - genes[b]);
  const totals = conditions.levels.map(() => ({
    sums: new Float64Array(genes.length),
    products: new Float64Array(getTriangleSize(genes.length)),
  }));
  await context.scan(
    'Correlating single cells',
    computeBlockMoments,
    cells => ({
      genes: ascending.map(gene => genes[gene]),
      weights: Float32Array.from(ascending, gene => weights[gene]),
      librarySizes: Float64Array.from(cells, cell => librarySizes[cell]),
      members: groupIndicesByCode(
        cells.map(cell => conditions.codes[cell]),
        levels,
      ),
    }),
    parts =>
      parts.forEach(({ sums, products }, level) => {
        accumulate(totals[level].sums, sums);
        accumulate(totals[level].products, products);
      }),
  );
  const columns = new Int32Array(genes.length);
  ascending.forEach((gene, column) => (columns[gene] = column));
  return groupIndicesByCode(conditions.codes, levels).map(({ length }, level) => ({
    cells: computeCorrelations(totals[level], length, columns),
    n_cells: length,
  }));
}
