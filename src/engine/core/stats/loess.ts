import { bisectRight } from 'd3-array';
import { range } from '../matrix/csr';

/** R's default: a cell of the tree holds at most this fraction of a neighborhood. */
const MAX_CELL_FRACTION = 0.2;

/** The value and slope at `center` of the tricube-weighted quadratic through its nearest points. */
function fitLocalQuadratic(
  x: Float64Array,
  y: Float64Array,
  neighborCount: number,
  center: number,
): number[] {
  let start = 0;
  while (start + neighborCount < x.length && x[start + neighborCount] - center < center - x[start])
    start++;
  const radius = Math.max(center - x[start], x[start + neighborCount - 1] - center) || 1;
  // The weighted sums of the powers of u, and of those times y.
  let [m0, m1, m2, m3, m4, t0, t1, t2] = [0, 0, 0, 0, 0, 0, 0, 0];
  for (let i = start; i < start + neighborCount; i++) {
    const u = (x[i] - center) / radius;
    const tricubeBase = 1 - Math.abs(u * u * u);
    // The lower bound keeps the fit defined when every neighbor lies at distance `radius`.
    const weight = Math.max(tricubeBase * tricubeBase * tricubeBase, 1e-12);
    const square = weight * u * u;
    m0 += weight;
    m1 += weight * u;
    m2 += square;
    m3 += square * u;
    m4 += square * u * u;
    t0 += weight * y[i];
    t1 += weight * u * y[i];
    t2 += square * y[i];
  }
  // Eliminate in the order constant, line, square, and drop a term that ties leave undetermined.
  const a = m2 - (m1 * m1) / m0;
  const b = m3 - (m1 * m2) / m0;
  const r1 = t1 - (m1 * t0) / m0;
  const tolerance = 1e-9 * m0;
  if (a <= tolerance) return [t0 / m0, 0];
  const c = m4 - (m2 * m2) / m0 - (b * b) / a;
  const square = c <= tolerance ? 0 : (t2 - (m2 * t0) / m0 - (b * r1) / a) / c;
  const slope = (r1 - b * square) / a;
  return [(t0 - m1 * slope - m2 * square) / m0, slope / radius];
}

/** The recursive median cuts of sorted `x[first..last]` that leave at most `maxCellSize` points in a cell. */
function findMedianCuts(
  x: Float64Array,
  first: number,
  last: number,
  maxCellSize: number,
): number[] {
  if (last - first < maxCellSize || x[first] === x[last]) return [];
  const middle = (first + last) >> 1;
  // Tied points stay together: cut at the nearest change of value.
  for (let offset = 0; ; offset = offset > 0 ? -offset : 1 - offset) {
    const i = middle + offset;
    if (i < first || i >= last || x[i] === x[i + 1]) continue;
    return [
      ...findMedianCuts(x, first, i, maxCellSize),
      (x[i] + x[i + 1]) / 2,
      ...findMedianCuts(x, i + 1, last, maxCellSize),
    ];
  }
}

/**
 * Fitted values of local quadratic regression, as R's `loess` gives them: exact at the vertices of
 * a tree of median cuts, and by cubic interpolation between.
 */
export function fitLoess(x: Float64Array, y: Float64Array, span: number): Float64Array {
  const order = range(0, x.length).sort((i, j) => x[i] - x[j] || y[i] - y[j]);
  const xs = new Float64Array(order).map(i => x[i]);
  const ys = new Float64Array(order).map(i => y[i]);
  const n = x.length;
  // A quadratic would overfit fewer than 10 points.
  const neighborCount = Math.min(n, Math.max(Math.floor(n * span), 10));
  const margin = 0.005 * (xs[n - 1] - xs[0] || 1);
  const inner = findMedianCuts(
    xs,
    0,
    n - 1,
    Math.max(1, Math.floor(neighborCount * MAX_CELL_FRACTION)),
  );
  const vertices = [xs[0] - margin, ...inner, xs[n - 1] + margin];
  const fits = vertices.map(vertex => fitLocalQuadratic(xs, ys, neighborCount, vertex));
  return x.map(value => {
    const cell = bisectRight(inner, value);
    const width = vertices[cell + 1] - vertices[cell];
    const u = (value - vertices[cell]) / width;
    const v = 1 - u;
    const [left, leftSlope] = fits[cell];
    const [right, rightSlope] = fits[cell + 1];
    return (
      v * v * ((1 + 2 * u) * left + u * width * leftSlope) +
      u * u * ((1 + 2 * v) * right - v * width * rightSlope)
    );
  });
}
