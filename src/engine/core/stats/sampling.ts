import { exp, log, pow } from '../kernels/math';
import type { Random } from './random';

/** A gamma variate of scale 1, by Marsaglia and Tsang's method. */
export function sampleGamma(random: Random, shape: number): number {
  if (shape < 1) return sampleGamma(random, shape + 1) * pow(random.uniform(), 1 / shape);
  const d = shape - 1 / 3;
  for (;;) {
    const x = random.normal();
    const root = 1 + x / Math.sqrt(9 * d);
    const v = root * root * root;
    if (v > 0 && log(random.uniform()) < (x * x) / 2 + d - d * v + d * log(v)) return d * v;
  }
}

/** Up to this mean, inverting the CDF is faster than reducing the mean with gamma variates. */
const MAX_INVERTED_MEAN = 40;

/** A Poisson variate: the arrivals of a unit-rate process within `mean`. */
export function samplePoisson(random: Random, mean: number): number {
  let count = 0;
  while (mean > MAX_INVERTED_MEAN) {
    // Samples the time of an arrival eight standard deviations below `mean`, so `mean` stays positive.
    const arrivals = Math.max(1, Math.floor(mean - 8 * Math.sqrt(mean)));
    mean -= sampleGamma(random, arrivals);
    count += arrivals;
  }
  let remainingMass = random.uniform();
  // P(0) = exp(-mean) >= 1 - mean, so most draws at a small mean need no call to `exp`.
  if (remainingMass <= 1 - mean) return count;
  let k = 0;
  for (let probability = exp(-mean); remainingMass > probability && probability > 0;) {
    remainingMass -= probability;
    probability *= mean / ++k;
  }
  return count + k;
}
