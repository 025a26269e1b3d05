import gammaln from '@stdlib/math-base-special-gammaln';
import { exp } from '../kernels/math';

function computeLogBinomial(n: number, k: number): number {
  return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1);
}

/** P(X >= `overlap`) for an `overlap` above the mean, where the terms of the sum decrease. */
function sumDecreasingTail(
  overlap: number,
  populationSize: number,
  successCount: number,
  sampleSize: number,
): number {
  const failureCount = populationSize - successCount;
  let sum = 0;
  for (let k = overlap, term = 1; term > sum * Number.EPSILON; k++) {
    sum += term;
    term *=
      ((successCount - k) * (sampleSize - k)) / ((k + 1) * (failureCount - sampleSize + k + 1));
  }
  const logFirst =
    computeLogBinomial(successCount, overlap) +
    computeLogBinomial(failureCount, sampleSize - overlap) -
    computeLogBinomial(populationSize, sampleSize);
  return sum * exp(logFirst);
}

/** P(X >= `overlap`), where X counts the successes in a sample drawn without replacement. */
export function computeHypergeometricTail(
  overlap: number,
  populationSize: number,
  successCount: number,
  sampleSize: number,
): number {
  if (overlap <= Math.max(0, successCount + sampleSize - populationSize)) return 1;
  if (overlap > Math.min(successCount, sampleSize)) return 0;
  return overlap * populationSize > successCount * sampleSize
    ? sumDecreasingTail(overlap, populationSize, successCount, sampleSize)
    : 1 -
        sumDecreasingTail(
          sampleSize - overlap + 1,
          populationSize,
          populationSize - successCount,
          sampleSize,
        );
}
