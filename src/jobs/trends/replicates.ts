// The units whose time labels are permuted. They do not depend on the metacells, which are built
// from the expression that is tested.
import { group, mean } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { selectPairedDonors } from '../../engine/core/stats/donor-model';
import type { Random } from '../../engine/core/stats/random';
import type { TrendUnit } from './schema';

/** Without donors, more rows than this are summed into this many groups of equal size. */
const MAX_REPLICATES = 400;

export interface Replicates {
  readonly unit: TrendUnit;
  /** The ascending rows that are summed for each replicate. */
  readonly members: Int32Array[];
  /** The mean time point index of each replicate. */
  readonly ranks: Float64Array;
  /** The sets of replicates that exchange labels: each donor's, or one set of all. */
  readonly blocks: Int32Array[];
}

/** Consecutive rows in time order. The order within a time point is random. */
function groupAdjacentRows(rows: Int32Array, timeCodes: Int32Array, random: Random): Int32Array[] {
  const ordered = [...random.shuffle(rows)].sort((a, b) => timeCodes[a] - timeCodes[b]);
  const groupCount = Math.min(rows.length, MAX_REPLICATES);
  const getStart = (index: number) => Math.floor((index * rows.length) / groupCount);
  return Array.from({ length: groupCount }, (_, index) =>
    Int32Array.from(ordered.slice(getStart(index), getStart(index + 1))).sort(),
  );
}

/** `timeCodes` is -1 for the rows to exclude. */
export function createReplicates(
  timeCodes: Int32Array,
  donors: Factor | null,
  rowUnit: 'cells' | 'metacells',
  random: Random,
): Replicates {
  const create = (unit: TrendUnit, blocks: Int32Array[][]): Replicates => {
    const members = blocks.flat();
    let end = 0;
    return {
      unit,
      members,
      ranks: Float64Array.from(members, rows => mean(rows, row => timeCodes[row])!),
      blocks: blocks.map(({ length }) => range(end, (end += length))),
    };
  };
  if (!donors) {
    const rows = range(0, timeCodes.length).filter(row => timeCodes[row] >= 0);
    return create(rowUnit, [groupAdjacentRows(rows, timeCodes, random)]);
  }
  const donorCodes = donors.codes.map((code, row) => (timeCodes[row] < 0 ? -1 : code));
  const donorRows = groupIndicesByCode(donorCodes, donors.levels.length).filter(
    rows => rows.length > 0,
  );
  const pairedRows = selectPairedDonors(timeCodes, donorRows);
  if (!pairedRows) return create('donors', [donorRows]);
  const splitByTime = (rows: Int32Array) =>
    Array.from(group(rows, row => timeCodes[row]).values(), sample => Int32Array.from(sample));
  return create('within donors', pairedRows.map(splitByTime));
}
