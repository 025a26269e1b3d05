/**
 * A design matrix with one intercept for each block of samples (a donor, in a paired design), and
 * dense columns for the condition and the covariates.
 */
export interface DesignMatrix {
  /** Each sample's block. */
  readonly blocks: Int32Array;
  readonly blockCount: number;
  /** Samples by dense columns, row-major. */
  readonly columns: Float64Array;
  readonly columnCount: number;
}

/** The number of coefficients of `design`. */
export function countCoefficients({ blockCount, columnCount }: DesignMatrix): number {
  return blockCount + columnCount;
}

/**
 * Weighted least squares on a fixed design. The block intercepts are eliminated by centering the
 * dense columns within each block, so the cost does not grow with the number of donors.
 */
export class WeightedLeastSquares {
  /** The coefficients of the dense columns, from the last `solve`. */
  readonly coefficients: Float64Array;
  private readonly weights: Float64Array;
  private readonly blockWeights: Float64Array;
  private readonly blockMeans: Float64Array;
  private readonly centered: Float64Array;
  /** The lower Cholesky factor of the weighted Gram matrix of `centered`. */
  private readonly cholesky: Float64Array;
  private readonly scratch: Float64Array;

  /** `ridge` is added to the diagonal of the Gram matrix. */
  constructor(
    private readonly design: DesignMatrix,
    private readonly ridge: number,
  ) {
    const { blocks, blockCount, columnCount } = design;
    this.coefficients = new Float64Array(columnCount);
    this.weights = new Float64Array(blocks.length);
    this.blockWeights = new Float64Array(blockCount);
    this.blockMeans = new Float64Array(blockCount * Math.max(columnCount, 1));
    this.centered = new Float64Array(blocks.length * columnCount);
    this.cholesky = new Float64Array(columnCount * columnCount);
    this.scratch = new Float64Array(columnCount);
  }

  /** Factorizes the design for `sampleWeights`. The other methods use the last factorization. */
  setWeights(sampleWeights: Float64Array): void {
    const { blocks, columns, columnCount: n } = this.design;
    const { weights, blockWeights, blockMeans, centered, cholesky } = this;
    weights.set(sampleWeights);
    blockWeights.fill(0);
    blockMeans.fill(0);
    cholesky.fill(0);
    for (let i = 0; i < blocks.length; i++) {
      blockWeights[blocks[i]] += weights[i];
      for (let j = 0; j < n; j++) blockMeans[blocks[i] * n + j] += weights[i] * columns[i * n + j];
    }
    for (let i = 0; i < blocks.length; i++) {
      for (let j = 0; j < n; j++) {
        const value = columns[i * n + j] - blockMeans[blocks[i] * n + j] / blockWeights[blocks[i]];
        centered[i * n + j] = value;
        for (let k = 0; k <= j; k++)
          cholesky[j * n + k] += weights[i] * value * centered[i * n + k];
      }
    }
    for (let j = 0; j < n; j++) {
      for (let k = 0; k <= j; k++) {
        let value = cholesky[j * n + k];
        for (let l = 0; l < k; l++) value -= cholesky[j * n + l] * cholesky[k * n + l];
        cholesky[j * n + k] =
          j === k ? Math.sqrt(Math.max(value, 0) + this.ridge) : value / cholesky[k * n + k];
      }
    }
  }

  /** Regresses `response` on the design, and writes the fitted values to `fitted`. */
  solve(response: Float64Array, fitted: Float64Array): void {
    const { blocks, columnCount: n } = this.design;
    const { weights, blockWeights, blockMeans, centered, cholesky, coefficients } = this;
    blockMeans.fill(0);
    coefficients.fill(0);
    for (let i = 0; i < blocks.length; i++) {
      const weighted = weights[i] * response[i];
      blockMeans[blocks[i]] += weighted;
      for (let j = 0; j < n; j++) coefficients[j] += weighted * centered[i * n + j];
    }
    this.substituteForward(coefficients);
    for (let j = n - 1; j >= 0; j--) {
      for (let k = j + 1; k < n; k++) coefficients[j] -= cholesky[k * n + j] * coefficients[k];
      coefficients[j] /= cholesky[j * n + j];
    }
    for (let i = 0; i < blocks.length; i++) {
      let value = blockMeans[blocks[i]] / blockWeights[blocks[i]];
      for (let j = 0; j < n; j++) value += centered[i * n + j] * coefficients[j];
      fitted[i] = value;
    }
  }

  /** The diagonal entry of the hat matrix for `sample`. */
  computeLeverage(sample: number): number {
    const { blocks, columnCount: n } = this.design;
    for (let j = 0; j < n; j++) this.scratch[j] = this.centered[sample * n + j];
    const squaredNorm = this.substituteForward(this.scratch);
    return this.weights[sample] * (1 / this.blockWeights[blocks[sample]] + squaredNorm);
  }

  /** The variance of a dense column's coefficient, if the weights are inverse variances. */
  computeVariance(column: number): number {
    this.scratch.fill(0)[column] = 1;
    return this.substituteForward(this.scratch);
  }

  /** Replaces `vector` by the Cholesky factor's inverse times it. Returns its new squared norm. */
  private substituteForward(vector: Float64Array): number {
    const n = vector.length;
    let squaredNorm = 0;
    for (let j = 0; j < n; j++) {
      let value = vector[j];
      for (let k = 0; k < j; k++) value -= this.cholesky[j * n + k] * vector[k];
      vector[j] = value /= this.cholesky[j * n + j];
      squaredNorm += value * value;
    }
    return squaredNorm;
  }
}
