// The value of a cell output under our MIME type.
//
// The format version changes only if an existing field changes its name or meaning. A new field is
// optional and a new kind has a new name, so neither changes it: a reader drops unknown fields and
// reports unknown kinds.
import * as v from 'valibot';
import * as f from './fields';
import type { Figure, FigureKind } from './figure';

export const FORMAT_VERSION = 1;
const MAX_FIGURES = 100;

export class FigureError extends Error {
  override readonly name = 'FigureError';
}

export interface CellOutput {
  readonly summary: string;
  readonly notes: string[];
  readonly figures: Figure[];
}

const sentence = f.truncatedString(5000);
const textFormat = f.record({ summary: sentence, notes: f.list(sentence, 1000) });
const versionFormat = f.record({ version: f.integer });
const figuresFormat = f.record({
  figures: f.list(v.looseObject({ kind: f.string }, 'is missing'), MAX_FIGURES),
});

/** Parses `stored`, or throws a FigureError that names the invalid field under `name`. */
function parseStored<Data>(format: f.Format<Data>, stored: unknown, name: string): Data {
  const { success, output, issues } = v.safeParse(format, stored, { abortEarly: true });
  if (success) return output;
  const path = [name, v.getDotPath(issues[0])].filter(Boolean).join('.');
  throw new FigureError(`${path} ${issues[0].message}`);
}

export function serializeCellOutput(output: CellOutput): object {
  return {
    version: FORMAT_VERSION,
    ...(f.serialize(textFormat, output) as object),
    figures: output.figures.map(({ kind, data }) => ({
      kind: kind.name,
      ...(f.serialize(kind.format, data) as object),
    })),
  };
}

/** Validates `stored` and drops undeclared fields. Throws a FigureError if it is invalid. */
export function parseCellOutput(
  stored: unknown,
  kinds: ReadonlyMap<string, FigureKind>,
): CellOutput {
  const { version } = parseStored(versionFormat, stored, 'output');
  if (version !== FORMAT_VERSION) {
    throw new FigureError(`it has format version ${version}, which needs a newer metacell-lab`);
  }
  const { summary, notes } = parseStored(textFormat, stored, 'output');
  const figures = parseStored(figuresFormat, stored, 'output').figures.flatMap(figure => {
    const kind = kinds.get(figure.kind);
    if (kind) return kind.create(parseStored(kind.format, figure, kind.name));
    notes.push(`The figure "${figure.kind}" needs a newer metacell-lab.`);
    return [];
  });
  return { summary, notes, figures };
}
