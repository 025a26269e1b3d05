// Expected values come from SciPy 1.18 and statsmodels; each test names the call.
import { adjustBenjaminiHochberg } from '../fdr';
import { computeHypergeometricTail } from '../hypergeometric';
import { fitLine } from '../line';
import { fitLowess } from '../lowess';
import { computeAverageRanks } from '../ranks';
import { testRankSumGreater } from '../wilcoxon';

function expectClose(actual: ArrayLike<number>, expected: number[], digits = 12) {
  expect(Array.from(actual)).toEqual(expected.map(value => expect.closeTo(value, digits)));
}

it('matches scipy.stats.false_discovery_control, and omits NaN', () => {
  const qValues = adjustBenjaminiHochberg([0.01, 0.04, 0.03, 0.005, 0.9, 0.04, NaN]);
  expectClose(qValues.subarray(0, 6), [0.03, 0.048, 0.048, 0.03, 0.9, 0.048]);
  expect(qValues[6]).toBeNaN();
  expect([...adjustBenjaminiHochberg([NaN])]).toEqual([NaN]);
});

it.each([
  [5, 100, 20, 10, 0.025464546427043128],
  [1, 100, 20, 10, 0.9048837275692115],
  [40, 20000, 200, 300, 1.9882408278245844e-33],
  [3, 2000, 500, 40, 0.999067618755723],
])('matches scipy.stats.hypergeom.sf(%d - 1, %d, %d, %d)', (k, total, successes, draws, tail) => {
  expect(computeHypergeometricTail(k, total, successes, draws) / tail).toBeCloseTo(1, 9);
});

it('matches the asymptotic scipy.stats.mannwhitneyu with ties', () => {
  const [x, y] = [Float32Array.of(3, 5, 5, 8, 9, 12), Float32Array.of(1, 2, 3, 5, 6)];
  expect(testRankSumGreater(x, y)).toBeCloseTo(0.04823990175447919, 12);
});

it('matches scipy.stats.linregress', () => {
  const { slope, correlation } = fitLine([1, 2, 4, 7, 11], [2, 1, 5, 6, 13]);
  expectClose([slope, correlation], [1.1212121212121213, 0.964444686579764]);
});

it('matches scipy.stats.rankdata', () => {
  expect([...computeAverageRanks([3, 1, 3, -2, 7, 3])]).toEqual([4, 2, 4, 1, 6, 4]);
});

it('matches the lowess of statsmodels on data with an outlier', () => {
  const fitted = fitLowess([0, 1, 2, 3, 4, 5, 6, 7, 8, 9], [1, 3, 2, 5, 4, 20, 7, 6, 9, 11], 0.6);
  const expected = [
    1.26957, 2.18426, 3.12389, 3.78942, 4.77156, 5.51066, 6.26036, 7.4637, 9.0085, 10.68529,
  ];
  expectClose(fitted, expected, 4);
});
