import { sum } from 'd3-array';
import { MetacellError } from '../../engine/errors';
import type { neighbourhoodsSpec } from './spec';
import type { Options } from '../../engine/declaration/spec';
import type { Job } from '../../engine/execution/job';
import { formatCount, formatInteger } from '../../engine/text';
import { range } from '../../engine/core/matrix/csr';
import { createStudy } from '../partition/study';
import { findNeighborsInParallel, type Neighbors } from '../../engine/core/neighbors/search';
import type { PartitionOptions } from '../partition/partitioner';
import { computeCountStatistics } from '../../engine/core/preprocess/count-statistics';
import { Random } from '../../engine/core/stats/random';
import { annotateMetacells, type InheritedColumns } from '../aggregate/columns';
import { describeMixedDonors } from '../aggregate/summary';
import { sumMetacells } from '../aggregate/sums';
import type { NeighbourhoodsOutput } from './types';

type Limits = Pick<
  Options<typeof neighbourhoodsSpec>,
  'k' | 'max_shared' | 'max_metacells' | 'min_cells'
>;

export type NeighbourhoodsInput = PartitionOptions & InheritedColumns & Limits;

const ATTEMPTS_PER_METACELL = 5;

/** Visits cells in random order, and accepts each neighborhood that satisfies `max_shared`. */
function selectNeighborhoods(
  { k, indices }: Pick<Neighbors, 'k' | 'indices'>,
  limits: Pick<Limits, 'max_shared' | 'max_metacells'>,
  random: Random,
): Int32Array[] {
  const cellCount = indices.length / k;
  const accepted: Int32Array[] = [];
  const neighborhoodsByCell = new Array<number[] | undefined>(cellCount);
  const shared = new Int32Array(Math.min(cellCount, limits.max_metacells));
  const centers = random
    .shuffle(range(0, cellCount))
    .slice(0, ATTEMPTS_PER_METACELL * limits.max_metacells);
  for (const center of centers) {
    const candidate = [center, ...indices.subarray(center * k, (center + 1) * k)];
    const exceedsMaxShared = (other: number) => ++shared[other] > limits.max_shared;
    const rejected = candidate.some(cell => neighborhoodsByCell[cell]?.some(exceedsMaxShared));
    shared.fill(0, 0, accepted.length);
    if (rejected) continue;
    for (const cell of candidate) (neighborhoodsByCell[cell] ??= []).push(accepted.length);
    if (accepted.push(Int32Array.from(candidate)) === limits.max_metacells) break;
  }
  return accepted;
}

/** hdWGCNA's metacells: a cell and its nearest neighbors, which may be in other metacells too. */
export const neighbourhoods: Job<NeighbourhoodsInput, NeighbourhoodsOutput> = async (
  input,
  context,
) => {
  const { k } = input;
  if (input.max_shared >= k) {
    throw new MetacellError(
      `max_shared=${input.max_shared} would allow identical metacells of k=${k} cells; expected max_shared < k.`,
    );
  }
  const statistics = await computeCountStatistics(context);
  const minCellCount = Math.max(input.min_cells, k);
  const all = createStudy(context, statistics, input).groups;
  const groups = all.filter(({ cells }) => cells.length >= minCellCount);
  if (groups.length === 0) {
    throw new MetacellError(
      `No group has ${formatCount(minCellCount, 'cell')} with counts. Lower min_cells or k, or group by fewer columns.`,
    );
  }
  const selected = await context.map('Finding neighbourhoods', groups, async group => {
    const neighbors = await findNeighborsInParallel(context, await group.getEmbedding(), k - 1);
    const localIndices = selectNeighborhoods(neighbors, input, new Random(group.seed));
    return localIndices.map(members => members.map(index => group.cells[index]));
  });
  const members = selected.flat();
  const sums = await sumMetacells(context, members);
  const flat = Int32Array.from(members.flatMap(cells => [...cells]));

  const notes = ['These metacells share cells, so they are not independent samples.'];
  const small = all.filter(({ cells }) => cells.length < minCellCount);
  if (small.length > 0) {
    const cells = formatCount(
      sum(small, group => group.cells.length),
      'cell',
    );
    notes.push(
      `Skipped for having fewer than ${formatCount(minCellCount, 'cell')}: ${formatCount(small.length, 'group')}, with ${cells}.`,
    );
  }
  const empty = context.shape.cells - statistics.cellCount;
  if (empty > 0) notes.push(`Skipped for having no counts: ${formatCount(empty, 'cell')}.`);
  const librarySizes = Float64Array.from(sums.flatMap(part => part.librarySizes));
  const ownColumns = [{ name: 'library_size', values: librarySizes }];
  const annotations = annotateMetacells(members, ownColumns, input, notes);
  return {
    summary:
      `${formatCount(members.length, 'neighbourhood')} of ${formatCount(k, 'cell')}, which use ` +
      `${formatInteger(new Set(flat).size)} of ${formatCount(context.shape.cells, 'cell')}.` +
      describeMixedDonors(annotations.mixedDonorCount, members.length),
    ...annotations,
    notes,
    metacells: members.map((_, metacell) => `mc${metacell + 1}`),
    blocks: sums.map(part => part.block),
    members: flat,
  };
};
