/** Descending eigenvalues, and their unit eigenvectors as the rows of a square matrix. */
export interface EigenDecomposition {
  readonly values: Float64Array;
  readonly vectors: Float64Array;
}

/** Replaces the rows from `first` on of `matrix` by (I - v vᵀ) times them. */
function reflectRows(matrix: Float64Array, n: number, first: number, v: Float64Array): void {
  const projection = new Float64Array(n);
  for (let i = first; i < n; i++) {
    for (let j = 0; j < n; j++) projection[j] += v[i] * matrix[i * n + j];
  }
  for (let i = first; i < n; i++) {
    for (let j = 0; j < n; j++) matrix[i * n + j] -= v[i] * projection[j];
  }
}

/** Householder's reduction: `q a qᵀ` is tridiagonal. It overwrites the upper triangle of `a`. */
function tridiagonalize(a: Float64Array, n: number) {
  const q = new Float64Array(n * n);
  for (let i = 0; i < n; i++) q[i * n + i] = 1;
  const offDiagonal = new Float64Array(n);
  const v = new Float64Array(n);
  const w = new Float64Array(n);
  for (let first = 1; first < n; first++) {
    let squares = 0;
    for (let i = first; i < n; i++) squares += (v[i] = a[(first - 1) * n + i]) * v[i];
    if (squares < 1e-200) continue;
    const norm = v[first] < 0 ? -Math.sqrt(squares) : Math.sqrt(squares);
    offDiagonal[first - 1] = -norm;
    v[first] += norm;
    const scale = 1 / Math.sqrt(norm * v[first]);
    for (let i = first; i < n; i++) v[i] *= scale;

    w.fill(0);
    for (let i = first; i < n; i++) {
      let sum = a[i * n + i] * v[i];
      for (let j = i + 1; j < n; j++) {
        sum += a[i * n + j] * v[j];
        w[j] += a[i * n + j] * v[i];
      }
      w[i] += sum;
    }
    let halfDotProduct = 0;
    for (let i = first; i < n; i++) halfDotProduct += (v[i] * w[i]) / 2;
    for (let i = first; i < n; i++) w[i] -= halfDotProduct * v[i];
    for (let i = first; i < n; i++) {
      for (let j = i; j < n; j++) a[i * n + j] -= v[i] * w[j] + w[i] * v[j];
    }
    reflectRows(q, n, first, v);
  }
  return { diagonal: Float64Array.from({ length: n }, (_, i) => a[i * n + i]), offDiagonal, q };
}

/** Applies a Givens rotation to rows `i` and `i + 1` of `q`. */
function rotateRows(q: Float64Array, n: number, i: number, cos: number, sin: number): void {
  for (let k = i * n; k < (i + 1) * n; k++) {
    const upper = q[k];
    q[k] = cos * upper + sin * q[k + n];
    q[k + n] = cos * q[k + n] - sin * upper;
  }
}

/** One implicit QR step with Wilkinson's shift, on rows `first` to `last` of a tridiagonal. */
function applyQrStep(
  d: Float64Array,
  e: Float64Array,
  q: Float64Array,
  first: number,
  last: number,
) {
  const half = (d[last - 1] - d[last]) / 2;
  const coupling = e[last - 1] * e[last - 1];
  const root = Math.sqrt(half * half + coupling);
  let x = d[first] - d[last] + coupling / (half < 0 ? half - root : half + root);
  let bulge = e[first];
  for (let i = first; i < last; i++) {
    const radius = Math.sqrt(x * x + bulge * bulge);
    const cos = radius > 0 ? x / radius : 1;
    const sin = radius > 0 ? bulge / radius : 0;
    if (i > first) e[i - 1] = radius;
    const rotated = sin * (d[i + 1] - d[i]) + 2 * cos * e[i];
    d[i] += sin * rotated;
    d[i + 1] -= sin * rotated;
    x = e[i] = cos * rotated - e[i];
    if (i + 1 < last) {
      bulge = sin * e[i + 1];
      e[i + 1] *= cos;
    }
    rotateRows(q, d.length, i, cos, sin);
  }
}

/** All eigenpairs of a symmetric `n` by `n` matrix, of which the upper triangle is read. */
export function decomposeSymmetric(matrix: Float64Array, n: number): EigenDecomposition {
  const { diagonal, offDiagonal, q } = tridiagonalize(matrix.slice(), n);
  const largest = diagonal.reduce(
    (maxNorm, d, i) => Math.max(maxNorm, Math.abs(d) + Math.abs(offDiagonal[i])),
    0,
  );
  const isCoupled = (i: number) => Math.abs(offDiagonal[i]) > Number.EPSILON * largest;
  for (let last = n - 1; last > 0;) {
    let first = last;
    while (first > 0 && isCoupled(first - 1)) first--;
    if (first === last) last--;
    else applyQrStep(diagonal, offDiagonal, q, first, last);
  }
  const order = Array.from(diagonal.keys()).sort((i, j) => diagonal[j] - diagonal[i] || i - j);
  const vectors = new Float64Array(n * n);
  order.forEach((row, rank) => vectors.set(q.subarray(row * n, (row + 1) * n), rank * n));
  return { values: Float64Array.from(order, row => diagonal[row]), vectors };
}
