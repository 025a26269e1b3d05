// Estimates each gene's dispersion, depth coefficients and scale from the discovery sample.
import { sum } from 'd3-array';
import { padToLanes, withArena } from '../../../engine/core/kernels/arena';
import { kernels } from '../../../engine/core/kernels/wasm';
import { range } from '../../../engine/core/matrix/csr';
import type { JobContext } from '../../../engine/execution/context';
import { dot } from '../eigengene';
import type { CountModel } from './count-model';
import { createModelVisitor, defineGroupTask, scanGroups } from './group-scan';
import { computeSizeErrorLoadings } from './size-error';
import {
  forEachCountTile,
  forEachResidualTile,
  PARAMETER_COUNT,
  type ResidualModel,
  TILE_ROWS,
} from './tiles';
import { addValues } from './vectors';

const STAGE = 'Fitting genes';
const MAX_DISPERSION = 5;
/** The index of the scale among a gene's parameters. The coefficients follow it. */
const SCALE_INDEX = 2;
/** The mean and standard deviation of the prior that shrinks a dispersion for `reliability`. */
const PRIOR_DISPERSION = 0.15;
const MIN_DISPERSION = 0.005;

/** How strongly each gene can correlate with a module. */
export interface GeneProfile {
  /** The change of its standardized residual per unit change of its log rate. */
  readonly sensitivity: Float32Array;
  /** The fraction of its variance that is not sampling noise. */
  readonly reliability: Float32Array;
  /** Its loading on the sampling error of the size factors. */
  readonly sizeErrorLoading: Float32Array;
}

export interface GeneFit extends GeneProfile {
  readonly parameters: Float32Array;
  /** The effective number of rows over the actual one, given their unequal residual variances. */
  readonly efficiency: number;
}

const sumDispersionTerms = defineGroupTask(
  'sumDispersionTerms',
  ({ model, meanSize }: { model: CountModel; meanSize: number }, counts, rows) => {
    const { columns } = model;
    return withArena(arena => {
      const [sums, weights] = [arena.f64(2 * columns.length), arena.f32(TILE_ROWS)];
      forEachCountTile({ counts, rows, model }, tile => {
        // These weights bound the influence of deep rows.
        weights.view.set(
          tile.sizeFactors.view.map(size => {
            const weight = meanSize / (size + meanSize);
            return weight * weight;
          }),
        );
        kernels.accumulateDispersionSums(
          tile.values.ptr,
          columns.length,
          TILE_ROWS,
          tile.rates.ptr,
          tile.rateOffsets.ptr,
          tile.sizeFactors.ptr,
          weights.ptr,
          sums.ptr,
        );
      });
      return sums.copy();
    });
  },
);

async function estimateDispersions(context: JobContext, model: CountModel): Promise<Float64Array> {
  const meanSize = sum(model.sizeFactors) / model.sizeFactors.length;
  const sums = new Float64Array(2 * model.columns.length);
  await scanGroups(context, STAGE, sumDispersionTerms, [
    createModelVisitor(model, range(0, context.shape.cells), { meanSize }, block =>
      addValues(sums, block),
    ),
  ]);
  return Float64Array.from(model.columns, (_, gene) => sums[2 * gene] / sums[2 * gene + 1] || 0);
}

const sumCovariateProducts = defineGroupTask(
  'sumCovariateProducts',
  (input: ResidualModel, counts, rows) => {
    const { columns, covariates } = input.model;
    const paddedCount = padToLanes(columns.length);
    return withArena(arena => {
      const [powerSums, rowSquares] = [arena.f64(2 * columns.length), arena.f32(TILE_ROWS)];
      const tileProducts = arena.f32(4 * paddedCount);
      const products = new Float64Array(covariates.length * paddedCount);
      const rowVariances = new Float32Array(padToLanes(rows.length, TILE_ROWS));
      forEachResidualTile({ ...input, counts, rows }, tile => {
        const { ptr } = tile.values;
        rowSquares.view.fill(0);
        kernels.accumulatePowerSums(ptr, columns.length, TILE_ROWS, powerSums.ptr, rowSquares.ptr);
        kernels.multiplyTransposed(
          tile.covariates.ptr,
          4,
          ptr,
          paddedCount,
          TILE_ROWS,
          tileProducts.ptr,
        );
        addValues(products, tileProducts.view);
        rowVariances.set(rowSquares.view, tile.start);
      });
      return {
        powerSums: powerSums.copy(),
        products,
        rowVariances: rowVariances.slice(0, rows.length),
      };
    });
  },
);

