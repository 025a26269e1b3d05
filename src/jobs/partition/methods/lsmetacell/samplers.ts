import type { Csr } from '../../../../engine/core/matrix/csr';
import type { Random } from '../../../../engine/core/stats/random';
import type { UnassignedCells } from './unassigned';

/**
 * Starts a metacell. The returned function takes each new member, and samples an unassigned cell
 * with probability proportional to its mean similarity to the members. Negative similarities count
 * as 0. If all similarities are 0, sampling is uniform.
 */
export type CellSampler = (
  unassigned: UnassignedCells,
  random: Random,
) => (member: number) => number;

/** The similarity of two cells, which is at most 1. */
export type Similarity = (a: number, b: number) => number;

/** At a mean similarity of 0.05, 1 sample in 700 reaches this limit. */
const MAX_PROPOSALS = 128;

/**
 * Rejection sampling, which needs no similarity matrix: a random pair of a member and a cell is
 * accepted with probability equal to their similarity. If all proposals are rejected, one of them
 * is selected with probability proportional to its similarity.
 */
export function createRejectionSampler(similarity: Similarity): CellSampler {
  return (unassigned, random) => {
    const members: number[] = [];
    return member => {
      members.push(member);
      let [fallback, total] = [unassigned.sampleCell(random), 0];
      for (let proposal = 0; proposal < MAX_PROPOSALS; proposal++) {
        const cell = unassigned.sampleCell(random);
        const probability = similarity(members[random.integerBelow(members.length)], cell);
        if (random.uniform() < probability) return cell;
        if (probability > 0 && random.uniform() * (total += probability) < probability)
          fallback = cell;
      }
      return fallback;
    };
  };
}

/**
 * Samples from the running sum of the members' matrix rows, and visits only its nonzero entries.
 */
export function createMatrixSampler({ rows, indptr, indices, values }: Csr): CellSampler {
  const affinities = new Float64Array(rows);
  const touched: number[] = [];
  return (unassigned, random) => {
    for (const cell of touched.splice(0)) affinities[cell] = 0;
    return member => {
      affinities[member] = 0;
      for (let k = indptr[member]; k < indptr[member + 1]; k++) {
        const cell = indices[k];
        if (values[k] <= 0 || !unassigned.has(cell)) continue;
        if (affinities[cell] === 0) touched.push(cell);
        affinities[cell] += values[k];
      }
      let remaining = random.uniform() * touched.reduce((sum, cell) => sum + affinities[cell], 0);
      return (
        touched.find(cell => (remaining -= affinities[cell]) < 0) ?? unassigned.sampleCell(random)
      );
    };
  };
}
