import { type ReactElement, useId, useState } from 'react';

interface SliderProps {
  readonly label: string;
  readonly help: string;
  readonly stops: readonly number[];
  readonly value: number;
  readonly onChange: (value: number) => void;
}

/** A slider over `stops` and its initial `value`. */
export function Slider({ label, help, stops, value, onChange }: SliderProps): ReactElement {
  const id = useId();
  const [initialValue] = useState(value);
  const values = [...new Set([...stops, initialValue, value])].sort((a, b) => a - b);
  return (
    <div className="mcl-Slider" title={help}>
      <label htmlFor={id}>{label}</label>
      <input
        id={id}
        type="range"
        max={values.length - 1}
        value={values.indexOf(value)}
        aria-valuetext={String(value)}
        onChange={event => onChange(values[event.target.valueAsNumber])}
      />
      <span aria-hidden="true">{value}</span>
    </div>
  );
}
