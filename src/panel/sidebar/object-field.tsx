import type { ReactElement } from 'react';
import { formatInteger } from '../../engine/text';
import { Notice } from '../components/controls';
import { Field } from '../form/field';
import { Select } from '../form/select';
import type { ModelProps } from '../page';

interface ObjectProps extends ModelProps {
  readonly variable: string | null;
}

interface ObjectFieldProps extends ObjectProps {
  readonly label: string;
  readonly help: string;
  readonly onChange: (variable: string) => void;
}

export function MissingObjectNotice({ model, variable }: ObjectProps): ReactElement | null {
  const { objects, trans } = model;
  if (variable === null || objects.variables?.includes(variable)) return null;
  return (
    <Notice severity="warning">
      {trans.__(
        'The kernel no longer holds %1. Run the cell that creates it, or select another object.',
        variable,
      )}
    </Notice>
  );
}

/** Selects one of the kernel's objects, and shows its shape. */
export function ObjectField({ label, help, onChange, ...props }: ObjectFieldProps): ReactElement {
  const { objects, trans } = props.model;
  const object = objects.getObject(props.variable);
  return (
    <>
      <Field label={label} help={help}>
        {ids => (
          <Select
            {...ids}
            value={props.variable}
            choices={objects.variables ?? []}
            onChange={variable => onChange(variable!)}
          />
        )}
      </Field>
      {object && (
        <p className="mcl-Hint">
          {trans.__(
            '%1 rows × %2 features',
            ...[object.rowCount, object.featureCount].map(formatInteger),
          )}
        </p>
      )}
      <MissingObjectNotice {...props} />
    </>
  );
}
