// The valibot schemas from which the stored formats of figures are composed. Parsing a stored
// value validates it and drops undeclared fields. `serialize` is the inverse.
import * as v from 'valibot';
import { truncateText } from './text';

export type Format<Data> = v.GenericSchema<unknown, Data>;
export type Infer<F extends Format<unknown>> = v.InferOutput<F>;
type Entries = Record<string, Format<unknown>>;
type InferRecord<E extends Entries> = v.InferOutput<v.ObjectSchema<E, undefined>>;

// Both limits exceed what is ever written. They bound the time to draw a corrupted figure.
const MAX_ROWS = 50_000;
const MAX_MAGNITUDE = 1e15;

/** The serializers of the formats whose stored value differs from their parsed value. */
const serializers = new WeakMap<object, (value: never) => unknown>();

function withSerializer<Data>(format: Format<Data>, write: (value: Data) => unknown): Format<Data> {
  serializers.set(format, write);
  return format;
}

/** Converts `value` to the JSON that `format` parses. */
export function serialize<Data>(format: Format<Data>, value: Data): unknown {
  const write = serializers.get(format);
  return write ? write(value as never) : value;
}

export const boolean: Format<boolean> = v.boolean('is not a boolean');

/** A count or an index, where -1 means none. */
export const integer: Format<number> = v.pipe(
  v.number('is not a number'),
  v.integer('is not an integer'),
  v.minValue(-1, 'is out of range'),
  v.maxValue(MAX_MAGNITUDE, 'is out of range'),
);

/** A string that is truncated to `maxLength` when it is written and when it is read. */
export function truncatedString(maxLength: number): Format<string> {
  const truncate = (value: string): string => truncateText(value, maxLength);
  return withSerializer(v.pipe(v.string('is not a string'), v.transform(truncate)), truncate);
}

export const string = truncatedString(200);

/** Only "#rrggbb" is accepted, because an SVG paint can also be a URL. */
export const color: Format<string> = v.pipe(
  v.string('is not a color'),
  v.regex(/^#[\da-f]{6}$/i, 'is not a color'),
);

export function oneOf<const T extends string>(...choices: T[]): Format<T> {
  return v.picklist(choices, 'has an unknown value');
}

/**
 * Numbers stored as one space-separated string, because a notebook file puts each array item on
 * its own line. NaN is a missing value.
 */
function createNumberListFormat(
  round: (value: number) => string,
  maxLength: number,
): Format<Float64Array> {
  const isValid = (token: string) => Math.abs(Number(token)) <= MAX_MAGNITUDE || token === 'NaN';
  const toStored = (value: number) =>
    Math.abs(value) <= MAX_MAGNITUDE ? Number(round(value)) : NaN;
  return withSerializer<Float64Array>(
    v.pipe(
      v.string('is not a list of numbers'),
      v.transform(stored => (stored ? stored.split(' ', maxLength + 1) : [])),
      v.maxLength(maxLength, `has more than ${maxLength} values`),
      v.everyItem(isValid, 'contains a value that is not a number'),
      v.transform(tokens => Float64Array.from(tokens, Number)),
    ),
    values => Array.from(values, toStored).join(' '),
  );
}

export const integers = createNumberListFormat(value => value.toFixed(0), MAX_ROWS);
/** Four significant digits. */
export const numbers = createNumberListFormat(value => value.toPrecision(4), MAX_ROWS);
/** Six significant digits, for values with a small relative range. */
export const preciseNumbers = createNumberListFormat(value => value.toPrecision(6), MAX_ROWS);
/** Two decimals, for the values of a heatmap. */
export const hundredths = createNumberListFormat(value => value.toFixed(2), 10 * MAX_ROWS);

export const number = withSerializer<number>(
  v.pipe(
    numbers,
    v.transform(values => values[0] ?? NaN),
  ),
  value => serialize(numbers, Float64Array.of(value)),
);

export function list<T>(item: Format<T>, maxLength: number, minLength = 0): Format<T[]> {
  return withSerializer<T[]>(
    v.pipe(
      v.array(item, 'is not a list'),
      v.minLength(minLength, `has fewer than ${minLength} items`),
      v.maxLength(maxLength, `has more than ${maxLength} items`),
    ),
    values => values.map(value => serialize(item, value)),
  );
}

export const strings = list(string, MAX_ROWS);
export const colors = list(color, MAX_ROWS);

/** A field that saved outputs may lack. Every field added to a released kind must be optional. */
export function optional<T>(format: Format<T>): v.OptionalSchema<Format<T>, undefined> {
  const schema = v.optional(format);
  withSerializer<T | undefined>(schema, value =>
    value === undefined ? undefined : serialize(format, value),
  );
  return schema;
}

/** Named fields. `isConsistent` validates the constraints between them. */
export function record<E extends Entries>(
  entries: E,
  isConsistent: (value: InferRecord<E>) => boolean = () => true,
): Format<InferRecord<E>> {
  return withSerializer<InferRecord<E>>(
    v.pipe(v.object(entries, 'is missing'), v.check(isConsistent, 'has inconsistent fields')),
    value =>
      Object.fromEntries(
        Object.entries(entries).map(([name, format]) => [
          name,
          serialize(format, Reflect.get(value, name)),
        ]),
      ),
  );
}

/** Columns of equal length. */
export function table<E extends Record<string, Format<ArrayLike<unknown> | undefined>>>(
  columns: E,
  maxRows = MAX_ROWS,
): Format<InferRecord<E>> {
  return record(columns, value => {
    const present = Object.values<ArrayLike<unknown> | undefined>(value).filter(column => !!column);
    return present.every(({ length }) => length === present[0].length && length <= maxRows);
  });
}
