/**
 * Ascending ranks from 1, with tied values given the mean of their ranks. Spearman correlations call
 * it once for each gene, so it uses the native typed-array sort instead of a general library.
 */
export function computeAverageRanks(values: ArrayLike<number>): Float64Array {
  const sorted = Float64Array.from(values).sort();
  const countBelow = (value: number, orEqual: boolean): number => {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (sorted[middle] < value || (orEqual && sorted[middle] === value)) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return Float64Array.from(values).map(v => (countBelow(v, false) + countBelow(v, true) + 1) / 2);
}
