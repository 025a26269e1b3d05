import type { TranslationBundle } from '@jupyterlab/translation';
import { closeIcon } from '@jupyterlab/ui-components';
import type { ReactElement } from 'react';
import type { ControlIds } from './field';
import { Select } from './select';

/** A pasted list can have thousands of values. */
const MAX_VISIBLE_CHIPS = 24;

export interface ListProps extends ControlIds {
  readonly values: readonly string[];
  readonly onChange: (values: string[]) => void;
  readonly trans: TranslationBundle;
}

/** The selected `values`, each with a remove button, which moves the focus to the control `id`. */
export function Chips({ id, values, onChange, trans }: ListProps): ReactElement | null {
  if (values.length === 0) return null;
  const setValues = (remaining: string[]): void => {
    onChange(remaining);
    document.getElementById(id)?.focus();
  };
  return (
    <ul className="mcl-Chips">
      {values.slice(0, MAX_VISIBLE_CHIPS).map(value => (
        <li key={value} className="mcl-Chip">
          <span title={value}>{value}</span>
          <button
            type="button"
            aria-label={trans.__('Remove %1', value)}
            onClick={() => setValues(values.filter(other => other !== value))}
          >
            <closeIcon.react tag={null} />
          </button>
        </li>
      ))}
      {values.length > MAX_VISIBLE_CHIPS && (
        <li>{trans.__('and %1 more', values.length - MAX_VISIBLE_CHIPS)}</li>
      )}
      {values.length > 3 && (
        <li>
          <button type="button" className="mcl-Link" onClick={() => setValues([])}>
            {trans.__('Clear')}
          </button>
        </li>
      )}
    </ul>
  );
}

/** Selects any number of `choices`. */
export function MultiSelect(props: ListProps & { choices: readonly string[] }): ReactElement {
  const { id, values, choices, onChange, trans } = props;
  return (
    <>
      <Select
        id={id}
        aria-describedby={props['aria-describedby']}
        value={null}
        nullLabel={trans.__('Add…')}
        choices={choices.filter(choice => !values.includes(choice))}
        onChange={value => value !== null && onChange([...values, value])}
      />
      <Chips {...props} />
    </>
  );
}
