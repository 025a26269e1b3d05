import type { ReactElement } from 'react';
import type { ControlIds } from './field';

interface SelectProps extends ControlIds {
  readonly value: string | null;
  readonly choices: readonly string[];
  /** The label of the null value. Without it, null cannot be selected. */
  readonly nullLabel?: string;
  readonly onChange: (value: string | null) => void;
}

/** A drop-down list. It also lists a `value` that is not among `choices`. */
export function Select({ value, choices, nullLabel, onChange, ...ids }: SelectProps): ReactElement {
  const listed = value === null || choices.includes(value) ? choices : [value, ...choices];
  return (
    <select
      {...ids}
      className="mcl-Control"
      value={value ?? ''}
      title={value ?? undefined}
      onChange={event => onChange(event.target.value || null)}
    >
      {(nullLabel !== undefined || value === null) && <option value="">{nullLabel}</option>}
      {listed.map((choice, index) => (
        <option key={index} value={choice}>
          {choice}
        </option>
      ))}
    </select>
  );
}
