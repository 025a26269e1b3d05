import { pairs } from 'd3-array';
import { type Arena, type Block, padToLanes, withArena } from '../../../engine/core/kernels/arena';
import { kernels } from '../../../engine/core/kernels/wasm';
import { KRYLOV_BLOCK_SIZE } from '../../../engine/core/linalg/krylov';
import { range } from '../../../engine/core/matrix/csr';
import type { JobContext } from '../../../engine/execution/context';
import { defineCellTask } from '../../../engine/execution/task';
import { forEachResidualTile, type ResidualModel, selectSourceGenes, TILE_ROWS } from './tiles';

/** Residuals are multiplied as int16 in steps of 1 / 128, at twice the speed of float32. */
const QUANTIZATION_SCALE = 128;
/** The rows of one product. Its int32 sums hold a mean squared residual of up to 128. */
const BATCH_ROWS = 1024;

/** A symmetric matrix with a unit diagonal. Genes from `geneCount` to `size` are padding. */
export interface CorrelationMatrix {
  readonly geneCount: number;
  readonly size: number;
  readonly values: Block<Float32Array>;
}

/** The rows from `start` to `end` of a lower triangle of residual products, each `end` wide. */
export interface ProductBand {
  readonly start: number;
  readonly end: number;
  readonly values: Float32Array;
}

/** The genes of `source` are those below the end of the band. */
const multiplyResiduals = defineCellTask(
  'multiplyResiduals',
  ({ start, ...source }: ResidualModel & { start: number }, counts): ProductBand =>
    withArena(arena => {
      const geneCount = source.model.columns.length;
      const end = padToLanes(geneCount, KRYLOV_BLOCK_SIZE);
      const products = arena.f32((end - start) * end);
      const batch = arena.i16(end * (BATCH_ROWS + 8));
      forEachResidualTile({ ...source, counts, rows: range(0, counts.rows) }, tile => {
        const offset = tile.start % BATCH_ROWS;
        const remainingRows = counts.rows - tile.start + offset;
        const batchRows = padToLanes(Math.min(BATCH_ROWS, remainingRows), TILE_ROWS);
        // Eight zeros after each gene keep its stride from mapping all genes to the same cache sets.
        const rowBytes = 2 * (batchRows + 8);
        if (offset === 0) batch.view.fill(0);
        kernels.quantizeTile(
          tile.values.ptr,
          geneCount,
          TILE_ROWS,
          QUANTIZATION_SCALE,
          batch.at(offset),
          rowBytes,
        );
        if (offset + TILE_ROWS < batchRows) return;
        kernels.accumulateQuantizedGram(batch.ptr, start, end, rowBytes, products.ptr);
      });
      return { start, end, values: products.copy() };
    }),
);

/** Multiplies the residuals of `genes` in up to `bandCount` tasks. No product depends on that count. */
export function computeProductBands(
  context: JobContext,
  source: ResidualModel,
  genes: Int32Array,
  bandCount: number,
): Promise<ProductBand[]> {
  // These bounds divide the area of the triangle equally.
  const bounds = range(0, bandCount + 1).map(band =>
    padToLanes(genes.length * Math.sqrt(band / bandCount), KRYLOV_BLOCK_SIZE),
  );
  return Promise.all(
    pairs(new Set(bounds)).map(([start, end]) =>
      context.runOnCells(multiplyResiduals, range(0, context.shape.cells), {
        ...selectSourceGenes(source, genes.subarray(0, end)),
        start,
      }),
    ),
  );
}

/** Assembles the correlations of `geneCount` genes over `rowCount` rows, in `arena`. */
export function loadCorrelations(
  arena: Arena,
  bands: ProductBand[],
  geneCount: number,
  rowCount: number,
): CorrelationMatrix {
  const size = padToLanes(geneCount, KRYLOV_BLOCK_SIZE);
  const values = arena.f32(size * size);
  for (const { start, end, values: products } of bands) {
    for (let row = start; row < end; row++) {
      const offset = (row - start) * end;
      values.view.set(products.subarray(offset, offset + row), row * size);
    }
  }
  kernels.finishCorrelations(
    values.ptr,
    size,
    1 / (rowCount * QUANTIZATION_SCALE * QUANTIZATION_SCALE),
  );
  return { geneCount, size, values };
}
