import type { Annotation } from '../../engine/core/matrix/factor';
import { formatInteger, formatPercent } from '../../engine/text';

/** The cells that dropping dubious metacells removes, with one row per level of each annotation. */
export interface LossTable {
  readonly column: string[];
  readonly level: string[];
  readonly n_cells: Int32Array;
  readonly n_dropped: Int32Array;
  readonly fraction_dropped: Float64Array;
}

const MAX_LISTED_LEVELS = 5;

/**
 * Counts the assigned and the dropped cells of each level. Within an annotation, the rows are in
 * descending order of `fraction_dropped`.
 *
 * @param membership Each cell's metacell, or -1.
 * @param sizes The number of single cells in each row, if the rows are already metacells.
 */
export function computeDropLoss(
  annotations: readonly Annotation[],
  membership: Int32Array,
  isDropped: (metacell: number) => boolean,
  sizes: Int32Array | null = null,
): LossTable {
  const rows = annotations.flatMap(({ column, labels }) => {
    const losses = labels.levels.map(level => ({ column, level, total: 0, dropped: 0 }));
    membership.forEach((metacell, cell) => {
      if (metacell < 0 || labels.codes[cell] < 0) return;
      const [loss, size] = [losses[labels.codes[cell]], sizes?.[cell] ?? 1];
      loss.total += size;
      if (isDropped(metacell)) loss.dropped += size;
    });
    return losses
      .filter(({ total }) => total > 0)
      .toSorted((a, b) => b.dropped / b.total - a.dropped / a.total);
  });
  return {
    column: rows.map(row => row.column),
    level: rows.map(row => row.level),
    n_cells: Int32Array.from(rows, row => row.total),
    n_dropped: Int32Array.from(rows, row => row.dropped),
    fraction_dropped: Float64Array.from(rows, row => row.dropped / row.total),
  };
}

/** Returns a note for each annotation, with the levels that lose the most and the least. */
export function describeDropLoss(loss: LossTable): string[] {
  const formatRow = (row: number) =>
    `${loss.level[row]} ${formatPercent(loss.fraction_dropped[row])}`;
  return [...Map.groupBy(loss.column.keys(), row => loss.column[row])]
    .filter(([, rows]) => loss.n_dropped[rows[0]] > 0)
    .map(([column, rows]) => {
      const omittedCount = rows.length - MAX_LISTED_LEVELS - 1;
      const parts = rows.map(formatRow);
      if (omittedCount > 0)
        parts.splice(MAX_LISTED_LEVELS, omittedCount, `${formatInteger(omittedCount)} more`);
      const depletedCount = rows.filter(row => loss.fraction_dropped[row] > 0.5).length;
      const warning =
        depletedCount > 0
          ? ` More than half is lost in ${formatInteger(depletedCount)} of ${formatInteger(rows.length)} levels.`
          : '';
      return `Cells dropped by ${column}: ${parts.join(', ')}.${warning}`;
    });
}
