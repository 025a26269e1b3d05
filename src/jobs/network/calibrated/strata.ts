// The strata within which each gene's mean is estimated, so that their differences are no signal.
import { takeValues } from '../../../engine/core/matrix/arrays';
import { range } from '../../../engine/core/matrix/csr';
import type { Factor } from '../../../engine/core/matrix/factor';

export interface DesignFactors {
  readonly donor: Factor | null;
  readonly batch: Factor | null;
  readonly condition: Factor | null;
}

export interface Strata {
  /** The stratum of each row of the group. */
  readonly codes: Int32Array;
  /** The donor and the batch of each stratum. Without that role, all are 0. */
  readonly donors: Int32Array;
  readonly batches: Int32Array;
  /** The condition of each stratum if conditions differ between strata and not within, else null. */
  readonly conditions: Int32Array | null;
  readonly notes: string[];
}

/** Codes for the combinations of `columns`, in order of appearance, and the first row of each. */
export function combineCodes(columns: Int32Array[]): { codes: Int32Array; firstRows: number[] } {
  let codes = new Int32Array(columns[0].length);
  let firstRows: number[] = [];
  for (const column of columns) {
    const codeByPair = new Map<number, number>();
    const rows: number[] = (firstRows = []);
    codes = codes.map((code, row) => {
      const pair = (column[row] + 1) * column.length + code;
      if (!codeByPair.has(pair)) codeByPair.set(pair, rows.push(row) - 1);
      return codeByPair.get(pair)!;
    });
  }
  return { codes, firstRows };
}

const countCombinations = (...columns: Int32Array[]): number =>
  combineCodes(columns).firstRows.length;

/** Whether most rows lie in strata that hold a single known condition. */
function isConditionBetweenStrata(strata: Int32Array, conditions: Int32Array): boolean {
  const labeledRows = range(0, strata.length).filter(row => conditions[row] >= 0);
  if (countCombinations(takeValues(conditions, labeledRows)) < 2) return false;
  const sizes = new Map<number, Map<number, number>>();
  for (const row of labeledRows) {
    const byCondition = sizes.get(strata[row]) ?? new Map<number, number>();
    sizes.set(strata[row], byCondition);
    byCondition.set(conditions[row], (byCondition.get(conditions[row]) ?? 0) + 1);
  }
  const pureRowCount = [...sizes.values()]
    .filter(byCondition => byCondition.size === 1)
    .reduce((total, byCondition) => total + [...byCondition.values()][0], 0);
  return 2 * pureRowCount > labeledRows.length;
}

/** Creates the donor-by-batch strata of `rows`. A missing label counts as one more level. */
export function createStrata(design: DesignFactors, rows: Int32Array): Strata {
  const constant = new Int32Array(rows.length);
  const readCodes = (factor: Factor | null): Int32Array =>
    factor ? takeValues(factor.codes, rows) : constant;
  const notes: string[] = [];
  const condition = readCodes(design.condition);
  const roles = { donor: readCodes(design.donor), batch: readCodes(design.batch) };
  for (const role of ['donor', 'batch'] as const) {
    // Centering would remove most of the degrees of freedom, as with one row for each donor.
    if (3 * countCombinations(roles.donor, roles.batch) <= 2 * rows.length) break;
    if (countCombinations(roles[role]) === 1) continue;
    roles[role] = constant;
    notes.push(`Differences between ${role} levels were not removed: most levels have one row.`);
  }
  const { donor, batch } = roles;
  const isBetween = isConditionBetweenStrata(combineCodes([donor, batch]).codes, condition);
  const { codes, firstRows } = combineCodes([donor, batch, isBetween ? condition : constant]);
  return {
    codes,
    donors: takeValues(donor, firstRows),
    batches: takeValues(batch, firstRows),
    conditions: isBetween ? takeValues(condition, firstRows) : null,
    notes,
  };
}
