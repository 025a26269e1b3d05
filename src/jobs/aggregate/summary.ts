import { formatCount, formatInteger } from '../../engine/text';
import type { AggregateOutput } from './types';

/** Returns the sentence about metacells that mix donors with a leading space, or "" for none. */
export function describeMixedDonors(mixedCount: number, metacellCount: number): string {
  return mixedCount > 0
    ? ` Donors are mixed in ${formatInteger(mixedCount)} of ${formatCount(metacellCount, 'metacell')}, which are therefore not replicates.`
    : '';
}

/** `dubiousCount` is null if the metacells have no verdicts. */
export function formatSummary(
  metacellCount: number,
  dubiousCount: number | null,
  cells: AggregateOutput['cells'],
): string {
  const parts = [
    `${formatCount(metacellCount, 'metacell')} from ${formatCount(cells.summed, 'cell')}`,
    dubiousCount !== null &&
      (cells.dubious > 0
        ? `${formatCount(dubiousCount, 'dubious metacell')} dropped, with ${formatCount(cells.dubious, 'cell')}`
        : `${formatCount(dubiousCount, 'dubious metacell')} among them`),
    cells.unassigned > 0 && `${formatCount(cells.unassigned, 'cell')} in no metacell`,
    cells.empty > 0 && `${formatCount(cells.empty, 'cell')} with no counts`,
  ];
  return `${parts.filter(Boolean).join('; ')}.`;
}
