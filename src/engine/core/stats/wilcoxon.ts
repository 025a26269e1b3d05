import normalCdf from '@stdlib/stats-base-dists-normal-cdf';

/**
 * Wilcoxon's rank-sum test that `x` tends to exceed `y`: the normal approximation, corrected for
 * ties and continuity. It is NaN if either is empty.
 */
export function testRankSumGreater(x: Float32Array, y: Float32Array): number {
  if (x.length === 0 || y.length === 0) return NaN;
  const [a, b] = [x.slice().sort(), y.slice().sort()];
  let uStatistic = 0;
  let tieCorrection = 0;
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    const value = j === b.length || (i < a.length && a[i] < b[j]) ? a[i] : b[j];
    const [firstA, firstB] = [i, j];
    while (i < a.length && a[i] === value) i++;
    while (j < b.length && b[j] === value) j++;
    uStatistic += ((i - firstA) * (firstB + j)) / 2;
    const tieCount = i - firstA + j - firstB;
    tieCorrection += tieCount * (tieCount * tieCount - 1);
  }
  const n = a.length + b.length;
  const pairCount = a.length * b.length;
  const variance = (pairCount / 12) * (n + 1 - tieCorrection / (n * (n - 1)));
  return variance > 0
    ? normalCdf((pairCount / 2 + 0.5 - uStatistic) / Math.sqrt(variance), 0, 1)
    : 1;
}
