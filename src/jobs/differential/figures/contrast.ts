import { greatestIndex, range } from 'd3-array';
import type { Selection } from '../../../figures/drawing';
import type { DifferentialOutput } from '../types';

/** One contrast of a result, as figures need it. */
export interface ContrastView {
  readonly name: string;
  readonly group: number;
  /** Its rows in the gene table that have a p-value, by ascending p-value. */
  readonly rows: number[];
}

/** The selected contrast, or else the one with the most significant genes. Null if none matches. */
export function selectContrast(
  output: DifferentialOutput,
  selection: Selection,
): ContrastView | null {
  const { contrasts, table, genes, groups, levels, reference } = output;
  const candidates = range(contrasts.level.length).filter(
    index =>
      (selection.group === undefined || groups[contrasts.group[index]] === selection.group) &&
      (typeof selection.level !== 'string' || levels[contrasts.level[index]] === selection.level),
  );
  if (candidates.length === 0) return null;
  const index =
    candidates[greatestIndex(candidates.map(i => contrasts.n_up[i] + contrasts.n_down[i]))!];
  const group = contrasts.group[index];
  const comparison = `${levels[contrasts.level[index]]} / ${reference}`;
  return {
    name: groups.length > 0 ? `${groups[group]}: ${comparison}` : comparison,
    group,
    rows: range(index * genes.length, (index + 1) * genes.length).filter(
      row => table.p_value[row] >= 0,
    ),
  };
}
