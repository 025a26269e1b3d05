import { createTables, listBestMethods } from '../tables';

function rankScores(scores: Record<string, number[]>) {
  const methods = Object.entries(scores).map(([name, values]) => ({
    name,
    reason: '',
    runs: values.map((score, seed) => ({ score, dub_rate: score, seed })),
  }));
  return createTables(methods).ranks;
}

test('a difference within the variation over seeds is a tie', () => {
  const ranks = rankScores({ a: [0.6, 0.62, 0.64], b: [0.61, 0.63, 0.65], c: [0.5, 0.51, 0.52] });
  expect(listBestMethods(ranks, 'score')).toEqual(['b', 'a']);
  expect(listBestMethods(ranks, 'dub_rate')).toEqual(['c']);
  // scipy.stats.ttest_ind gives 0.5734 for a against b.
  expect(ranks.p_value[1]).toBeCloseTo(0.5734, 4);
});

test('a best method with a large variance does not tie with a clearly worse one', () => {
  const ranks = rankScores({ a: [9, 25, 41], b: [21, 23, 25], c: [3, 4, 5] });
  expect(listBestMethods(ranks, 'score')).toEqual(['a', 'b']);
});

test.each([[[0.5]], [[0.5, 0.5]]])('constant values %j tie only if they are equal', values => {
  const ranks = rankScores({ a: values, b: values, c: values.map(() => 0.4), d: [NaN] });
  expect(listBestMethods(ranks, 'score')).toEqual(['a', 'b']);
  expect(ranks.method).not.toContain('d');
});
