import { median } from 'd3-array';

const ROBUST_ITERATIONS = 3;

/** The tricube-weighted line's value at `x[pointIndex]`, or `y[pointIndex]` if all weights are 0. */
function fitLocalLine(
  x: ArrayLike<number>,
  y: ArrayLike<number>,
  robustness: Float64Array,
  pointIndex: number,
  left: number,
  right: number,
): number {
  const radius = Math.max(x[pointIndex] - x[left], x[right] - x[pointIndex]);
  const weights: number[] = [];
  for (let j = left; j < x.length; j++) {
    const distance = Math.abs(x[j] - x[pointIndex]);
    if (distance > 0.999 * radius && x[j] > x[pointIndex]) break;
    const u = distance <= 0.001 * radius ? 0 : distance > 0.999 * radius ? 1 : distance / radius;
    const tricubeBase = 1 - u * u * u;
    weights.push(tricubeBase * tricubeBase * tricubeBase * robustness[j]);
  }
  const total = weights.reduce((a, b) => a + b, 0);
  if (total <= 0) return y[pointIndex];
  const computeWeightedMean = (term: (j: number) => number): number =>
    weights.reduce((sum, weight, k) => sum + weight * term(left + k), 0) / total;
  const center = computeWeightedMean(j => x[j]);
  const variance = computeWeightedMean(j => (x[j] - center) ** 2);
  const hasSlope = radius > 0 && Math.sqrt(variance) > 0.001 * (x[x.length - 1] - x[0]);
  const leverage = hasSlope ? (x[pointIndex] - center) / variance : 0;
  return computeWeightedMean(j => y[j] * (1 + leverage * (x[j] - center)));
}

function smoothOnce(
  x: ArrayLike<number>,
  y: ArrayLike<number>,
  neighborCount: number,
  robustness: Float64Array,
): Float64Array {
  const n = x.length;
  // Points within this distance of the last fitted one are interpolated.
  const delta = 0.01 * (x[n - 1] - x[0]);
  const fitted = new Float64Array(n);
  for (let i = 0, last = -1, left = 0; last < n - 1;) {
    while (left + neighborCount < n && x[i] - x[left] > x[left + neighborCount] - x[i]) left++;
    fitted[i] = fitLocalLine(x, y, robustness, i, left, left + neighborCount - 1);
    for (let j = last + 1; j < i; j++) {
      const fraction = (x[j] - x[last]) / (x[i] - x[last]);
      fitted[j] = fraction * fitted[i] + (1 - fraction) * fitted[last];
    }
    last = i;
    const interpolationLimit = x[last] + delta;
    for (i++; i < n && x[i] <= interpolationLimit; i++)
      if (x[i] === x[last]) fitted[i] = fitted[last++];
    i = Math.max(last + 1, i - 1);
  }
  return fitted;
}

/** Cleveland's robust locally weighted regression, with R's defaults. `x` must be sorted. */
export function fitLowess(x: ArrayLike<number>, y: ArrayLike<number>, span: number): Float64Array {
  const n = x.length;
  if (n < 2) return Float64Array.from(y);
  const neighborCount = Math.max(2, Math.min(n, Math.floor(span * n + 1e-7)));
  let fitted = smoothOnce(x, y, neighborCount, new Float64Array(n).fill(1));
  for (let iteration = 0; iteration < ROBUST_ITERATIONS; iteration++) {
    const residuals = fitted.map((fit, i) => Math.abs(y[i] - fit));
    const limit = 6 * median(residuals)!;
    if (limit <= (1e-7 * residuals.reduce((a, b) => a + b)) / n) break;
    const robustness = residuals.map(residual => {
      const u = residual / limit;
      return u <= 0.001 ? 1 : u <= 0.999 ? (1 - u * u) ** 2 : 0;
    });
    fitted = smoothOnce(x, y, neighborCount, robustness);
  }
  return fitted;
}
