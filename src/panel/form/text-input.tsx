import type { ReactElement } from 'react';
import type { ControlIds } from './field';

interface TextInputProps extends ControlIds {
  readonly value: string | null;
  readonly placeholder?: string;
  readonly onChange: (value: string) => void;
}

export function TextInput({ value, onChange, ...attributes }: TextInputProps): ReactElement {
  return (
    <input
      {...attributes}
      className="mcl-Control"
      autoComplete="off"
      spellCheck={false}
      value={value ?? ''}
      onChange={event => onChange(event.target.value)}
    />
  );
}
