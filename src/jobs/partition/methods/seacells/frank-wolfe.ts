import type { SparseVector } from './sparse';

const STEPS = 50;
/** Step t has size 2 / (t + 2), so its vertex has the final weight (t + 1) / `TOTAL_WEIGHT`. */
const TOTAL_WEIGHT = (STEPS * (STEPS + 1)) / 2;

/** Minimizes xᵀ Q x - 2 hᵀ x over the simplex, restricted to at most `capacity` candidate items. */
export class FrankWolfe {
  /** Each item's index in `candidates`, or `capacity` if it is not a candidate. */
  readonly candidateIndices: Int32Array;
  readonly candidates: Int32Array;
  /** The vector h, by candidate index. `selectCandidates` fills it and `candidates`. */
  readonly linear: Float64Array;
  /** The objective value of the last `solve`. */
  objective = 0;
  private readonly weights: Int32Array;
  private readonly sums: Float64Array;
  private readonly columns: Float64Array[];

  constructor(
    itemCount: number,
    readonly capacity: number,
  ) {
    this.candidateIndices = new Int32Array(itemCount).fill(capacity);
    this.candidates = new Int32Array(capacity);
    this.linear = new Float64Array(capacity);
    this.weights = new Int32Array(capacity);
    this.sums = new Float64Array(capacity);
    this.columns = Array.from({ length: capacity }, () => new Float64Array(capacity + 1));
  }

  /**
   * `addColumn` adds an item's column of Q to `out`, by candidate index, and is called once for
   * each visited vertex. If `slack` is true, the origin is also a vertex, so x may sum to less than
   * 1.
   */
  solve(
    count: number,
    slack: boolean,
    addColumn: (item: number, out: Float64Array) => void,
  ): SparseVector {
    const { candidateIndices, candidates, linear, weights, sums, columns } = this;
    for (let index = 0; index < count; index++) {
      candidateIndices[candidates[index]] = index;
      weights[index] = sums[index] = 0;
    }
    let activeCount = 0;
    // One pass adds the last step's column and finds the next vertex.
    let [column, gain] = [columns[0], 0];
    for (let step = 0; step < STEPS; step++) {
      const cumulativeWeight = Math.max(1, (step * (step + 1)) / 2);
      let best = -1;
      let minGradient = slack ? 0 : Infinity;
      for (let index = 0; index < count; index++) {
        const gradient = (sums[index] += gain * column[index]) - cumulativeWeight * linear[index];
        if (gradient < minGradient) {
          minGradient = gradient;
          best = index;
        }
      }
      gain = best < 0 ? 0 : step + 1;
      if (best < 0) continue;
      column = columns[best];
      if (weights[best] === 0) {
        addColumn(candidates[best], column.fill(0, 0, count));
        activeCount++;
      }
      weights[best] += gain;
    }
    for (let index = 0; index < count; index++) sums[index] += gain * column[index];

    const solution = {
      indices: new Int32Array(activeCount),
      values: new Float32Array(activeCount),
    };
    this.objective = 0;
    for (let index = 0, k = 0; index < count; index++) {
      candidateIndices[candidates[index]] = this.capacity;
      if (weights[index] === 0) continue;
      const x = weights[index] / TOTAL_WEIGHT;
      this.objective += x * (sums[index] / TOTAL_WEIGHT - 2 * linear[index]);
      solution.indices[k] = candidates[index];
      solution.values[k++] = x;
    }
    return solution;
  }

  /**
   * Selects the items with the highest positive `scores` as candidates, and returns their count.
   */
  selectCandidates(items: Int32Array, itemCount: number, scores: Float64Array): number {
    const { candidates, linear, capacity } = this;
    let count = 0;
    for (let k = 0; k < itemCount; k++) {
      const score = scores[items[k]];
      if (score <= (count < capacity ? 0 : linear[capacity - 1])) continue;
      let index = count < capacity ? count++ : capacity - 1;
      for (; index > 0 && linear[index - 1] < score; index--) {
        linear[index] = linear[index - 1];
        candidates[index] = candidates[index - 1];
      }
      linear[index] = score;
      candidates[index] = items[k];
    }
    return count;
  }
}
