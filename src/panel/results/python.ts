/** Generates the Python code that reproduces a result. */
import type { JobOptions, OptionValue } from '../../session/protocol';
import { getSpec } from '../workflow';
import type { JobResult } from './tokens';

const LINE_WIDTH = 88;
/** Characters that JSON does not escape, but that break a line, or hide or reorder text. */
const INVISIBLE_CHARACTERS = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
/** How a stored result records an option whose value was a Python object, such as `<Series>`. */
const OBJECT_PLACEHOLDER = /^<\w+>$/;

function escapeCharacter(character: string): string {
  return `\\U${character.codePointAt(0)!.toString(16).padStart(8, '0')}`;
}

export function formatLiteral(value: OptionValue): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'number') return String(value);
  // Every escape that JSON writes has the same meaning in Python.
  if (typeof value === 'string') {
    return JSON.stringify(value).replace(INVISIBLE_CHARACTERS, escapeCharacter);
  }
  if (Symbol.iterator in value)
    return `[${Array.from<OptionValue>(value).map(formatLiteral).join(', ')}]`;
  return value.column ? `${value.variable}.var[${formatLiteral(value.column)}]` : value.variable;
}

/** Formats a recorded value. The user must replace `...` with the object that was not stored. */
function formatRecorded(value: OptionValue): string {
  const isObject = [value]
    .flat()
    .some(item =>
      typeof item === 'string' ? OBJECT_PLACEHOLDER.test(item) : item?.constructor === Object,
    );
  return isObject ? '...' : formatLiteral(value);
}

/** The code of `result`, or null if its input is unknown. It omits default values except `key`. */
export function formatCode(result: JobResult): string | null {
  const { call, host, job, key, hasOverwritten, variable } = result;
  if (!call) return null;
  const spec = getSpec(job);
  const options: JobOptions = {
    ...call.options,
    // The panel stores the result of a job that Python stores only on request.
    ...(key === job && { key_added: key }),
    ...(hasOverwritten && { overwrite: true }),
  };
  const keywords = Object.entries(spec.options).flatMap(([name, option]) => {
    const value = (host ? formatLiteral : formatRecorded)(options[name] ?? option.default);
    return value !== formatLiteral(option.default) || name === 'key' ? [`${name}=${value}`] : [];
  });
  const parts = [call.variable, ...keywords];
  const start = `${spec.outputKind ? `${variable} = ` : ''}ml.${job}(`;
  const line = `${start}${parts.join(', ')})`;
  if (line.length <= LINE_WIDTH) return line;
  return `${start}\n${parts.map(part => `    ${part},\n`).join('')})`;
}
