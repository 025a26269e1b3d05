import * as f from '../../../figures/fields';

const MAX_COLOR_LEVELS = 200;

const coloringFormat = f.record({
  name: f.string,
  type: f.oneOf('category', 'number', 'expression'),
  /** The value of each drawn cell and metacell. A category is a row of `levels`; -1 is missing. */
  cells: f.numbers,
  metacells: f.numbers,
  levels: f.table({ label: f.strings, color: f.colors }, MAX_COLOR_LEVELS),
  /** The ends of the color scale, and whether some values exceed `high`. */
  low: f.number,
  high: f.number,
  isClipped: f.boolean,
});

export const embeddingFormat = f.record(
  {
    name: f.string,
    cells: f.table({ x: f.numbers, y: f.numbers }),
    metacells: f.table({
      label: f.strings,
      x: f.numbers,
      y: f.numbers,
      size: f.integers,
      verdict: f.integers,
    }),
    totalCells: f.integer,
    totalMetacells: f.integer,
    coloring: f.optional(coloringFormat),
  },
  ({ cells, metacells, coloring }) =>
    !coloring ||
    (coloring.cells.length === cells.x.length && coloring.metacells.length === metacells.x.length),
);

export type ColoringData = f.Infer<typeof coloringFormat>;
export type EmbeddingData = f.Infer<typeof embeddingFormat>;
