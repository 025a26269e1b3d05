import * as fc from 'fast-check';
import { formatCode, formatLiteral } from '../results/python';

/** Parses a Python string literal with the escapes that Python and JSON share, and `\U`. */
function parseLiteral(code: string): string {
  const json = code.replace(/\\U(\w{8})|\\./g, (escape, digits) =>
    digits ? JSON.stringify(String.fromCodePoint(parseInt(digits, 16))).slice(1, -1) : escape,
  );
  return JSON.parse(json);
}

test('any text becomes a literal on one line, without invisible characters', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), text => {
    const code = formatLiteral(`${text}"\n\u2028\u202e\\`);
    expect(code).not.toMatch(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u);
    expect(parseLiteral(code)).toBe(`${text}"\n\u2028\u202e\\`);
  });
  fc.assert(property, { seed: 1 });
});

function formatCall(job: string, variable: string, options: object, fields = {}) {
  return formatCode({ job, call: { job, variable, options }, host: 'browser', ...fields } as any);
}

test('a call omits default values except that of key', () => {
  const options = { key: 'metacell', rule: 'calibrated', cutoff: 0.05, seed: 0 };
  expect(formatCall('detect', "mdata['rna']", options)).toBe(
    `ml.detect(mdata['rna'], key="metacell", cutoff=0.05)`,
  );
});

test('a long call has one line for each argument, and refers to objects by name', () => {
  const options = {
    key: 'SEACell',
    genes: ['CD3E', 'MS4A1'],
    modules: { variable: 'pooled', column: 'module' },
  };
  expect(formatCall('coexpression', 'adata', options, { key: 'coexpression' }))
    .toBe(`ml.coexpression(
    adata,
    key="SEACell",
    genes=["CD3E", "MS4A1"],
    modules=pooled.var["module"],
    key_added="coexpression",
)`);
});

test('a call repeats a confirmed overwrite, and assigns a returned object', () => {
  const fields = { hasOverwritten: true, variable: 'metacells' };
  expect(formatCall('partition', 'adata', {}, fields)).toBe('ml.partition(adata, overwrite=True)');
  expect(formatCall('aggregate', 'adata', {}, fields)).toBe(
    'metacells = ml.aggregate(adata, key="metacell")',
  );
});

test('an object that a stored result did not record becomes an ellipsis', () => {
  expect(formatCall('preservation', 'mc', { test: '<AnnData>' }, { host: null })).toBe(
    'ml.preservation(mc, test=...)',
  );
});
