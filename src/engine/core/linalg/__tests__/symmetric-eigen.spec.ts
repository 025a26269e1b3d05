import { sum } from 'd3-array';
import { decomposeSymmetric } from '../symmetric-eigen';

it('matches numpy.linalg.eigvalsh, and returns the matching eigenvectors', () => {
  const rows = [
    [4, 1, 2, 0.5],
    [1, 3, 0, 1],
    [2, 0, 5, -1],
    [0.5, 1, -1, 2],
  ];
  const expected = [6.687074750041067, 4.373174376300639, 1.880551441876537, 1.0591994317817575];
  const { values, vectors } = decomposeSymmetric(Float64Array.from(rows.flat()), 4);
  expected.forEach((eigenvalue, rank) => {
    const vector = vectors.subarray(4 * rank, 4 * rank + 4);
    expect(values[rank]).toBeCloseTo(eigenvalue, 12);
    expect(sum(vector, entry => entry * entry)).toBeCloseTo(1, 12);
    rows.forEach((row, i) =>
      expect(sum(row, (entry, j) => entry * vector[j])).toBeCloseTo(eigenvalue * vector[i], 12),
    );
  });
});
