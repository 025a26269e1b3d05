// Limits that are checked before any partition is built.
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { MetacellError } from '../../engine/errors';
import { formatCount, formatInteger } from '../../engine/text';
import { MAX_CELL_COUNT } from '../detect/tester';
import { getMetacellCount } from '../partition/partitioner';

const MAX_PARTITIONS = 1000;

interface SweepShape {
  readonly built: readonly string[] | null;
  readonly provided: readonly unknown[];
  readonly gammas: number[];
  readonly groups: Factor;
  readonly pick: number | null;
}

/** Rejects `gammas` whose metacells would exceed `MAX_CELL_COUNT` in the largest of `groups`. */
export function validateGammas(gammas: number[], { codes, levels }: Factor): void {
  const groupSizes = groupIndicesByCode(codes, levels.length).map(cells => cells.length);
  const gamma = gammas.find(gamma =>
    groupSizes.some(size => size / getMetacellCount(size, gamma) > MAX_CELL_COUNT),
  );
  if (gamma === undefined) return;
  throw new MetacellError(
    `gammas contains ${gamma}, which gives metacells over the limit of ${formatCount(MAX_CELL_COUNT, 'cell')}. Remove it.`,
  );
}

export function validateSweep(input: SweepShape): void {
  if (input.built?.length !== 0) validateGammas(input.gammas, input.groups);
  const rowCount = input.provided.length + (input.built?.length ?? 1) * input.gammas.length;
  if (rowCount > MAX_PARTITIONS) {
    throw new MetacellError(
      `This sweep has ${formatCount(rowCount, 'partition')}, and the limit is ${formatInteger(MAX_PARTITIONS)}. Try a coarse grid of gammas first.`,
    );
  }
  if (input.pick !== null && input.pick >= rowCount) {
    throw new MetacellError(
      `pick=${input.pick} is out of range; expected a row of the scores, from 0 to ${rowCount - 1}.`,
    );
  }
}
