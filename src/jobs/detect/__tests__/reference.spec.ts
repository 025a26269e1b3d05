import { csvParse } from 'd3-dsv';
import { existsSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { PooledNull } from '../pooled-null';

const REFERENCE_DIRECTORY = '../shared/reference/mcrigor';

(existsSync(REFERENCE_DIRECTORY) ? it : it.skip)(
  'gives R’s thresholds from R’s draws (needs ../shared)',
  () => {
    const rows = csvParse(
      gunzipSync(readFileSync(`${REFERENCE_DIRECTORY}/pbmc_detect_gamma20.csv.gz`)).toString(),
    );
    const draws = rows.flatMap(row =>
      Array.from({ length: 50 }, (_, i) => ({
        size: +row.size,
        mcdiv: +row[`T_rowperm${i + 1}`] / +row[`T_bothperm${i + 1}`],
      })),
    );
    const thresholds = new PooledNull('mcrigor', {
      size: Int32Array.from(draws, draw => draw.size),
      mcdiv: Float32Array.from(draws, draw => draw.mcdiv),
    }).computeThresholds(0.01);
    const expected = csvParse(
      readFileSync(`${REFERENCE_DIRECTORY}/pbmc_thresholds_gamma20.csv`, 'utf8'),
    );
    expect([...thresholds.keys()]).toEqual(expected.map(row => +row.size));
    for (const { size, thre } of expected) expect(thresholds.get(+size)).toBeCloseTo(+thre, 6);
  },
);

it('pools sizes within ten under the paper’s rule', () => {
  const nulls = { size: Int32Array.of(5, 15, 16), mcdiv: Float32Array.of(1, 2, 4) };
  expect([...new PooledNull('paper', nulls).computeThresholds(0.5).values()]).toEqual([1.5, 2, 3]);
});
