// Dense residuals exist for one tile of rows at a time, so memory does not grow with the rows.
import { takeValues } from '../../../engine/core/matrix/arrays';
import { type Block, padToLanes, withArena } from '../../../engine/core/kernels/arena';
import { kernels } from '../../../engine/core/kernels/wasm';
import type { Counts } from '../../../engine/core/matrix/csr';
import { type CountModel, COVARIATE_COUNT, selectModelGenes } from './count-model';
import { indexColumns } from './stratum-totals';
import { findNonZeroIndices } from './vectors';

export const TILE_ROWS = 64;
/** The floats of each gene in `parameters`: dispersion, curvature, scale, and the coefficients. */
export const PARAMETER_COUNT = 3 + COVARIATE_COUNT;

/** Some rows of a block of counts, and their model. */
export interface ModeledCounts {
  readonly counts: Counts;
  readonly rows: Int32Array;
  readonly model: CountModel;
}

/** What converts counts to residuals. */
export interface ResidualModel {
  readonly model: CountModel;
  readonly parameters: Float32Array;
}

export type ResidualSource = ModeledCounts & ResidualModel;

/** `TILE_ROWS` rows from position `start`. Rows past `rowCount` and padding genes are zero. */
export interface Tile {
  readonly start: number;
  readonly rowCount: number;
  /** Genes, padded to a multiple of four, by `TILE_ROWS`. */
  readonly values: Block<Float32Array>;
  readonly rates: Block<Float32Array>;
  readonly rateOffsets: Block<Int32Array>;
  readonly sizeFactors: Block<Float32Array>;
  readonly rowWeights: Block<Float32Array>;
  /** Four by `TILE_ROWS`. */
  readonly covariates: Block<Float32Array>;
}

function scatterRow(
  counts: Counts,
  row: number,
  offsets: Int32Array,
  tile: Float32Array,
  lane: number,
): void {
  const { indptr, indices, values } = counts;
  for (let k = indptr[row], end = indptr[row + 1]; k < end; k++)
    tile[offsets[indices[k]] + lane] = values[k];
}

/** Calls `visit` with the counts of each tile. `visit` may allocate only in a nested arena. */
export function forEachCountTile(source: ModeledCounts, visit: (tile: Tile) => void): void {
  const { counts, rows, model } = source;
  const geneCount = model.columns.length;
  // The columns outside the model write to one spare gene, which avoids a branch.
  const spareGene = padToLanes(geneCount);
  const offsets = indexColumns(model.columns, counts.columns).map(
    gene => (gene < 0 ? spareGene : gene) * TILE_ROWS,
  );
  withArena(arena => {
    const blocks = {
      values: arena.f32((spareGene + 1) * TILE_ROWS),
      rateOffsets: arena.i32(TILE_ROWS),
      sizeFactors: arena.f32(TILE_ROWS),
      rowWeights: arena.f32(TILE_ROWS),
      covariates: arena.f32(4 * TILE_ROWS),
    };
    const rates = arena.f32(model.rates.length * geneCount);
    model.rates.forEach((stratumRates, stratum) =>
      rates.view.set(stratumRates, stratum * geneCount),
    );
    for (let start = 0; start < rows.length; start += TILE_ROWS) {
      const end = Math.min(start + TILE_ROWS, rows.length);
      for (const block of Object.values(blocks)) block.view.fill(0);
      for (let i = start; i < end; i++)
        scatterRow(counts, rows[i], offsets, blocks.values.view, i - start);
      blocks.rateOffsets.view.set(model.strata.slice(start, end).map(s => 4 * s * geneCount));
      blocks.sizeFactors.view.set(model.sizeFactors.subarray(start, end));
      blocks.rowWeights.view.set(model.rowWeights.subarray(start, end));
      model.covariates.forEach((covariate, i) =>
        blocks.covariates.view.set(covariate.subarray(start, end), i * TILE_ROWS),
      );
      visit({ ...blocks, rates, start, rowCount: end - start });
    }
  });
}

/** Replaces the counts of `tile` by residuals. */
export function convertTile(tile: Tile, parameters: Block<Float32Array>): void {
  kernels.convertToResiduals(
    tile.values.ptr,
    parameters.length / PARAMETER_COUNT,
    TILE_ROWS,
    tile.rates.ptr,
    tile.rateOffsets.ptr,
    tile.sizeFactors.ptr,
    tile.rowWeights.ptr,
    tile.covariates.ptr,
    parameters.ptr,
  );
}

export function forEachResidualTile(source: ResidualSource, visit: (tile: Tile) => void): void {
  withArena(arena => {
    const parameters = arena.f32(source.parameters);
    forEachCountTile(source, tile => {
      convertTile(tile, parameters);
      visit(tile);
    });
  });
}

/** Restricts the model and the parameters of `source` to `genes`. */
export function selectSourceGenes<Source extends ResidualModel>(
  source: Source,
  genes: Int32Array,
): Source {
  const parameters = new Float32Array(genes.length * PARAMETER_COUNT);
  genes.forEach((gene, i) =>
    parameters.set(
      source.parameters.subarray(gene * PARAMETER_COUNT, (gene + 1) * PARAMETER_COUNT),
      i * PARAMETER_COUNT,
    ),
  );
  return { ...source, model: selectModelGenes(source.model, genes), parameters };
}

/** The genes of one module and their weights in its score. */
export interface SparseWeights {
  readonly genes: Int32Array;
  readonly values: Float32Array;
}

export function compressWeights(weights: Float32Array): SparseWeights {
  const genes = findNonZeroIndices(weights);
  return { genes, values: takeValues(weights, genes) };
}

/** Writes the weighted sum of some rows of `matrix`, which has `width` columns, to address `out`. */
export function combineRows(
  matrix: number,
  width: number,
  weights: SparseWeights,
  out: number,
): void {
  withArena(arena => {
    const [genes, values] = [arena.i32(weights.genes), arena.f32(weights.values)];
    kernels.combineSelectedRows(matrix, width, genes.ptr, values.ptr, genes.length, out);
  });
}

/** The input of a task that computes module scores. */
export interface ScoringInput extends ResidualModel {
  readonly modules: SparseWeights[];
}
