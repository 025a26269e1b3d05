const LEARNING_RATE = 1e-3;
const WEIGHT_DECAY = 1e-2;
const MEAN_DECAY = 0.9;
const SQUARE_DECAY = 0.999;
const EPSILON = 1e-8;

/** The AdamW optimizer, with MetaQ's learning rate and weight decay. */
export class AdamOptimizer {
  private readonly means: Float32Array;
  private readonly squares: Float32Array;
  /** `MEAN_DECAY` and `SQUARE_DECAY` to the power of the step count. */
  private meanBias = 1;
  private squareBias = 1;

  constructor(parameterCount: number) {
    this.means = new Float32Array(parameterCount);
    this.squares = new Float32Array(parameterCount);
  }

  updateParameters(parameters: Float32Array, gradient: Float32Array): void {
    const { means, squares } = this;
    const correction = Math.sqrt(1 - (this.squareBias *= SQUARE_DECAY));
    const stepSize = (LEARNING_RATE * correction) / (1 - (this.meanBias *= MEAN_DECAY));
    for (let index = 0; index < parameters.length; index++) {
      const mean = MEAN_DECAY * means[index] + (1 - MEAN_DECAY) * gradient[index];
      const square = SQUARE_DECAY * squares[index] + (1 - SQUARE_DECAY) * gradient[index] ** 2;
      means[index] = mean;
      squares[index] = square;
      parameters[index] =
        parameters[index] * (1 - LEARNING_RATE * WEIGHT_DECAY) -
        (stepSize * mean) / (Math.sqrt(square) + EPSILON * correction);
    }
  }
}
