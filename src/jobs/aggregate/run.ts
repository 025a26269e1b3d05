import { sum } from 'd3-array';
import type { Column } from '../../engine/core/matrix/column';
import { range } from '../../engine/core/matrix/csr';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import type { RowBlock } from '../../engine/core/matrix/row-block';
import type { Options } from '../../engine/declaration/spec';
import { MetacellError } from '../../engine/errors';
import type { Job } from '../../engine/execution/job';
import { annotateMetacells, countCells, type InheritedColumns } from './columns';
import { computeDropLoss, describeDropLoss } from './loss';
import type { aggregateSpec } from './spec';
import { describeMixedDonors, formatSummary } from './summary';
import { type MetacellSums, sumMetacells } from './sums';
import type { AggregateOutput } from './types';

export interface AggregateInput
  extends InheritedColumns, Pick<Options<typeof aggregateSpec>, 'dubious'> {
  readonly metacells: Factor;
  /** Each metacell's verdict, or null if they have not been tested. */
  readonly verdicts: Factor | null;
  /** Statistics of the test, with one value per metacell. */
  readonly statistics: { readonly name: string; readonly values: Float64Array }[];
  /** The names of the matrices to sum after the primary one. All have the same cells. */
  readonly otherMatrices: string[];
}

/** Keeps the rows for which `isRetained` is true. The others must have no values. */
function selectRows(
  sums: MetacellSums[],
  isRetained: boolean[],
): { blocks: RowBlock[]; librarySizes: Float64Array } {
  let offset = 0;
  const blocks = sums.map(({ block }) => {
    const indptr = block.indptr.filter((_, end) => end === 0 || isRetained[offset + end - 1]);
    offset += block.rows;
    return { ...block, indptr, rows: indptr.length - 1 };
  });
  const librarySizes = sums.flatMap(part => part.librarySizes).filter((_, row) => isRetained[row]);
  return { blocks, librarySizes: Float64Array.from(librarySizes) };
}

/** Returns the verdict and the statistics of the metacells with the indices `retained`. */
function selectTestColumns(
  { verdicts, statistics }: AggregateInput,
  retained: Int32Array,
): Column[] {
  if (!verdicts) return [];
  return [
    {
      name: 'verdict',
      values: { ...verdicts, codes: retained.map(index => verdicts.codes[index]) },
    },
    ...statistics.map(({ name, values }) => ({
      name,
      values: Float64Array.from(retained, index => values[index]),
    })),
  ];
}

export const aggregate: Job<AggregateInput, AggregateOutput> = async (input, context) => {
  const { verdicts, sizes } = input;
  const { codes, levels } = input.metacells;
  const allMembers = groupIndicesByCode(codes, levels.length);
  const all = range(0, levels.length);
  const isDubious = (index: number) => verdicts?.levels[verdicts.codes[index]] === 'dubious';
  const selected = input.dubious === 'drop' ? all.filter(index => !isDubious(index)) : all;
  if (selected.length === 0) {
    throw new MetacellError(
      'Every metacell is dubious, so none is left. Lower gamma, run ml.refine, or pass dubious="keep".',
    );
  }

  const selectedMembers = Array.from(selected, index => allMembers[index]);
  const sums: MetacellSums[][] = [];
  for (const matrix of [context, ...input.otherMatrices.map(name => context.forMatrix(name))])
    sums.push(await sumMetacells(matrix, selectedMembers));
  const emptyRows = sums
    .map(parts => new Set(parts.flatMap(part => part.emptyCells)))
    .reduce((a, b) => a.intersection(b));
  const nonEmptyMembers = selectedMembers.map(rows => rows.filter(row => !emptyRows.has(row)));
  const isRetained = nonEmptyMembers.map(rows => rows.length > 0);
  const retained = selected.filter((_, index) => isRetained[index]);
  if (retained.length === 0) {
    throw new MetacellError('No cell of any metacell has counts. Name the raw counts with layer=.');
  }
  const members = nonEmptyMembers.filter((_, index) => isRetained[index]);
  const matrices = sums.map(parts => selectRows(parts, isRetained));
  const membership = new Int32Array(codes.length).fill(-1);
  for (const [index, rows] of members.entries()) for (const row of rows) membership[row] = index;

  const reported = input.annotations.filter(({ role }) => role && role !== 'batch');
  const loss = input.dubious === 'drop' ? computeDropLoss(reported, codes, isDubious, sizes) : null;
  const notes = loss ? describeDropLoss(loss) : [];
  const ownColumns = [
    { name: 'library_size', values: matrices[0].librarySizes.slice() },
    ...selectTestColumns(input, retained),
  ];
  const annotations = annotateMetacells(members, ownColumns, input, notes);
  const [summed, selectedCount, assigned] = [members, selectedMembers, allMembers].map(groups =>
    sum(groups, rows => countCells(rows, sizes)),
  );
  const cells = {
    summed,
    dubious: assigned - selectedCount,
    unassigned: (sizes ? sum(sizes) : codes.length) - assigned,
    empty: selectedCount - summed,
  };
  return {
    summary:
      formatSummary(retained.length, verdicts && all.filter(isDubious).length, cells) +
      describeMixedDonors(annotations.mixedDonorCount, retained.length),
    notes,
    ...annotations,
    metacells: Array.from(retained, index => levels[index]),
    blocks: matrices.flatMap(({ blocks }) => blocks),
    matrices: matrices.map(({ blocks, librarySizes }) => ({
      blockCount: blocks.length,
      librarySizes,
    })),
    membership,
    cells,
    loss,
  };
};
