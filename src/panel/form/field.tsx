import { type ReactElement, type ReactNode, useId } from 'react';

/** The ids that associate a control with its label and its help text. */
export interface ControlIds {
  readonly id: string;
  readonly 'aria-describedby': string;
}

interface FieldProps {
  readonly label: string;
  readonly help: string;
  /** Whether the control spans the full width, below its label. */
  readonly wide?: boolean;
  readonly children: (ids: ControlIds) => ReactNode;
}

export function Field({ label, help, wide, children }: FieldProps): ReactElement {
  const id = useId();
  return (
    <div className={wide ? 'mcl-Field mcl-mod-wide' : 'mcl-Field'}>
      <label id={`${id}-label`} htmlFor={id} title={help}>
        {label}
      </label>
      {children({ id, 'aria-describedby': `${id}-help` })}
      <p id={`${id}-help`} className="mcl-Field-help">
        {help}
      </p>
    </div>
  );
}
