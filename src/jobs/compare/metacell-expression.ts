import { range } from '../../engine/core/matrix/csr';
import { stackRowBlocks } from '../../engine/core/matrix/row-block';
import type { Modality } from '../../engine/core/preprocess/features';
import { subsampleCells } from '../../engine/core/stats/random';
import type { JobContext } from '../../engine/execution/context';
import { sumMetacells } from '../aggregate/sums';
import { ExpressionSource } from '../network/expression-source';

/** Correlations use a random sample of at most this many metacells. */
const MAX_METACELLS = 4000;

export interface MetacellExpression {
  /** A context whose counts are the sums, with a row per metacell and a column per selected gene. */
  readonly context: JobContext;
  /** The sums, log-normalized by `fullLibrarySizes`. */
  readonly source: ExpressionSource;
  /** The total of each metacell over all genes. */
  readonly fullLibrarySizes: Float64Array;
  /** The cells of each row. */
  readonly members: Int32Array[];
}

/** Sums the counts of `genes` in the metacells `allMembers`, as `aggregate` does. */
export async function aggregateExpression(
  cellContext: JobContext,
  allMembers: Int32Array[],
  genes: Int32Array,
  { modality, seed }: { modality: Modality; seed: number },
): Promise<MetacellExpression> {
  const rows = subsampleCells(range(0, allMembers.length), MAX_METACELLS, seed);
  const members = Array.from(rows, row => allMembers[row]);
  const sums = await sumMetacells(cellContext, members, genes);
  const context = cellContext.withCounts(stackRowBlocks(sums.map(({ block }) => block)));
  const fullLibrarySizes = Float64Array.from(sums.flatMap(({ librarySizes }) => librarySizes));
  const options = { normalize: true, modality, fullLibrarySizes };
  const source = await ExpressionSource.create(context, options);
  return { context, source, fullLibrarySizes, members };
}
