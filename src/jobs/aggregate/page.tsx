import { type ReactElement, useState } from 'react';
import { Action } from '../../panel/components/controls';
import { MultiSelect } from '../../panel/form/chips';
import { Field } from '../../panel/form/field';
import { TextInput } from '../../panel/form/text-input';
import type { JobPage, ResultProps } from '../../panel/page';
import { formatLiteral } from '../../panel/results/python';

/** Inserts and runs an `ml.transfer` cell. It computes nothing, so it is not a job. */
function TransferForm({ model, result }: ResultProps): ReactElement | null {
  const { host, objects, trans } = model;
  const [columns, setColumns] = useState<string[]>([]);
  const [prefix, setPrefix] = useState('');
  const metacells = objects.getObject(result.variable);
  const cells = metacells?.sourceVariable ?? result.call?.variable;
  if (!result.isStored || !metacells || !cells) return null;
  const transferColumns = (): void => {
    const keyword = prefix ? `, prefix=${formatLiteral(prefix)}` : '';
    host.insertCells([
      `ml.transfer(${metacells.variable}, ${cells}, ${formatLiteral(columns)}${keyword})`,
    ]);
    void host.runActiveCell();
  };
  return (
    <details className="mcl-Folded">
      <summary>{trans.__('Transfer to cells')}</summary>
      <Field
        label={trans.__('Columns')}
        help={trans.__('The obs columns of the metacells to copy to their cells.')}
      >
        {ids => (
          <MultiSelect
            {...ids}
            values={columns}
            choices={metacells.columns.map(({ name }) => name)}
            onChange={setColumns}
            trans={trans}
          />
        )}
      </Field>
      <Field
        label={trans.__('Prefix')}
        help={trans.__('A prefix for the new columns, if the cells have columns of these names.')}
      >
        {ids => <TextInput {...ids} value={prefix} onChange={setPrefix} />}
      </Field>
      <div className="mcl-Actions">
        <Action disabled={columns.length === 0} onClick={transferColumns}>
          {trans.__('Transfer')}
        </Action>
      </div>
    </details>
  );
}

export const aggregatePage: JobPage = { Actions: TransferForm };
