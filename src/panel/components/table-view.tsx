import type { TranslationBundle } from '@jupyterlab/translation';
import { type ReactElement, useEffect, useMemo, useState } from 'react';
import type { Table, TableColumn } from '../../engine/declaration/table';
import { downloadFile, formatCsv } from '../../figures';
import { Action } from './controls';
import {
  createColumnFormatter,
  createRowFilter,
  formatNumber,
  isNumeric,
  sortRows,
} from './table-rows';

const PAGE_ROW_COUNT = 10;
/** A column of CSS colors with this name is drawn as a swatch in the first column. */
const COLOR_COLUMN = 'colour';

interface SortOrder {
  readonly column: string;
  readonly isDescending: boolean;
}

interface TableViewProps {
  readonly table: Table;
  /** The columns that only the CSV file includes. */
  readonly hiddenColumns?: readonly string[];
  readonly initialOrder?: SortOrder;
  readonly selectedRow?: number;
  readonly onSelect?: (row: number) => void;
  readonly trans: TranslationBundle;
}

function saveCsv({ name, columns }: Table): void {
  const text = formatCsv(columns.map(({ name, values }) => [name, values]));
  downloadFile(`${name}.csv`, new Blob([text], { type: 'text/csv' }));
}

function getAlignment({ values }: TableColumn): string | undefined {
  return isNumeric(values) ? 'mcl-mod-number' : undefined;
}

/** A sortable, searchable and paginated table. It opens the page of `selectedRow`. */
export function TableView(props: TableViewProps): ReactElement {
  const { table, hiddenColumns = [], selectedRow = -1, onSelect, trans } = props;
  const title = trans.__(table.label);
  const colors = table.columns.find(({ name }) => name === COLOR_COLUMN)?.values;
  const columns = table.columns.filter(
    ({ name }) => ![COLOR_COLUMN, ...hiddenColumns].includes(name),
  );
  const formatters = useMemo(
    () => columns.map(({ values }) => createColumnFormatter(values)),
    [table],
  );
  const [query, setQuery] = useState('');
  const [order, setOrder] = useState(props.initialOrder);
  const [requestedPage, setPage] = useState(0);
  const sortedRows = useMemo(() => {
    const values = columns.find(({ name }) => name === order?.column)?.values;
    return values ? sortRows(values, order!.isDescending) : [...Array(table.rowCount).keys()];
  }, [table, order]);
  const rows = useMemo(() => {
    const values = columns.map(column => column.values);
    return query.trim() ? sortedRows.filter(createRowFilter(values, query.trim())) : sortedRows;
  }, [sortedRows, query]);
  useEffect(() => {
    if (selectedRow < 0) return;
    const isFilteredOut = !rows.includes(selectedRow);
    if (isFilteredOut) setQuery('');
    setPage(Math.floor((isFilteredOut ? sortedRows : rows).indexOf(selectedRow) / PAGE_ROW_COUNT));
  }, [selectedRow]);

  const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_ROW_COUNT) - 1);
  const page = Math.min(Math.max(requestedPage, 0), lastPage);
  const offset = page * PAGE_ROW_COUNT;
  const visibleRows = rows.slice(offset, offset + PAGE_ROW_COUNT);
  const getDirection = (name: string) =>
    order?.column !== name ? undefined : order.isDescending ? 'descending' : 'ascending';
  const sortByColumn = (column: string): void => {
    setOrder({ column, isDescending: getDirection(column) === 'ascending' });
    setPage(0);
  };

  return (
    <section className="mcl-Table" aria-label={title}>
      <div className="mcl-Table-head">
        <h3>{title}</h3>
        {table.rowCount > PAGE_ROW_COUNT && (
          <>
            <input
              className="mcl-Control"
              type="search"
              aria-label={trans.__('Search %1', title)}
              placeholder={trans.__('Search')}
              value={query}
              onChange={event => {
                setQuery(event.target.value);
                setPage(0);
              }}
            />
            <span className="mcl-Hint">
              {rows.length > 0
                ? trans.__(
                    '%1–%2 of %3',
                    offset + 1,
                    offset + visibleRows.length,
                    formatNumber(rows.length),
                  )
                : trans.__('No match')}
            </span>
            <Action
              aria-label={trans.__('Previous page')}
              disabled={page === 0}
              onClick={() => setPage(page - 1)}
            >
              ‹
            </Action>
            <Action
              aria-label={trans.__('Next page')}
              disabled={page === lastPage}
              onClick={() => setPage(page + 1)}
            >
              ›
            </Action>
          </>
        )}
        <Action title={trans.__('Save all rows and columns as CSV')} onClick={() => saveCsv(table)}>
          CSV
        </Action>
      </div>
      <div className="mcl-Table-body">
        <table>
          <thead>
            <tr>
              {columns.map(column => (
                <th
                  key={column.name}
                  className={getAlignment(column)}
                  aria-sort={getDirection(column.name)}
                >
                  <button
                    type="button"
                    title={trans.__(column.help)}
                    onClick={() => sortByColumn(column.name)}
                  >
                    {column.name}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {visibleRows.map(row => (
              <tr
                key={row}
                aria-current={row === selectedRow}
                onClick={onSelect && (() => onSelect(row))}
              >
                {columns.map((column, index) => {
                  const text = formatters[index](row);
                  return (
                    <td key={column.name} className={getAlignment(column)} title={text}>
                      {index === 0 && colors && (
                        <i className="mcl-Swatch" style={{ backgroundColor: `${colors[row]}` }} />
                      )}
                      {onSelect && index === 0 ? (
                        <button type="button">{text || row}</button>
                      ) : (
                        text
                      )}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
