// Groups the rows of the input, cells or metacells, into the replicates of a test.
import { greatest, group, rollups, sum } from 'd3-array';
import type { Column } from '../../engine/core/matrix/column';
import type { Factor } from '../../engine/core/matrix/factor';

export interface Covariate extends Column {
  /** Set for the study design's batch, which the user did not list as a covariate. */
  readonly isBatch: boolean;
}

/** What is known of each row of the input matrix. */
export interface RowLabels {
  readonly condition: Factor;
  readonly donor: Factor | null;
  readonly covariates: Covariate[];
  /** Null unless an option needs the metacells. */
  readonly metacells: Factor | null;
  /** The number of cells in each row. Null if the rows are cells. */
  readonly cellCounts: Int32Array | null;
}

/** The rows whose counts are summed into one observation. */
export interface Replicate {
  /** The donor or the metacell. */
  readonly label: string;
  /** The code of its condition. */
  readonly level: number;
  readonly rows: Int32Array;
  readonly cellCount: number;
}

export function getCellCount({ cellCounts }: RowLabels, row: number): number {
  return cellCounts ? cellCounts[row] : 1;
}

/** Whether `row` has a condition, a replicate label and a value for every covariate. */
export function isComplete(labels: RowLabels, unit: Factor, row: number): boolean {
  return (
    labels.condition.codes[row] >= 0 &&
    unit.codes[row] >= 0 &&
    labels.covariates.every(({ values }) =>
      'codes' in values ? values.codes[row] >= 0 : Number.isFinite(values[row]),
    )
  );
}

/**
 * One replicate for each donor and condition, or one for each metacell, labeled by its most common
 * condition. They are ordered by condition and label code, so the order of `rows` has no effect.
 */
export function createReplicates(
  labels: RowLabels,
  unit: 'donor' | 'metacell',
  rows: Int32Array,
): Replicate[] {
  const { condition } = labels;
  const { codes, levels } = (unit === 'donor' ? labels.donor : labels.metacells)!;
  const getKey = (row: number) =>
    unit === 'donor' ? condition.codes[row] * levels.length + codes[row] : codes[row];
  const countCells = (members: number[]) => sum(members, row => getCellCount(labels, row));
  return [...group(rows, getKey)]
    .sort(([a], [b]) => a - b)
    .map(([, members]) => {
      const levelSizes = rollups(members, countCells, row => condition.codes[row]);
      return {
        label: levels[codes[members[0]]],
        level: greatest(levelSizes, ([, size]) => size)![0],
        rows: Int32Array.from(members),
        cellCount: countCells(members),
      };
    });
}
