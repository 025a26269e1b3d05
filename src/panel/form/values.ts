/** Conversions between the values of fields and those of options. */
import type { OptionSpec } from '../../engine/declaration/spec';
import type { OptionValue } from '../../session/protocol';
import type { FormValue } from './tokens';

/** Splits a typed or pasted list, and strips the brackets and quotes of Python and R syntax. */
export function splitList(text: string): string[] {
  return text
    .split(/[\s,;]+/)
    .map(entry => entry.replace(/^(?:c\(|[[("'])+|["')\]]+$/g, ''))
    .filter(Boolean);
}

/** Text that is not a number is returned unchanged, so that Python's validation reports it. */
function parseNumber(text: string): number | string {
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

/** Joins the choices of a joint value, as in "rna + atac". */
const JOINT_SEPARATOR = ' + ';

/** Each of `choices`, and then each combination of several, as the value of a field. */
export function listJointChoices(choices: readonly string[]): string[] {
  return choices
    .reduce<string[][]>(
      (subsets, choice) => [...subsets, [choice], ...subsets.map(subset => [...subset, choice])],
      [],
    )
    .sort((a, b) => a.length - b.length)
    .map(subset => subset.join(JOINT_SEPARATOR));
}

export function toOptionValue(option: OptionSpec, value: FormValue): OptionValue {
  const { type, form } = option;
  if (value === null || typeof value === 'boolean') return value;
  if (typeof value !== 'string') return value.length > 0 ? value : null;
  if (!value.trim()) return null;
  if (type === 'integer' || type === 'number') return parseNumber(value);
  if (type === 'numbers') return splitList(value).map(parseNumber) as number[];
  if (type === 'labels') return value.split(',').map(label => label.trim());
  if (type === 'text' || type === 'path') return value.trim();
  if (type === 'choice' && value.includes(JOINT_SEPARATOR)) {
    const choices = value.split(JOINT_SEPARATOR);
    return option.multiple ? choices : choices[0];
  }
  if (type !== 'object') return value;
  return form?.source === 'modules' ? { variable: value, column: 'module' } : { variable: value };
}

export function toFormValue({ type }: OptionSpec, value: OptionValue): FormValue {
  if (value === null) return null;
  if (type === 'numbers') return (value as number[]).join(' ');
  if (type === 'labels') return (value as string[]).join(', ');
  return typeof value === 'number' ? String(value) : (value as FormValue);
}

/** Whether a value of `option` can apply to another object. */
export function isPortable({ type, form }: OptionSpec): boolean {
  return /^(integer|numbers?|boolean|choices?|path)$/.test(type) && !form?.isDataDependent;
}
