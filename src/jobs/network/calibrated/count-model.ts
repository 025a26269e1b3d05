// The null model of one group: a count has mean size factor times the gene's rate in the stratum.
import { mean, sum } from 'd3-array';
import { takeValues } from '../../../engine/core/matrix/arrays';
import { log } from '../../../engine/core/kernels/math';
import { createOrthonormalBasis } from '../../../engine/core/stats/linear-model';
import { restoreConditionEffects, type StratumTotals } from './condition-effects';
import { combineCodes, type Strata } from './strata';
import { addValues } from './vectors';

export const COVARIATE_COUNT = 3;
/** A gene without counts in a batch was not measured there, if this many counts were expected. */
const MIN_MISSING_COUNT = 20;

/** What a task needs to compute residuals. Per-row arrays follow the rows that it reads. */
export interface CountModel {
  /** The matrix column of each modeled gene. */
  readonly columns: Int32Array;
  /** Strata by genes. */
  readonly rates: Float32Array[];
  readonly strata: Int32Array;
  readonly sizeFactors: Float32Array;
  /** The factor of each row's residuals. The squares average 1. */
  readonly rowWeights: Float32Array;
  /** At most `COVARIATE_COUNT` orthogonal vectors that are regressed out: intercept and depth. */
  readonly covariates: Float32Array[];
}

export interface ModelInput {
  readonly columns: Int32Array;
  readonly strata: Strata;
  /** Strata by genes. */
  readonly counts: Float32Array[];
  readonly sizeFactors: Float32Array;
  /** The number of cells in each row, if the rows are metacells. */
  readonly cellCounts: Int32Array | null;
}

/** Linear and quadratic terms in log depth per cell, centered within strata like the residuals. */
function createCovariates(input: ModelInput, rowWeights: Float32Array): Float32Array[] {
  const { sizeFactors, cellCounts, strata } = input;
  const logDepths = Float64Array.from(sizeFactors, (s, row) => log(s / (cellCounts?.[row] ?? 1)));
  const center = mean(logDepths)!;
  const scales = Float64Array.from(sizeFactors, (size, row) => Math.sqrt(size) * rowWeights[row]);
  const linear = logDepths.map(logDepth => logDepth - center);
  const terms = [linear, linear.map(value => value * value)].map(term => {
    const [totals, weights] = [0, 1].map(() => new Float64Array(strata.donors.length));
    strata.codes.forEach((stratum, row) => {
      totals[stratum] += scales[row] * scales[row] * term[row];
      weights[stratum] += scales[row] * scales[row];
    });
    return scales.map((scale, row) => {
      const stratum = strata.codes[row];
      return scale * (term[row] - totals[stratum] / weights[stratum]);
    });
  });
  return createOrthonormalBasis([rowWeights, ...terms]).map(vector => Float32Array.from(vector));
}

function sumSizeFactors({ strata, sizeFactors, counts }: ModelInput): StratumTotals {
  const sizes = new Float64Array(counts.length);
  strata.codes.forEach((stratum, row) => (sizes[stratum] += sizeFactors[row]));
  return { counts, sizes };
}

/** Fits the model whose residuals are free of depth, donor and batch. It appends to `notes`. */
export function createAdjustedModel(input: ModelInput, notes: string[]): CountModel {
  const { columns, strata, sizeFactors } = input;
  const totals = sumSizeFactors(input);
  const rates = totals.counts.map((counts, s) =>
    counts.map(count => count / (totals.sizes[s] || 1)),
  );
  if (strata.conditions) notes.push(restoreConditionEffects(rates, strata, totals));
  // Information grows with depth until biological variance exceeds sampling variance.
  const meanSize = mean(sizeFactors)!;
  const information = sizeFactors.map(size => size / (size + meanSize));
  const meanInformation = mean(information)!;
  const rowWeights = information.map(value => Math.sqrt(value / meanInformation));
  const covariates = createCovariates(input, rowWeights);
  return { columns, rates, strata: strata.codes, sizeFactors, rowWeights, covariates };
}

/**
 * Fits the model of the eigengenes, which keep the differences between donors: each gene has one
 * rate, except that it is 0 in the batches that did not measure the gene.
 */
export function createPooledModel(input: ModelInput): CountModel {
  const { columns, strata, sizeFactors } = input;
  const totals = sumSizeFactors(input);
  const { codes: batches, firstRows } = combineCodes([strata.batches]);
  const rates = firstRows.map(() => new Float32Array(columns.length));
  const sizes = new Float64Array(rates.length);
  batches.forEach((batch, stratum) => {
    addValues(rates[batch], totals.counts[stratum]);
    sizes[batch] += totals.sizes[stratum];
  });
  const totalSize = sum(sizes);
  for (let gene = 0; gene < columns.length; gene++) {
    const total = sum(rates, counts => counts[gene]);
    const isMeasured = rates.map(
      (counts, batch) => counts[gene] > 0 || (total * sizes[batch]) / totalSize < MIN_MISSING_COUNT,
    );
    const rate = total / sum(sizes, (size, batch) => (isMeasured[batch] ? size : 0));
    rates.forEach((batchRates, batch) => (batchRates[gene] = isMeasured[batch] ? rate : 0));
  }
  const rowWeights = new Float32Array(sizeFactors.length).fill(1);
  const rowBatches = takeValues(batches, strata.codes);
  return { columns, rates, strata: rowBatches, sizeFactors, rowWeights, covariates: [] };
}

/** The model of the rows at `positions`, with only their strata. */
export function selectModelRows(model: CountModel, positions: Int32Array): CountModel {
  const strata = takeValues(model.strata, positions);
  const { codes, firstRows } = combineCodes([strata]);
  return {
    columns: model.columns,
    rates: firstRows.map(row => model.rates[strata[row]]),
    strata: codes,
    sizeFactors: takeValues(model.sizeFactors, positions),
    rowWeights: takeValues(model.rowWeights, positions),
    covariates: model.covariates.map(covariate => takeValues(covariate, positions)),
  };
}

export function selectModelGenes(model: CountModel, genes: Int32Array): CountModel {
  return {
    ...model,
    columns: takeValues(model.columns, genes),
    rates: model.rates.map(rates => takeValues(rates, genes)),
  };
}
