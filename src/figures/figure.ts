import type { Drawing, RenderContext } from './drawing';
import type { Format } from './fields';

/** A type of figure: its stored format and its drawing. A job's view lists the kinds it defines. */
export interface FigureKind<Data = unknown> {
  /** The identifier in saved notebooks and in `save_figure(figure=)`. It never changes. */
  readonly name: string;
  /** A short title for a tab. The default is `name`, capitalized. */
  readonly label?: string;
  /** The width in a two-column grid. "flexible" is "full" unless a half column is free. */
  readonly layout: 'half' | 'full' | 'flexible';
  readonly format: Format<Data>;
  draw(data: Data, context: RenderContext): Drawing;
  create(data: Data): Figure<Data>;
}

/** Downsampled numbers and text, with the kind that draws them. */
export interface Figure<Data = unknown> {
  readonly kind: FigureKind<Data>;
  readonly data: Data;
}

export function defineFigureKind<Data>(
  definition: Omit<FigureKind<Data>, 'create'>,
): FigureKind<Data> {
  const kind: FigureKind<Data> = { ...definition, create: data => ({ kind, data }) };
  return kind;
}

export function drawFigure({ kind, data }: Figure, context: RenderContext): Drawing {
  return kind.draw(data, context);
}

export interface GridItem {
  readonly figure: Figure;
  /** Whether the figure spans both columns. */
  readonly wide: boolean;
}

/** Arranges `figures` in the rows of a two-column grid, keeping their order. */
export function arrangeInRows(figures: readonly Figure[]): GridItem[][] {
  const rows: GridItem[][] = [];
  for (const figure of figures) {
    const lastRow = rows.at(-1);
    const hasFreeColumn = lastRow?.length === 1 && !lastRow[0].wide;
    const { layout } = figure.kind;
    if (hasFreeColumn && layout !== 'full') lastRow.push({ figure, wide: false });
    else rows.push([{ figure, wide: layout !== 'half' }]);
  }
  return rows;
}
