import { csvFormatRows } from 'd3-dsv';

/** A spreadsheet evaluates a field that matches this as a formula, unless it is a number. */
const FORMULA = /^(?:\s*[=+\-@]|[\t\r])/;

function formatCell(value: string | number | boolean | null): string {
  if (typeof value !== 'string') return value === null || Number.isNaN(value) ? '' : String(value);
  return FORMULA.test(value) && Number.isNaN(Number(value)) ? `'${value}` : value;
}

/** Formats `columns` as CSV. A formula gets a leading apostrophe, and NaN is an empty field. */
export function formatCsv(
  columns: [name: string, values: ArrayLike<string | number | boolean | null>][],
): string {
  const rows = Array.from(columns[0]?.[1] ?? [], (_, row) =>
    columns.map(([, values]) => values[row]),
  );
  return `${csvFormatRows([columns.map(([name]) => name), ...rows].map(row => row.map(formatCell)))}\n`;
}
