// Expected values are [effect, ciLow, ciHigh, pValue] from statsmodels 0.15 and SciPy 1.18.
import { range } from '../../matrix/csr';
import { createDonorModel } from '../donor-model';
import { type CoefficientTest, createLinearModel, UNTESTED } from '../linear-model';

const y = [1.2, 0.7, 2.9, 3.3, 2.1, 4.4, 0.3, 1.9, 2.2, 5.1, 1.1, 2.8];
const x = y.map((_, row) => row % 2);
const c = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8];
const age = [30, 41, 52, 38, 66, 47].flatMap(value => [value, value]);
const ones = y.map(() => 1);

function splitRows(rowsPerDonor: number): Int32Array[] {
  return Array.from({ length: y.length / rowsPerDonor }, (_, donor) =>
    range(donor * rowsPerDonor, (donor + 1) * rowsPerDonor),
  );
}

function expectTest({ effect, ciLow, ciHigh, pValue }: CoefficientTest, expected: number[]) {
  expect([effect, ciLow, ciHigh, pValue]).toEqual(expected.map(value => expect.closeTo(value, 8)));
}

it('matches ols("y ~ x + c"), and drops an aliased covariate', () => {
  const model = createLinearModel(x, [ones, c, c.map(value => 2 * value - 1)]);
  expectTest(model.testResponse(y), [1.2907051282, -0.4409748238, 3.0223850802, 0.1260558329]);
});

it('matches ttest_rel for a binary predictor within donors', () => {
  const model = createDonorModel({ predictor: x, covariates: [age], donorRows: splitRows(2) });
  expect([model.isPaired, model.donorCount]).toEqual([true, 6]);
  expectTest(model.testResponse(y), [1.4, 0.0892553059, 2.7107446941, 0.0405202052]);
});

it('matches ols("y ~ x + c + C(donor)")', () => {
  const model = createDonorModel({ predictor: x, covariates: [c], donorRows: splitRows(2) });
  expectTest(model.testResponse(y), [1.2903614458, -0.1664141125, 2.7471370041, 0.06974547]);
});

it('matches ols("y ~ age + c") on donor means', () => {
  const model = createDonorModel({ predictor: age, covariates: [c], donorRows: splitRows(2) });
  expect(model.isPaired).toBe(false);
  expectTest(model.testResponse(y), [0.0821794295, -0.0261552466, 0.1905141056, 0.0946674964]);
});

it('matches ttest_1samp on the slopes of a continuous predictor', () => {
  const model = createDonorModel({ predictor: c, covariates: [], donorRows: splitRows(4) });
  expectTest(model.testResponse(y), [0.1178867102, -1.0396224258, 1.2753958463, 0.7040255959]);
});

it('treats an integer weight as repeated rows', () => {
  const donorRows = splitRows(4);
  const weights = y.map((_, row) => (row % 4 === 1 ? 2 : 1));
  const repeated = donorRows.map(rows => Int32Array.of(...rows, rows[1]));
  const design = { predictor: x, covariates: [] };
  expectTest(
    createDonorModel({ ...design, donorRows, weights }).testResponse(y),
    Object.values(createDonorModel({ ...design, donorRows: repeated }).testResponse(y)),
  );
});

it.each([
  ['within donors', x],
  ['between donors', age],
])('does not test a predictor that a covariate determines %s', (_, predictor) => {
  const covariates = [predictor.map(value => 3 - value)];
  const model = createDonorModel({ predictor, covariates, donorRows: splitRows(2) });
  expect([model.isAliased, model.testResponse(y)]).toEqual([true, UNTESTED]);
});

it('does not test two donors, or a constant response', () => {
  const design = { predictor: age, covariates: [] };
  const twoDonors = createDonorModel({ ...design, donorRows: splitRows(2).slice(0, 2) });
  expect(twoDonors.testResponse(y)).toEqual(UNTESTED);
  const sixDonors = createDonorModel({ ...design, donorRows: splitRows(2) });
  expect(sixDonors.testResponse(y.map(() => 0.1))).toEqual(UNTESTED);
});
