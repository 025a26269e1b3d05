import { mean, sum } from 'd3-array';
import type { Random } from '../../engine/core/stats/random';

/** Up to this count, all permutations are enumerated. Above it, this many are sampled. */
const MAX_PERMUTATIONS = 20000;

export interface DonorPermutationTest {
  /** The number of donors with a value in either condition. */
  readonly donorCount: number;
  /** The mean of the condition's values minus the mean of the reference's. */
  readonly difference: number;
  readonly pValue: number;
  /** The smallest p-value that `donorCount` donors can give. */
  readonly minPValue: number;
}

/**
 * The exchangeable values. The difference of means is linear in the condition's total, which sums
 * `halfDifferences` with either sign and any `conditionCount` of the `unpaired` values.
 */
interface PermutationDesign {
  readonly halfDifferences: number[];
  /** The first `conditionCount` values are those of the condition. */
  readonly unpaired: number[];
  readonly conditionCount: number;
}

function countPermutations({
  halfDifferences,
  unpaired,
  conditionCount,
}: PermutationDesign): number {
  let count = 2 ** halfDifferences.length;
  for (let k = 1; k <= conditionCount; k++)
    count = (count * (unpaired.length - conditionCount + k)) / k;
  return count;
}

function enumerateSubsetSums(values: number[], size: number): number[] {
  if (size === 0) return [0];
  return values
    .slice(0, values.length - size + 1)
    .flatMap((first, i) =>
      enumerateSubsetSums(values.slice(i + 1), size - 1).map(rest => first + rest),
    );
}

function enumerateTotals({
  halfDifferences,
  unpaired,
  conditionCount,
}: PermutationDesign): number[] {
  return halfDifferences.reduce(
    (totals, halfDifference) =>
      totals.flatMap(total => [total + halfDifference, total - halfDifference]),
    enumerateSubsetSums(unpaired, conditionCount),
  );
}

function sampleTotals(
  { halfDifferences, unpaired, conditionCount }: PermutationDesign,
  random: Random,
): number[] {
  const values = [...unpaired];
  return Array.from({ length: MAX_PERMUTATIONS - 1 }, () => {
    let total = 0;
    for (const halfDifference of halfDifferences)
      total += random.uint32() & 1 ? halfDifference : -halfDifference;
    random.shuffle(values);
    for (let k = 0; k < conditionCount; k++) total += values[k];
    return total;
  });
}

/**
 * A two-sided permutation test on one value for each donor and condition, NaN if missing. The
 * two values of a paired donor are swapped, and unpaired donors are permuted between conditions.
 */
export function permuteDonors(
  condition: number[],
  reference: number[],
  random: Random,
): DonorPermutationTest {
  const selectUnpaired = (side: number[], other: number[]) =>
    side.filter((value, donor) => !Number.isNaN(value) && Number.isNaN(other[donor]));
  const inCondition = selectUnpaired(condition, reference);
  const design: PermutationDesign = {
    halfDifferences: condition
      .map((value, donor) => (value - reference[donor]) / 2)
      .filter(halfDifference => !Number.isNaN(halfDifference)),
    unpaired: [...inCondition, ...selectUnpaired(reference, condition)],
    conditionCount: inCondition.length,
  };
  const difference = (mean(condition) ?? NaN) - (mean(reference) ?? NaN);
  if (Number.isNaN(difference)) return { donorCount: 0, difference, pValue: NaN, minPValue: NaN };

  const observed = sum(design.halfDifferences) + sum(inCondition);
  const totals =
    countPermutations(design) <= MAX_PERMUTATIONS
      ? enumerateTotals(design)
      : [observed, ...sampleTotals(design, random)];
  const center = design.conditionCount * (mean(design.unpaired) ?? 0);
  // The tolerance keeps totals tied that differ only by rounding.
  const computeTailFraction = (distance: number) =>
    sum(totals, total => +(Math.abs(total - center) >= distance - 1e-12)) / totals.length;
  const maxDistance = totals.reduce(
    (maximum, total) => Math.max(maximum, Math.abs(total - center)),
    0,
  );
  return {
    donorCount: design.halfDifferences.length + design.unpaired.length,
    difference,
    pValue: computeTailFraction(Math.abs(observed - center)),
    minPValue: computeTailFraction(maxDistance),
  };
}