/** Sets the coefficients in `parameters`. `squares` has each gene's remaining sum of squares. */
async function regressOnCovariates(
  context: JobContext,
  { model, parameters }: ResidualModel,
  rowCounts: Float64Array,
) {
  const { columns, covariates } = model;
  const [rowCount, paddedCount] = [context.shape.cells, padToLanes(columns.length)];
  const powerSums = new Float64Array(2 * columns.length);
  const products = new Float64Array(covariates.length * paddedCount);
  const rowVariances = new Float32Array(rowCount);
  await scanGroups(context, STAGE, sumCovariateProducts, [
    createModelVisitor(model, range(0, rowCount), { parameters }, (block, start) => {
      addValues(powerSums, block.powerSums);
      addValues(products, block.products);
      rowVariances.set(block.rowVariances, start);
    }),
  ]);
  const squares = Float64Array.from(columns, (_, gene) => powerSums[2 * gene]);
  covariates.forEach((covariate, i) => {
    const meanSquare = dot(covariate, covariate) / covariate.length;
    for (let gene = 0; gene < columns.length; gene++) {
      const product = products[i * paddedCount + gene];
      const coefficient = product / (meanSquare * rowCounts[gene]) || 0;
      parameters[gene * PARAMETER_COUNT + SCALE_INDEX + 1 + i] = coefficient;
      squares[gene] -= coefficient * product;
    }
  });
  const total = sum(rowVariances);
  const efficiency = (total * total) / dot(rowVariances, rowVariances) / rowCount || 1;
  return { squares, efficiency };
}

/** By gene: the weighted number of rows in strata that have counts of it, and its mean there. */
function measureCoverage(model: CountModel) {
  const { rates, strata, rowWeights, sizeFactors, columns } = model;
  const [weights, sizes] = [0, 1].map(() => new Float64Array(rates.length));
  strata.forEach((stratum, row) => {
    weights[stratum] += rowWeights[row] * rowWeights[row];
    sizes[stratum] += rowWeights[row] * rowWeights[row] * sizeFactors[row];
  });
  const [rowCounts, totals] = [0, 1].map(() => new Float64Array(columns.length));
  rates.forEach((stratumRates, stratum) =>
    stratumRates.forEach((rate, gene) => {
      if (rate > 0) rowCounts[gene] += weights[stratum];
      totals[gene] += rate * sizes[stratum];
    }),
  );
  return { rowCounts, means: totals.map((total, gene) => total / rowCounts[gene] || 0) };
}

/**
 * The curvature of a gene's residual, from 0 (linear in the count) to its dispersion (logarithmic).
 * On a linear scale, a gene with large fold changes would follow only its highest cell type. It
 * stays 0 for low counts, where the mean of a logarithm would depend on depth and stratum.
 */
function getCurvature(dispersion: number, mean: number): number {
  const normalizeToRange = (value: number, start: number, end: number): number =>
    Math.min(Math.max((value - start) / (end - start), 0), 1);
  return (
    dispersion * normalizeToRange(dispersion, 0.2, 0.5) * normalizeToRange(dispersion * mean, 1, 3)
  );
}

/** Fits all rows of `context`. `isAbundant` is 1 for each gene that is not part of the size factors. */
export async function fitGenes(
  context: JobContext,
  model: CountModel,
  isAbundant: Uint8Array,
): Promise<GeneFit> {
  const { rowCounts, means } = measureCoverage(model);
  const estimates = await estimateDispersions(context, model);
  const dispersions = estimates.map(value => Math.min(Math.max(value, 0), MAX_DISPERSION));
  const parameters = new Float32Array(dispersions.length * PARAMETER_COUNT);
  dispersions.forEach((dispersion, gene) =>
    parameters.set([dispersion, getCurvature(dispersion, means[gene]), 1], gene * PARAMETER_COUNT),
  );
  const { squares, efficiency } = await regressOnCovariates(
    context,
    { model, parameters },
    rowCounts,
  );

  const [sensitivity, reliability] = [0, 1].map(() => new Float32Array(dispersions.length));
  means.forEach((mean, gene) => {
    // Variance is 1 where the gene was measured. Scaling over all rows instead would inflate the
    // null correlations among genes that an outer join filled with zeros.
    const isVariable = squares[gene] > 1e-6 * rowCounts[gene] && mean > 0;
    parameters[gene * PARAMETER_COUNT + SCALE_INDEX] = isVariable
      ? Math.sqrt(rowCounts[gene] / squares[gene])
      : 0;
    const signal = Math.max(mean / (1 + dispersions[gene] * mean), 1e-6);
    const precision = (rowCounts[gene] * signal * signal * PRIOR_DISPERSION * PRIOR_DISPERSION) / 2;
    const shrunk = (precision * estimates[gene] + PRIOR_DISPERSION) / (precision + 1);
    const excess = mean * Math.max(shrunk, MIN_DISPERSION);
    sensitivity[gene] = Math.sqrt(signal);
    reliability[gene] = Math.max(excess / (1 + excess), 1e-6);
  });
  const sizeErrorLoading = computeSizeErrorLoadings(model, {
    means,
    dispersions,
    sensitivity,
    isAbundant,
  });
  return { parameters, efficiency, sensitivity, reliability, sizeErrorLoading };
}
