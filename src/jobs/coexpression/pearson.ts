// The page also runs this file, so it uses no WebAssembly.

/** The correlation of two points is always ±1, so at least three are required. */
export const MIN_OBSERVATIONS = 3;

/** Whether `scatter`, the sum of squared deviations, exceeds the rounding error of `squares`. */
export function hasVariance(scatter: number, squares: number, observations: number): boolean {
  return observations >= MIN_OBSERVATIONS && scatter > 1e-12 * squares;
}

/** Observations by genes, row-major. */
export interface DenseExpression {
  readonly genes: number;
  readonly values: Float32Array;
}

/**
 * Genes centered and scaled to length 1, so that a dot product is a correlation. Both dimensions are
 * zero-padded to a multiple of four, as the kernels require.
 */
export interface UnitVectors {
  /** For each vector, its index among the requested genes. A constant gene has no vector. */
  readonly geneIndices: number[];
  readonly width: number;
  readonly values: Float32Array;
}

const padToFour = (length: number) => 4 * Math.ceil(length / 4);

export function createUnitVectors(
  { genes, values }: DenseExpression,
  rows: Int32Array,
  columns: Int32Array,
): UnitVectors {
  const width = padToFour(rows.length);
  const vectors = new Float32Array(padToFour(columns.length) * width);
  const geneIndices: number[] = [];
  columns.forEach((column, geneIndex) => {
    const vector = vectors.subarray(geneIndices.length * width).subarray(0, rows.length);
    let total = 0;
    for (let i = 0; i < rows.length; i++) total += vector[i] = values[rows[i] * genes + column];
    const mean = total / rows.length;
    let scatter = 0;
    for (let i = 0; i < rows.length; i++) scatter += (vector[i] - mean) ** 2;
    const isVariable = hasVariance(scatter, scatter + total * mean, rows.length);
    const scale = isVariable ? 1 / Math.sqrt(scatter) : 0;
    for (let i = 0; i < rows.length; i++) vector[i] = (vector[i] - mean) * scale;
    if (isVariable) geneIndices.push(geneIndex);
  });
  return { geneIndices, width, values: vectors.subarray(0, padToFour(geneIndices.length) * width) };
}

/** The genes-by-genes matrix whose entries for the varying genes are `product(i, j)`, with j < i. */
export function createCorrelationMatrix(
  genes: number,
  varying: readonly number[],
  product: (i: number, j: number) => number,
): Float32Array {
  const matrix = new Float32Array(genes * genes).fill(NaN);
  varying.forEach((a, i) => {
    matrix[a * genes + a] = 1;
    for (let j = 0; j < i; j++) {
      const b = varying[j];
      matrix[a * genes + b] = matrix[b * genes + a] = Math.max(-1, Math.min(1, product(i, j)));
    }
  });
  return matrix;
}

function computeDotProduct(values: Float32Array, a: number, b: number, width: number): number {
  let total = 0;
  for (const end = a + width; a < end; a += 4, b += 4) {
    const low = values[a] * values[b] + values[a + 1] * values[b + 1];
    total += low + (values[a + 2] * values[b + 2] + values[a + 3] * values[b + 3]);
  }
  return total;
}

/** The correlations of all the genes over the given rows. */
export function correlateGenes(expression: DenseExpression, rows: Int32Array): Float32Array {
  const columns = new Int32Array(expression.genes).map((_, gene) => gene);
  const { geneIndices, width, values } = createUnitVectors(expression, rows, columns);
  return createCorrelationMatrix(expression.genes, geneIndices, (i, j) =>
    computeDotProduct(values, i * width, j * width, width),
  );
}

/** The mean correlation over all pairs, in linear time: |Σu|² = g + g (g - 1) r. */
export function computeMeanCorrelation({ geneIndices, width, values }: UnitVectors): number {
  const genes = geneIndices.length;
  if (genes < 2) return NaN;
  const total = new Float64Array(width);
  for (let gene = 0; gene < genes; gene++) {
    for (let i = 0; i < width; i++) total[i] += values[gene * width + i];
  }
  return (total.reduce((squares, x) => squares + x * x, 0) - genes) / (genes * (genes - 1));
}

export function selectSubmatrix(
  { genes, values }: DenseExpression,
  rows: Int32Array,
  columns: Int32Array,
): DenseExpression {
  const submatrix = new Float32Array(rows.length * columns.length);
  let next = 0;
  for (const row of rows)
    for (const column of columns) submatrix[next++] = values[row * genes + column];
  return { genes: columns.length, values: submatrix };
}
