/** Sorts, filters, formats and selects the rows of a table. */
import type { CellValue, Table } from '../../engine/declaration/table';

type Column = ArrayLike<CellValue>;

const collator = new Intl.Collator(undefined, { numeric: true });

export function isNumeric(column: Column): boolean {
  return typeof column[0] === 'number';
}

/** The row indices in the order of `column`. Missing values are last in both directions. */
export function sortRows(column: Column, isDescending: boolean): number[] {
  const sign = isDescending ? -1 : 1;
  const isMissing = (value: CellValue): number => Number(value === null || Number.isNaN(value));
  const compare = isNumeric(column)
    ? (a: CellValue, b: CellValue) => (a as number) - (b as number)
    : (a: CellValue, b: CellValue) => collator.compare(`${a}`, `${b}`);
  return Array.from(column, (_, row) => row).sort(
    (i, j) => isMissing(column[i]) - isMissing(column[j]) || sign * compare(column[i], column[j]),
  );
}

/** Matches the rows in which a word of a text column starts with `query`, ignoring case. */
export function createRowFilter(columns: Column[], query: string): (row: number) => boolean {
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])${RegExp.escape(query)}`, 'iu');
  const textColumns = columns.filter(column => !isNumeric(column));
  return row =>
    textColumns.some(({ [row]: text }) => typeof text === 'string' && pattern.test(text));
}

export function formatNumber(value: number, isInteger = Number.isInteger(value)): string {
  if (Number.isNaN(value)) return '';
  if (isInteger || Math.abs(value) >= 1000) return Math.round(value).toLocaleString();
  return value !== 0 && Math.abs(value) < 0.001 ? value.toExponential(1) : value.toFixed(3);
}

/** Returns the text of a row. All numbers of a column that has fractions get decimals. */
export function createColumnFormatter(column: Column): (row: number) => string {
  if (!isNumeric(column)) return row => String(column[row] ?? '');
  const numbers = column as Float64Array;
  const isInteger = numbers.every(value => Number.isInteger(value) || Number.isNaN(value));
  return row => formatNumber(numbers[row], isInteger);
}

/** The text values of `row` by column name, which figures interpret as a selection. */
export function getRowSelection({ columns }: Table, row: number): Record<string, string> {
  return Object.fromEntries(
    columns.flatMap(({ name, values: { [row]: value } }) =>
      typeof value === 'string' ? [[name, value]] : [],
    ),
  );
}

/** The first row that equals `selection` in every column that it names, or -1. */
export function findSelectedRow({ columns, rowCount }: Table, selection: object): number {
  const values = new Map(Object.entries(selection));
  const linked = columns.filter(({ name }) => values.has(name));
  if (linked.length === 0) return -1;
  const isMatch = (row: number): boolean =>
    linked.every(column => column.values[row] === values.get(column.name));
  return Array(rowCount).keys().find(isMatch) ?? -1;
}
