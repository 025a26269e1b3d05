import { type ReactElement, useState } from 'react';
import type { Selection } from '../../figures';
import { FigureGrid } from '../components/figure-grid';
import { findSelectedRow, getRowSelection } from '../components/table-rows';
import { TableView } from '../components/table-view';
import type { ResultProps } from '../page';
import { useFigures, useSelectionFigures, useTables } from '../results/content';

interface LinkedSelection {
  readonly output: object;
  readonly values: Selection;
  /** The clicked row, which its text values may not identify. */
  readonly source?: { readonly table: string; readonly row: number };
}

/** The figures and tables that a job declares. A selection key that names a column links them. */
export function GenericBody({
  model: { trans },
  result: { job, output },
}: ResultProps): ReactElement {
  const figures = useFigures(job, output);
  const tables = useTables(job, output).filter(({ rowCount }) => rowCount > 0);
  const [selection, setSelection] = useState<LinkedSelection>();
  const { values = {}, source } = selection?.output === output ? selection : {};
  const selectionFigures = useSelectionFigures(job, output, values);
  return (
    <>
      <FigureGrid
        figures={[...figures, ...selectionFigures]}
        selected={values}
        onSelect={values => setSelection({ output, values })}
        trans={trans}
      />
      {tables.map(table => (
        <TableView
          key={table.name}
          table={table}
          selectedRow={source?.table === table.name ? source.row : findSelectedRow(table, values)}
          onSelect={row =>
            setSelection({
              output,
              values: getRowSelection(table, row),
              source: { table: table.name, row },
            })
          }
          trans={trans}
        />
      ))}
    </>
  );
}
