import tCdf from '@stdlib/stats-base-dists-t-cdf';

/** A column is aliased if its residual has less than this fraction of its sum of squares. */
const ALIAS_TOLERANCE = 1e-14;
const CONFIDENCE_LEVEL = 0.95;

/** One regression coefficient, with its 95% confidence interval and two-sided t-test. */
export interface CoefficientTest {
  readonly effect: number;
  readonly ciLow: number;
  readonly ciHigh: number;
  readonly pValue: number;
}

export const UNTESTED: CoefficientTest = { effect: NaN, ciLow: NaN, ciHigh: NaN, pValue: NaN };

/** A fixed design whose predictor can be tested against any response. */
export interface LinearModel {
  /** Whether the predictor is a linear combination of the covariates. */
  readonly isAliased: boolean;
  readonly degreesOfFreedom: number;
  /** Returns `UNTESTED` if the predictor is aliased or `degreesOfFreedom` is 0. */
  testResponse(response: ArrayLike<number>): CoefficientTest;
}

/**
 * The t quantile of the confidence interval, by bisection. The quantile function of stdlib reads an
 * environment variable when it is loaded, which the Deno host does not permit.
 */
export function computeCriticalValue(degreesOfFreedom: number): number {
  let [low, high] = [0, 16];
  while (high - low > 1e-11) {
    const middle = (low + high) / 2;
    if (2 * tCdf(-middle, degreesOfFreedom) > 1 - CONFIDENCE_LEVEL) low = middle;
    else high = middle;
  }
  return high;
}

function computeInnerProduct(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** The least-squares residuals of `values` on an orthonormal `basis`. */
export function computeResiduals(
  values: ArrayLike<number>,
  basis: readonly Float64Array[],
): Float64Array {
  const residuals = Float64Array.from(values);
  for (const vector of basis) {
    const coefficient = computeInnerProduct(residuals, vector);
    for (let i = 0; i < residuals.length; i++) residuals[i] -= coefficient * vector[i];
  }
  return residuals;
}

/** The component of `column` that is orthogonal to `basis`, or null if `column` is aliased. */
function orthogonalizeColumn(
  column: ArrayLike<number>,
  basis: readonly Float64Array[],
): Float64Array | null {
  // The second projection removes the rounding error of the first.
  const residuals = computeResiduals(computeResiduals(column, basis), basis);
  const minSquares = ALIAS_TOLERANCE * computeInnerProduct(column, column);
  return computeInnerProduct(residuals, residuals) > minSquares ? residuals : null;
}

/** An orthonormal basis of the span of `columns`, by Gram-Schmidt. Aliased columns are dropped. */
export function createOrthonormalBasis(columns: readonly ArrayLike<number>[]): Float64Array[] {
  const basis: Float64Array[] = [];
  for (const column of columns) {
    const residuals = orthogonalizeColumn(column, basis);
    if (!residuals) continue;
    const norm = Math.sqrt(computeInnerProduct(residuals, residuals));
    basis.push(residuals.map(value => value / norm));
  }
  return basis;
}

/**
 * Ordinary least squares of a response on `predictor` and `covariates`. No intercept is added:
 * pass a column of ones as a covariate, or as the predictor of a one-sample test.
 */
export function createLinearModel(
  predictor: ArrayLike<number>,
  covariates: readonly ArrayLike<number>[],
): LinearModel {
  const basis = createOrthonormalBasis(covariates);
  const adjusted = orthogonalizeColumn(predictor, basis);
  const degreesOfFreedom = Math.max(predictor.length - basis.length - 1, 0);
  if (!adjusted || degreesOfFreedom === 0) {
    return { isAliased: !adjusted, degreesOfFreedom, testResponse: () => UNTESTED };
  }
  const predictorSquares = computeInnerProduct(adjusted, adjusted);
  const criticalValue = computeCriticalValue(degreesOfFreedom);
  const testResponse = (response: ArrayLike<number>): CoefficientTest => {
    const partial = orthogonalizeColumn(response, basis);
    // The covariates explain the response exactly, so only rounding error would be tested.
    if (!partial) return UNTESTED;
    const effect = computeInnerProduct(partial, adjusted) / predictorSquares;
    const residuals = partial.map((value, i) => value - effect * adjusted[i]);
    const residualVariance = computeInnerProduct(residuals, residuals) / degreesOfFreedom;
    const standardError = Math.sqrt(residualVariance / predictorSquares);
    const margin = criticalValue * standardError;
    const pValue = 2 * tCdf(-Math.abs(effect / standardError), degreesOfFreedom);
    return { effect, ciLow: effect - margin, ciHigh: effect + margin, pValue };
  };
  return { isAliased: false, degreesOfFreedom, testResponse };
}
