import padjust from '@stdlib/stats-padjust';

/** Benjamini-Hochberg q-values. A NaN p-value marks an omitted test: it stays NaN and is not counted. */
export function adjustBenjaminiHochberg(pValues: ArrayLike<number>): Float64Array {
  const qValues = Float64Array.from(pValues);
  const testedIndices = [...qValues.keys()].filter(index => !Number.isNaN(qValues[index]));
  if (testedIndices.length === 0) return qValues;
  // A tail probability can exceed 1 by rounding, which `padjust` rejects.
  const tested = testedIndices.map(index => Math.min(qValues[index], 1));
  padjust(tested, 'bh').forEach((qValue, i) => (qValues[testedIndices[i]] = qValue));
  return qValues;
}
