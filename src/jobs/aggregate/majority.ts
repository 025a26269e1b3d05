import type { Factor } from '../../engine/core/matrix/factor';

export interface Majority {
  /** Each metacell's most frequent label: the first level on a tie, and -1 if no cell has one. */
  readonly labels: Factor;
  /** The fraction of each metacell's cells that have that label, or NaN without one. */
  readonly purities: Float64Array;
  /** Row-major fractions of every level, or null above `MAX_FRACTION_LEVELS` levels. */
  readonly fractions: Float32Array | null;
}

/** What is known about the cells behind each row, if the rows are already metacells. */
export interface Composition {
  /** The number of cells in each row. */
  readonly sizes?: Int32Array | null;
  /** The fraction of each row's cells that have the row's label. */
  readonly purities?: Float64Array | null;
  /** Row-major fractions of every level. They take precedence over `purities`. */
  readonly fractions?: Float32Array | null;
}

const MAX_FRACTION_LEVELS = 200;

export function computeMajority(
  members: readonly Int32Array[],
  { codes, levels }: Factor,
  composition: Composition = {},
): Majority {
  const levelCount = levels.length;
  const votes = new Int32Array(levelCount);
  const votedCodes: number[] = [];
  const addVotes = (code: number, count: number) => {
    if (code < 0 || !(count > 0)) return;
    if (votes[code] === 0) votedCodes.push(code);
    votes[code] += count;
  };
  const purities = new Float64Array(members.length);
  const fractions =
    levelCount <= MAX_FRACTION_LEVELS ? new Float32Array(members.length * levelCount) : null;
  const winners = Int32Array.from(members, (rows, metacell) => {
    let cellCount = 0;
    for (const row of rows) {
      const size = composition.sizes?.[row] ?? 1;
      cellCount += size;
      if (composition.fractions) {
        for (let code = 0; code < levelCount; code++)
          addVotes(code, Math.round(size * composition.fractions[row * levelCount + code]));
      } else addVotes(codes[row], Math.round(size * (composition.purities?.[row] ?? 1)));
    }
    let [winner, maxCount] = [-1, 0];
    for (const code of votedCodes.splice(0)) {
      const count = votes[code];
      if (count > maxCount || (count === maxCount && code < winner))
        [winner, maxCount] = [code, count];
      if (fractions) fractions[metacell * levelCount + code] = count / cellCount;
      votes[code] = 0;
    }
    purities[metacell] = winner < 0 ? NaN : maxCount / cellCount;
    return winner;
  });
  return { labels: { codes: winners, levels }, purities, fractions };
}
