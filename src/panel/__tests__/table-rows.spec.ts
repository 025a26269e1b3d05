import {
  createColumnFormatter,
  createRowFilter,
  findSelectedRow,
  formatNumber,
  getRowSelection,
  sortRows,
} from '../components/table-rows';

test('rows sort with missing values last, and labels in natural order', () => {
  const numbers = Float64Array.of(2, NaN, 10, 1);
  expect(sortRows(numbers, false)).toEqual([3, 0, 2, 1]);
  expect(sortRows(numbers, true)).toEqual([2, 0, 3, 1]);
  expect(sortRows([null, 'mc10', 'mc9', 'mc1'], false)).toEqual([3, 2, 1, 0]);
});

test('numbers are formatted with the same precision throughout a column', () => {
  expect([NaN, 0, 1.00456, 3e-7].map(value => formatNumber(value))).toEqual([
    '',
    '0',
    '1.005',
    '3.0e-7',
  ]);
  expect([0, 1, 2].map(createColumnFormatter([20, 18.5, 0]))).toEqual([
    '20.000',
    '18.500',
    '0.000',
  ]);
  expect([0, 1].map(createColumnFormatter(Float64Array.of(20, NaN)))).toEqual(['20', '']);
});

test('the filter matches the start of any word, and treats the query as plain text', () => {
  const columns = [['SPRED1', 'CD4', 'IL(1'], ['blue', 'dark red', null], Int32Array.of(1, 2, 3)];
  const findRows = (query: string) => [0, 1, 2].filter(createRowFilter(columns, query));
  expect(['red', 'cd', 'il(', '.', '2', 'null'].map(findRows)).toEqual([[1], [1], [2], [], [], []]);
});

test('a selection links to the first row that matches all of its columns', () => {
  const columns = Object.entries({ gene: ['A', 'B', 'B'], group: ['x', 'x', 'y'], p: [1, 2, 3] });
  const table: any = { rowCount: 3, columns: columns.map(([name, values]) => ({ name, values })) };
  expect(getRowSelection(table, 2)).toEqual({ gene: 'B', group: 'y' });
  const selections = [{ gene: 'B', row: 0 }, getRowSelection(table, 2), { gene: 'C' }, {}];
  expect(selections.map(selection => findSelectedRow(table, selection))).toEqual([1, 2, -1, -1]);
});
