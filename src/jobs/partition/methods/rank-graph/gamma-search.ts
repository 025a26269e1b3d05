import { getMetacellCount } from '../../partitioner';
import { listMembers } from './metacell-counts';

export interface GammaSearch {
  readonly gamma: number;
  /** The first value and the bounds of a parameter with which the metacell size increases. */
  readonly initial: number;
  readonly min: number;
  readonly max: number;
  /** The accepted relative error of the metacell count. */
  readonly tolerance: number;
}

const MAX_TRIALS = 8;

/**
 * Searches for a parameter at which `computeLabels` reaches `gamma`, and returns the closest trial.
 * It scales the parameter by the error until the target is bracketed, and then bisects.
 */
export function searchGamma(
  { gamma, initial, min, max, tolerance }: GammaSearch,
  computeLabels: (parameter: number) => Int32Array,
): { parameter: number; labels: Int32Array } {
  const trials: { parameter: number; labels: Int32Array; error: number }[] = [];
  let [lower, upper, requested] = [0, Infinity, initial];
  while (trials.length < MAX_TRIALS) {
    const parameter = Math.max(min, Math.min(max, requested));
    if (trials.some(trial => trial.parameter === parameter)) break;
    const labels = computeLabels(parameter);
    const expectedCount = getMetacellCount(labels.filter(label => label >= 0).length, gamma);
    const ratio = listMembers(labels).length / expectedCount;
    const error = Math.max(ratio, 1 / ratio) - 1;
    trials.push({ parameter, labels, error });
    if (error <= tolerance) break;
    // A trial that assigns no cell has too few edges, so it counts as too many metacells.
    const factor = ratio || 2;
    if (factor > 1) lower = parameter;
    else upper = parameter;
    requested = lower > 0 && upper < Infinity ? Math.sqrt(lower * upper) : parameter * factor;
  }
  return trials.reduce((best, trial) => (trial.error < best.error ? trial : best));
}
