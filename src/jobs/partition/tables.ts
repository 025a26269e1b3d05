import { mean, sum } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import { type Annotation, type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { type Composition, computeMajority } from '../aggregate/majority';
import type { Partition } from './builder';
import type { GroupTable, PartitionTable, UnassignedTable } from './types';

/** A metacell is shallow if its library size is below this fraction of the mean of all metacells. */
export const SHALLOW_FRACTION = 0.75;

/** The annotations of the partitioned rows, which are cells or metacells. */
export interface RowAnnotations {
  /** The group of each row. No code is negative. */
  readonly groups: Factor;
  readonly cellTypes: (Annotation & Composition) | null;
  /** The number of cells in each row if the rows are metacells, and otherwise null. */
  readonly rowSizes: Int32Array | null;
}

export interface PartitionTables {
  readonly table: PartitionTable;
  readonly groups: GroupTable;
  readonly unassigned: UnassignedTable;
}

function computePurities(
  members: Int32Array[],
  cellTypes: Annotation & Composition,
  rowSizes: Int32Array | null,
) {
  const { labels, purities } = computeMajority(members, cellTypes.labels, {
    ...cellTypes,
    sizes: rowSizes,
  });
  return { label: Array.from(labels.codes, code => labels.levels[code] ?? ''), purity: purities };
}

export function createPartitionTables(
  { codes, levels, unassignedCells }: Partition,
  { groups, cellTypes, rowSizes }: RowAnnotations,
  librarySizes: Float64Array,
): PartitionTables {
  const countCells = (rows: Int32Array | number[]) =>
    rowSizes ? sum(rows, row => rowSizes[row]) : rows.length;
  const members = groupIndicesByCode(codes, levels.length);
  const depths = Float64Array.from(members, rows => sum(rows, row => librarySizes[row]));
  const shallowThreshold = SHALLOW_FRACTION * mean(depths)!;

  const metacellGroups = Int32Array.from(members, rows => groups.codes[rows[0]]);
  const groupMetacells = groupIndicesByCode(metacellGroups, groups.levels.length);
  const groupRows = groupIndicesByCode(groups.codes, groups.levels.length);
  const computeGroupMeans = (getValue: (metacell: number) => number) =>
    Float64Array.from(groupMetacells, metacells => mean(metacells, getValue) ?? NaN);

  const emptyRows = range(0, codes.length).filter(row => librarySizes[row] === 0);
  const unassigned = Object.entries({
    'they have no counts': emptyRows,
    ...unassignedCells,
  }).filter(([, rows]) => rows.length > 0);
  return {
    table: {
      metacell: levels,
      group: Array.from(metacellGroups, group => groups.levels[group]),
      size: Int32Array.from(members, countCells),
      ...(rowSizes && { n_metacells: Int32Array.from(members, rows => rows.length) }),
      library_size: depths,
      shallow: Uint8Array.from(depths, depth => Number(depth < shallowThreshold)),
      ...(cellTypes && computePurities(members, cellTypes, rowSizes)),
    },
    groups: {
      group: groups.levels,
      n_cells: Int32Array.from(groupRows, rows => countCells(rows.filter(row => codes[row] >= 0))),
      n_unassigned: Int32Array.from(groupRows, rows =>
        countCells(rows.filter(row => codes[row] < 0)),
      ),
      n_metacells: Int32Array.from(groupMetacells, metacells => metacells.length),
      gamma_reached: computeGroupMeans(metacell => members[metacell].length),
      target_depth: computeGroupMeans(metacell => depths[metacell]),
    },
    unassigned: {
      reason: unassigned.map(([reason]) => reason),
      n_cells: Int32Array.from(unassigned, ([, rows]) => countCells(rows)),
    },
  };
}
