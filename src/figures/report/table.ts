import type { CellValue, Table, TableColumn } from '../../engine/declaration/table';
import { formatCount, formatInteger } from '../../engine/text';
import { formatCsv } from '../csv';
import { escapeMarkup, formatSignificant } from '../text';
import { createDataUrl, renderDetails } from './html';

const MAX_SHOWN_ROWS = 100;
/** A table with more rows starts collapsed. */
const MAX_OPEN_ROWS = 20;
/** About 10 MB of CSV. */
const MAX_CSV_VALUES = 1_000_000;

function formatValue(value: CellValue): string {
  if (typeof value !== 'number') return escapeMarkup(String(value ?? ''));
  if (Number.isNaN(value)) return '';
  if (!Number.isFinite(value)) return String(value);
  return Number.isInteger(value) || Math.abs(value) >= 1000
    ? formatInteger(value)
    : formatSignificant(value, 4);
}

const getAlignment = ({ values }: TableColumn) =>
  typeof values[0] === 'number' ? ' class="number"' : '';

function renderCsvLink({ columns, rowCount }: Table, fileName: string): string {
  if (rowCount * columns.length > MAX_CSV_VALUES) return 'The table is too large to embed as CSV.';
  const csv = formatCsv(columns.map(({ name, values }) => [name, values]));
  const url = createDataUrl('text/csv;charset=utf-8', csv);
  return `<a download="${escapeMarkup(fileName)}" href="${url}">Download all rows as CSV</a>`;
}

/** Renders the first rows of `table`, and embeds all rows as the CSV file `fileName`. */
export function renderTable(table: Table, fileName: string): string {
  const { label, columns, rowCount } = table;
  const header = columns.map(
    column =>
      `<th scope="col"${getAlignment(column)} title="${escapeMarkup(column.help)}">${escapeMarkup(column.name)}</th>`,
  );
  const rows = Array.from({ length: Math.min(rowCount, MAX_SHOWN_ROWS) }, (_, row) => {
    const cells = columns.map(
      column => `<td${getAlignment(column)}>${formatValue(column.values[row])}</td>`,
    );
    return `<tr>${cells.join('')}</tr>`;
  });
  const truncation =
    rowCount > MAX_SHOWN_ROWS ? `The first ${MAX_SHOWN_ROWS} rows are shown. ` : '';
  return renderDetails(
    `${label} (${formatCount(rowCount, 'row')})`,
    `<div class="table" tabindex="0"><table><thead><tr>${header.join('')}</tr></thead>` +
      `<tbody>${rows.join('')}</tbody></table></div>` +
      `<p class="note">${truncation}${renderCsvLink(table, fileName)}</p>`,
    rowCount <= MAX_OPEN_ROWS,
  );
}
