// Rows (cells or metacells) of one donor are not independent replicates. Each model here reduces
// every donor to one number, and fits a linear model to those numbers.
import { median, sum } from 'd3-array';
import { createLinearModel, type LinearModel } from './linear-model';

/** A donor's slope is too noisy if its predictor has under this fraction of the median variance. */
const MIN_RELATIVE_VARIANCE = 0.01;

export interface DonorDesign {
  /** One value for each row. It must be finite in the rows of `donorRows`. */
  readonly predictor: ArrayLike<number>;
  /** Numeric or indicator columns, in the layout of `predictor`. */
  readonly covariates: readonly ArrayLike<number>[];
  /** The row indices of each donor. No list is empty. */
  readonly donorRows: readonly Int32Array[];
  /** Positive row weights in a donor's mean or slope. The default is 1. */
  readonly weights?: ArrayLike<number>;
}

/** `testResponse` takes one value for each row. */
export interface DonorModel extends LinearModel {
  /** Whether the predictor is compared within donors instead of between them. */
  readonly isPaired: boolean;
  /** The number of donors that enter the test. */
  readonly donorCount: number;
}

/** The weighted mean of `values` in `rows`. It is exact if those values are equal. */
export function computeRowMean(
  values: ArrayLike<number>,
  rows: Int32Array,
  weights?: ArrayLike<number>,
): number {
  const first = values[rows[0]];
  let [total, totalWeight] = [0, 0];
  for (const row of rows) {
    const weight = weights?.[row] ?? 1;
    total += weight * (values[row] - first);
    totalWeight += weight;
  }
  return first + total / totalWeight;
}

/** The weighted sum of products of the deviations of `x` and `y` from their means in `rows`. */
function computeScatter(
  x: ArrayLike<number>,
  y: ArrayLike<number>,
  rows: Int32Array,
  weights?: ArrayLike<number>,
): number {
  const [meanX, meanY] = [computeRowMean(x, rows, weights), computeRowMean(y, rows, weights)];
  let total = 0;
  for (const row of rows) total += (weights?.[row] ?? 1) * (x[row] - meanX) * (y[row] - meanY);
  return total;
}

/**
 * The donors within which `predictor` is compared, or null for a comparison between donors. A
 * paired design needs variation within at least half of the donors. A predictor of more than two
 * values must also have most of its variance within donors, because a donor's attribute, such as
 * age, varies slightly between metacells that include cells of other donors.
 */
export function selectPairedDonors(
  predictor: ArrayLike<number>,
  donorRows: readonly Int32Array[],
): Int32Array[] | null {
  const scatters = donorRows.map(rows => computeScatter(predictor, predictor, rows));
  const variances = scatters.map((scatter, donor) => scatter / donorRows[donor].length);
  const positive = variances.filter(variance => variance > 0);
  if (positive.length < Math.max(2, donorRows.length / 2)) return null;
  const allRows = Int32Array.from(donorRows.flatMap(rows => [...rows]));
  const isBinary = new Set(Array.from(allRows, row => predictor[row])).size === 2;
  if (!isBinary && sum(scatters) <= computeScatter(predictor, predictor, allRows) / 2) return null;
  const minVariance = isBinary ? 0 : MIN_RELATIVE_VARIANCE * median(positive)!;
  return donorRows.filter((_, donor) => variances[donor] > minVariance);
}

/**
 * Tests `predictor` with donors as the replicates.
 *
 * Between donors, the donor means of the response are regressed on those of the predictor and the
 * covariates. Within donors, each donor's slope of the response on the predictor is regressed on
 * its slopes of the covariates, and the intercept is tested. For a binary predictor that equals a
 * model with donor fixed effects, and without covariates the paired t-test.
 */
export function createDonorModel(design: DonorDesign): DonorModel {
  const { predictor, covariates, donorRows, weights } = design;
  const pairedRows = selectPairedDonors(predictor, donorRows);
  const scatters = pairedRows?.map(rows => computeScatter(predictor, predictor, rows, weights));
  const reduceRows = (values: ArrayLike<number>): number[] =>
    pairedRows?.map(
      (rows, donor) => computeScatter(predictor, values, rows, weights) / scatters![donor],
    ) ?? donorRows.map(rows => computeRowMean(values, rows, weights));
  const donorCount = (pairedRows ?? donorRows).length;
  const intercept = pairedRows ? [] : [new Float64Array(donorCount).fill(1)];
  const model = createLinearModel(reduceRows(predictor), [
    ...intercept,
    ...covariates.map(reduceRows),
  ]);
  return {
    ...model,
    isPaired: pairedRows !== null,
    donorCount,
    testResponse: response => model.testResponse(reduceRows(response)),
  };
}
