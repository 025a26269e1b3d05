import { group } from 'd3-array';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';

/** Metacells, split so that none crosses a stratum: a condition, or a donor within one. */
export interface MetacellSubsets {
  /** Each cell's subset, or -1. */
  readonly codes: Int32Array;
  readonly metacell: Int32Array;
  /** Each subset's stratum, from 0 to `stratumCount - 1`. */
  readonly stratum: Int32Array;
  readonly stratumCount: number;
  readonly size: Int32Array;
  /** The number of metacells that were split, and of cells in subsets that were too small. */
  readonly splitCount: number;
  readonly excludedCellCount: number;
}

/**
 * Assigning a mixed metacell to its majority would count one condition's cells as the other's, so it
 * is split. A subset of less than half the mean size of its metacell's subsets is excluded,
 * because it has far lower depth, and uneven depth creates spurious correlations.
 */
export function splitMetacells(
  metacells: Factor,
  { codes: strata, levels }: Factor,
): MetacellSubsets {
  const codes = new Int32Array(strata.length).fill(-1);
  const subsets: { metacell: number; stratum: number; size: number }[] = [];
  let splitCount = 0;
  let excludedCellCount = 0;
  groupIndicesByCode(metacells.codes, metacells.levels.length).forEach((members, metacell) => {
    const labeled = members.filter(cell => strata[cell] >= 0);
    const parts = group(labeled, cell => strata[cell]);
    if (parts.size > 1) splitCount++;
    for (const [stratum, cells] of parts) {
      if (2 * cells.length * parts.size < labeled.length) {
        excludedCellCount += cells.length;
      } else {
        for (const cell of cells) codes[cell] = subsets.length;
        subsets.push({ metacell, stratum, size: cells.length });
      }
    }
  });
  return {
    codes,
    metacell: Int32Array.from(subsets, subset => subset.metacell),
    stratum: Int32Array.from(subsets, subset => subset.stratum),
    stratumCount: levels.length,
    size: Int32Array.from(subsets, subset => subset.size),
    splitCount,
    excludedCellCount,
  };
}

/** Each cell's sample index: its (condition, donor) pair, ordered by condition. */
export function createSampleFactor(conditions: Factor, donors: Factor): Factor {
  const codes = conditions.codes.map((condition, cell) => {
    const donor = donors.codes[cell];
    return condition < 0 || donor < 0 ? -1 : condition * donors.levels.length + donor;
  });
  return { codes, levels: conditions.levels.flatMap(() => donors.levels) };
}
